"""Decodes a live feed: it keeps up with the camera, and rests while its frames are not wanted."""

import math
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

import av

from watchlist.compute.clock import Backlog, LiveOffsets
from watchlist.compute.cpu.feeds.feed import Feed, Packet
from watchlist.compute.source import Demand
from watchlist.errors import VideoError

# A new connection gives nothing before its first key frame, so this is longer than their interval.
_UNDECODABLE_AFTER_S = 30
# At least this much is held, for a sub-stream that runs behind. More makes waking slower.
_LEAD_IN_S = 2
# At rest, a key frame is decoded this often, to show that the camera still sees.
_SPOT_CHECK_S = 7
# With key frames too far apart, what is held is decoded after all. This bounds the memory, the
# time that waking takes, and how long blindness can go unnoticed.
LONGEST_REST_S, _MOST_HELD_BYTES = 14, 2**24
# Time to work off the packets that arrive while held ones are decoded.
_CATCH_UP_S = 5

_Arrival = tuple[float, av.VideoFrame]


def frames(feed: Feed, demand: Demand) -> Iterator[tuple[float, float, int, av.VideoFrame]]:
    """Each frame, after its `Frame.offset_s`, `Frame.captured` and `Frame.skipped`."""
    feed.decoder.thread_count = 1
    offsets, backlog, gate = LiveOffsets(feed.period_s), Backlog(), PacketHold(feed, demand)
    connected, skipped = time.monotonic(), 0

    def arrivals() -> Iterator[_Arrival]:
        nonlocal skipped
        for packet in feed.packets:
            now, sent = time.monotonic(), feed.seconds(packet.dts)
            if now - max(gate.decoded_at, connected) > _UNDECODABLE_AFTER_S:
                raise VideoError("video arrives, but no frame of it can be decoded")
            if sent is not None and backlog.skips(now, sent, packet.is_keyframe):
                skipped += 1
            else:
                yield from gate.admit(packet, now - backlog.late_s, now)
        yield from gate.drain(time.monotonic())
        if gate.decoded_at < connected:
            raise VideoError("no frame could be decoded")

    for arrived, frame in arrivals():
        now = time.monotonic()
        if demand.replaying:
            backlog.excuse(now + _CATCH_UP_S)
        offset_s = offsets.next(feed.seconds(frame.pts) if feed.tick_s else arrived, arrived)
        yield offset_s, time.time() - (now - arrived), skipped, frame
        skipped = 0


class PacketHold:
    """While `demand` rests, holds the packets since a key frame in place of decoding them."""

    def __init__(self, feed: Feed, demand: Demand) -> None:
        self._decoder, self._demand = feed.decoder, demand
        self._held: deque[tuple[float, Packet]] = deque()
        self._key_frames: deque[tuple[float, Packet]] = deque()
        self.held_bytes = 0
        self.decoded_at = -math.inf

    def admit(self, packet: Packet, arrived: float, now: float) -> Iterator[_Arrival]:
        """Take the next packet, and yield the frames that are now due."""
        self._held.append((arrived, packet))
        self.held_bytes += packet.size
        full = self.held_bytes > _MOST_HELD_BYTES or now - self.decoded_at > LONGEST_REST_S
        if full or not self._demand.rests(now):
            yield from self._release(now)
            return
        if packet.is_keyframe:
            self._key_frames.append((arrived, packet))
        while self._key_frames and now - self._key_frames[0][0] >= _LEAD_IN_S:
            yield from self._start_from(*self._key_frames.popleft(), now)

    def drain(self, now: float) -> Iterator[_Arrival]:
        """The frames that are left when the stream ends."""
        yield from self._release(now)
        yield from self._decode(None, now, now)

    def _release(self, now: float) -> Iterator[_Arrival]:
        self._demand.replaying = len(self._held) > 1
        self._key_frames.clear()
        self.held_bytes = 0
        while self._held:
            arrived, packet = self._held.popleft()
            yield from self._decode(packet, arrived, now)
        self._demand.replaying = False

    def _start_from(self, arrived: float, key_frame: Packet, now: float) -> Iterator[_Arrival]:
        while self._held[0][1] is not key_frame:
            self.held_bytes -= self._held.popleft()[1].size
        self._decoder.flush_buffers()
        if now - self.decoded_at >= _SPOT_CHECK_S:
            yield from self._decode(key_frame, arrived, now)
            yield from self._decode(None, arrived, now)
            self._decoder.flush_buffers()

    def _decode(self, packet: Packet | None, arrived: float, now: float) -> Iterator[_Arrival]:
        decoded = []
        with suppress(av.FFmpegError):  # One bad packet spoils a frame, not the connection.
            decoded = self._decoder.decode(packet)
        for frame in decoded:
            self.decoded_at = now
            yield arrived, frame
