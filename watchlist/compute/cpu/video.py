"""Reads and writes video through PyAV."""

import time
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer

from watchlist.arrays import Pixels
from watchlist.compute.clock import Backlog, Offsets
from watchlist.compute.cpu.frame import DecodedFrame
from watchlist.compute.source import Demand, Source
from watchlist.errors import VideoError
from watchlist.text import counted

# FFmpeg waits twice the read time-out before it gives up on a silent stream.
_OPEN_S, _READ_S = 6.0, 3.0
_STREAM_OPTIONS = {"rtsp_transport": "tcp", "allowed_media_types": "video", "tls_verify": "1"}
_CLOCK = Fraction(1, 90_000)
# These carry no timing of their own: FFmpeg makes up 25 frames a second.
_UNTIMED_FORMATS = {"mpjpeg", "mjpeg", "h264", "hevc"}


def decode(
    source: Source, hardware: HWAccel | None = None, demand: Demand | None = None
) -> Iterator[DecodedFrame]:
    """Yield a source's frames. A damaged file yields what it can, and then raises."""
    try:
        with _open(source, hardware) as container:
            yield from _frames(container, source)
    except av.FFmpegError as error:
        # The exception's own text and its traceback hold the URL's password.
        raise VideoError(f"{source.name}: {error.strerror}") from None


def _open(source: Source, hardware: HWAccel | None) -> InputContainer:
    if source.kind == "file":
        return av.open(f"file:{source.location}", hwaccel=hardware)
    return av.open(
        source.location,
        format="v4l2" if source.kind == "device" else None,
        options=_STREAM_OPTIONS,
        timeout=(_OPEN_S, _READ_S),
        hwaccel=hardware,
    )


def _frames(container: InputContainer, source: Source) -> Iterator[DecodedFrame]:
    stream = container.streams.best("video")
    if not isinstance(stream, av.VideoStream):
        raise VideoError(f"{source.name}: there is no video in it")
    stream.cctx.thread_count = 1
    offsets, backlog = Offsets(1 / float(stream.guessed_rate or 25)), Backlog()
    aspect = float(stream.sample_aspect_ratio or 1)
    untimed = source.live and container.format.name in _UNTIMED_FORMATS
    # A recording or an HLS segment arrives all at once, and must be played at its own speed.
    paced = source.live and (container.format.name == "hls" or bool(container.duration))
    started, damaged, skipped = time.monotonic(), 0, 0
    for packet in container.demux(stream):
        if source.live and not (untimed or paced) and packet.dts is not None:
            sent = float(packet.dts * (packet.time_base or 0))
            if backlog.skips(time.monotonic(), sent, packet.is_keyframe):
                skipped += 1
                continue
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            damaged += 1
            continue
        for frame in frames:
            offset = offsets.next(time.monotonic() if untimed else frame.time)
            if paced:
                time.sleep(min(max(started + offset - time.monotonic(), 0), 1))
            if source.aspect:
                aspect = source.aspect * frame.height / frame.width
            captured = time.time() - backlog.late_s
            yield DecodedFrame(offset, captured, skipped, frame, aspect, source.rotate)
            skipped = 0
    if offsets.last_s < 0:
        raise VideoError(f"{source.name}: no frame could be decoded")
    if damaged and not source.live:
        raise VideoError(
            f"{source.name}: {counted(damaged, 'damaged frame')} could not be analysed"
        )


class VideoWriter:
    """Writes H.264 in MP4. The first frame sets the size; `close` finishes the file."""

    def __init__(self, target: Path, crf: int = 23) -> None:
        # Fragments keep the file playable if the process is killed.
        self._container = av.open(
            f"file:{target}",
            "w",
            format="mp4",
            options={"movflags": "frag_keyframe+delay_moov"},
        )
        options = {"crf": str(crf), "preset": "veryfast", "threads": "1"}
        # x264's AVX-512 rate control gives the same frames different bytes from run to run.
        options["x264-params"] = "cpu-independent=1"
        self._stream = self._container.add_stream("libx264", options=options)
        self._stream.cctx.time_base = _CLOCK
        self._started = False

    def write(self, pixels: Pixels, offset_s: float) -> None:
        """Append a frame. Offsets must increase."""
        if not self._started:
            encoder = self._stream.cctx
            encoder.height, encoder.width = (side // 2 * 2 for side in pixels.shape[:2])
            self._started = True
        frame = av.VideoFrame.from_ndarray(pixels, format="bgr24")
        frame.pts, frame.time_base = round(offset_s / _CLOCK), _CLOCK
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        """Flush the encoder."""
        if self._started:
            self._container.mux(self._stream.encode())
        self._container.close()
