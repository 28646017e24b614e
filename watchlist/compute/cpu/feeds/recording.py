"""Video files, and the parts of them that are damaged."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer

from watchlist.compute.clock import Offsets
from watchlist.compute.cpu.feeds.feed import Feed, Packet, feed_of, video_stream
from watchlist.compute.source import Source
from watchlist.errors import VideoError

# Past damage, MPEG-TS looks for its next packet however far away, and AVI goes by its index.
_OPTIONS = {"resync_size": str(2**31 - 1), "fflags": "+sortdts"}
# A pause is a hole only if FFmpeg also passed over bytes: recorders do pause while nothing moves.
_PAUSE_S, _PASSED_OVER_BYTES = 0.3, 4096
# A packet takes up to this many times its size in the file, with what the container adds.
_WRAPPED = 1.25
# A stated length is often a little off.
_CUT_SHORT_S = 2
_SPANS_NAMED = 5
# Without an index, a seek may land just after a key frame, so it aims this much earlier.
_KEY_FRAMES_APART_S = 30


def frames(
    source: Source, hardware: HWAccel | None
) -> Iterator[tuple[float, av.VideoFrame, float]]:
    """Each frame with its offset and its pixels' aspect. Damage raises once the rest is read."""
    with av.open(f"file:{source.location}", options=_OPTIONS, hwaccel=hardware) as container:
        stream = video_stream(container)
        damage = _Damage(container, stream)
        feed = feed_of(stream, damage.packets())
        feed.decoder.thread_count = 1
        offsets = Offsets(feed.period_s)
        # AVI stores no time of display, and what FFmpeg guesses is out of order.
        in_order = container.format.name == "avi"
        start_s = source.start_s - (0 if len(stream.index_entries) else _KEY_FRAMES_APART_S)
        if start_s > 0 and stream.start_time is not None and feed.tick_s:
            with suppress(av.FFmpegError):  # What cannot be searched is read from its start.
                container.seek(stream.start_time + int(start_s / feed.tick_s), stream=stream)
                offsets.next(feed.seconds(stream.start_time))
        for frame in _decoded(feed, damage):
            ticks = frame.dts if in_order or frame.pts is None else frame.pts
            if ticks is None and frame.is_corrupt:
                damage.suspect()  # A raw stream has no other way to show a hole.
            previous_s = offsets.last_s
            damage.passed(previous_s, offsets.next(feed.seconds(ticks)))
            yield offsets.last_s, frame, feed.pixel_aspect
        if offsets.last_s < 0:
            raise VideoError("no frame could be decoded")
        damage.report(offsets.last_s)


def _decoded(feed: Feed, damage: "_Damage") -> Iterator[av.VideoFrame]:
    for packet in chain(feed.packets, [None]):
        try:
            yield from feed.decoder.decode(packet)
        except av.FFmpegError:
            damage.suspect()


class _Damage:
    """Notices what a file has lost, and where."""

    def __init__(self, container: InputContainer, stream: av.VideoStream) -> None:
        self._container, self._stream = container, stream
        self._spans: list[tuple[float, float]] = []
        self._suspected = False
        self._reached_s = -math.inf

    def suspect(self) -> None:
        """Something was lost just now."""
        self._suspected = True

    def packets(self) -> Iterator[Packet]:
        """The video's packets. Those of the sound are read only to account for their bytes."""
        shown_s, end, others = math.inf, 0.0, 0
        try:
            for packet in self._container.demux():
                time_s = float((packet.pts or packet.dts or 0) * packet.time_base)
                length_s = float((packet.duration or 0) * packet.time_base)
                self._reached_s = max(self._reached_s, time_s + length_s)
                if packet.stream_index != self._stream.index:
                    others += packet.size
                    continue
                if packet.pos is not None:
                    passed_over = packet.pos - end - _WRAPPED * others
                    if time_s - shown_s > _PAUSE_S and passed_over > _PASSED_OVER_BYTES:
                        self.suspect()
                    shown_s, end, others = time_s, packet.pos + _WRAPPED * packet.size, 0
                yield packet
        except av.FFmpegError:
            self.suspect()

    def passed(self, previous_s: float, offset_s: float) -> None:
        """Take note of a step from one decoded frame to the next."""
        # A decoder holds frames back, so the hole shows a few frames after its packet.
        adjoins = bool(self._spans) and previous_s - self._spans[-1][1] < _PAUSE_S
        if adjoins and (self._suspected or offset_s - previous_s > _PAUSE_S):
            self._spans[-1] = (self._spans[-1][0], offset_s)
        elif self._suspected:
            self._spans.append((max(previous_s, 0), offset_s))
        self._suspected = False

    def report(self, last_s: float) -> None:
        """Raise an error that names the damaged parts, if there are any."""
        parts = [f"from {start:.1f} s to {end:.1f} s" for start, end in self._spans]
        if self._suspected or self._cut_short():
            parts.append(f"after {last_s:.1f} s")
        if len(parts) > _SPANS_NAMED:
            parts[_SPANS_NAMED:] = [f"in {len(parts) - _SPANS_NAMED:,} more places"]
        if parts:
            raise VideoError(f"it is damaged, and could not be analysed {', '.join(parts)}")

    def _cut_short(self) -> bool:
        container = self._container
        if not container.duration or container.duration_estimation_method == "bitrate":
            return False
        return container.duration / av.time_base - self._reached_s > _CUT_SHORT_S
