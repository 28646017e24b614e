"""Local cameras, through Video4Linux."""

import fcntl
import struct
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import IO, NamedTuple

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from av.container.core import Flags

from watchlist.compute.cpu.feeds.feed import SILENT_S, TIMEOUTS, Feed, Packet, feed_of, video_stream
from watchlist.compute.source import Source
from watchlist.errors import VideoError

_LARGEST = (1920, 1080)
_POLL_S = 0.01
# By preference at one size: uncompressed 1080p fills USB 2 at five frames a second.
_FORMATS = {b"MJPG": "mjpeg", b"H264": "h264", b"YUYV": "yuyv422", b"UYVY": "uyvy422"}
_FORMATS |= {b"NV12": "nv12", b"YU12": "yuv420p", b"GREY": "gray"}
# VIDIOC_ENUM_FRAMESIZES and its struct v4l2_frmsizeenum, from linux/videodev2.h.
_ENUM_FRAMESIZES, _FRAMESIZE, _DISCRETE = 0xC02C564A, struct.Struct("I4s9I"), 1


class Mode(NamedTuple):
    """A size that a camera offers, and FFmpeg's name for the format."""

    size: tuple[int, int]
    format: str


@contextmanager
def connect(source: Source, hardware: HWAccel | None) -> Iterator[Feed]:
    """A blocking read from a stalled camera would never return, so it is polled."""
    options = {"fflags": str(Flags.non_block.value)}
    with Path(source.location).open("rb", buffering=0) as device:
        mode = choose(list(_modes(device, source.size or _LARGEST)), source.size)
    if mode:
        options["input_format"] = mode.format
    if size := mode.size if mode else source.size:
        options["video_size"] = "{}x{}".format(*size)
    with av.open(
        source.location, "r", "v4l2", options, timeout=TIMEOUTS, hwaccel=hardware
    ) as opened:
        stream = video_stream(opened)
        yield feed_of(stream, _packets(opened, stream))


def choose(modes: list[Mode], size: tuple[int, int] | None) -> Mode | None:
    """The first mode of this size, or by default of the largest up to 1080p."""
    if not modes:
        return None

    def area(mode: Mode) -> int:
        return mode.size[0] * mode.size[1]

    if size is None:
        fitting = [m for m in modes if m.size[0] <= _LARGEST[0] and m.size[1] <= _LARGEST[1]]
        return max(fitting, key=area) if fitting else min(modes, key=area)
    if mode := next((mode for mode in modes if mode.size == size), None):
        return mode
    offered = ", ".join("{}x{}".format(*each) for each in sorted({mode.size for mode in modes}))
    raise VideoError(f"it does not have that `size`; it has {offered}")


def _modes(device: IO[bytes], wanted: tuple[int, int]) -> Iterator[Mode]:
    """Of a continuous range of sizes, only the nearest to `wanted`."""
    for code, name in _FORMATS.items():
        with suppress(OSError):  # This is how the driver says that there are no more.
            for index in count():
                question = _FRAMESIZE.pack(index, code, *[0] * 9)
                answer = fcntl.ioctl(device, _ENUM_FRAMESIZES, question)
                _, _, kind, *numbers = _FRAMESIZE.unpack(answer)
                if kind == _DISCRETE:
                    yield Mode((numbers[0], numbers[1]), name)
                else:
                    yield Mode((min(wanted[0], numbers[1]), min(wanted[1], numbers[4])), name)


def _packets(container: InputContainer, stream: av.VideoStream) -> Iterator[Packet]:
    """Copies: a raw frame points into the driver's buffer, which a disconnect takes away."""
    last = time.monotonic()
    while time.monotonic() - last < SILENT_S:
        try:
            for packet in container.demux(stream):
                if packet.size:  # A bad buffer arrives as an empty packet.
                    copy = av.Packet(packet.size)
                    copy.update(packet)
                    copy.pts, copy.dts, copy.is_keyframe = (
                        packet.pts,
                        packet.dts,
                        packet.is_keyframe,
                    )
                    yield copy
                    last = time.monotonic()
            return
        except BlockingIOError:
            time.sleep(_POLL_S)
    raise VideoError(f"it was silent for {SILENT_S:g} seconds")
