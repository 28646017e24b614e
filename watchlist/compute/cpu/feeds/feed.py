"""An open source: its packets, and the decoder for them."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import av
from av.container import InputContainer
from av.video.codeccontext import VideoCodecContext

from watchlist.compute.clock import Offsets
from watchlist.errors import VideoError

# How long a camera has to answer, and then to send more.
OPEN_S, SILENT_S = 6.0, 6.0
# FFmpeg waits twice the read time-out before it gives up on a silent stream.
TIMEOUTS = (OPEN_S, SILENT_S / 2)
# These carry no timing of their own: FFmpeg makes up 25 frames a second.
_UNTIMED_FORMATS = {"mpjpeg", "mjpeg", "h264", "hevc"}
_USUAL_FPS, _HIGHEST_FPS = 25, 240

if TYPE_CHECKING:
    Packet: TypeAlias = av.Packet[Any]
else:
    Packet = av.Packet  # It is generic only in its stubs.


@dataclass(frozen=True)
class Feed:
    """No packet is empty, which a decoder would take for the end."""

    decoder: VideoCodecContext
    packets: Iterator[Packet]
    tick_s: float | None = None
    """The unit of the timestamps. Without one, frames are timed by their arrival."""
    period_s: float = 1 / _USUAL_FPS
    pixel_aspect: float = 1.0

    def seconds(self, ticks: int | None) -> float | None:
        """A timestamp, if there is one to go by."""
        return None if ticks is None or self.tick_s is None else ticks * self.tick_s


def video_stream(container: InputContainer) -> av.VideoStream:
    """The stream to decode."""
    stream = container.streams.best("video")
    if not isinstance(stream, av.VideoStream) or stream.cctx is None:
        raise VideoError("there is no video in it that can be decoded")
    return stream


def feed_of(stream: av.VideoStream, packets: Iterator[Packet], timed: bool = True) -> Feed:
    """The feed of a stream that FFmpeg has opened."""
    fps = float(stream.guessed_rate or _USUAL_FPS)
    return Feed(
        stream.cctx,
        (packet for packet in packets if packet.size),
        float(stream.time_base) if timed and stream.time_base else None,
        1 / (fps if fps <= _HIGHEST_FPS else _USUAL_FPS),
        float(stream.sample_aspect_ratio or 1),
    )


def live_feed(container: InputContainer) -> Feed:
    """A recording or an HLS segment arrives all at once, and is played at its own speed."""
    stream = video_stream(container)
    if container.format.name == "hls" or container.duration:
        return feed_of(stream, _paced(feed_of(stream, container.demux(stream))))
    return feed_of(stream, container.demux(stream), container.format.name not in _UNTIMED_FORMATS)


def _paced(feed: Feed) -> Iterator[Packet]:
    offsets, started = Offsets(feed.period_s), time.monotonic()
    for packet in feed.packets:
        early_s = started + offsets.next(feed.seconds(packet.dts)) - time.monotonic()
        time.sleep(min(max(early_s, 0), 1))  # A longer wait would be a jump in the timestamps.
        yield packet
