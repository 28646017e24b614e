"""Reads and writes video through PyAV."""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager
from fractions import Fraction
from functools import partial
from pathlib import Path

import av
from av.codec.hwaccel import HWAccel
from av.filter import Graph

from watchlist.arrays import Pixels
from watchlist.compute.cpu import live
from watchlist.compute.cpu.feeds import device, network, recording
from watchlist.compute.cpu.feeds.feed import SILENT_S, Feed
from watchlist.compute.cpu.frame import DecodedFrame
from watchlist.compute.source import Demand, Source
from watchlist.errors import VideoError

_CLOCK = Fraction(1, 90_000)
_SIGNATURE = "Written by watchlist"


def decode(
    source: Source, hardware: HWAccel | None = None, demand: Demand | None = None
) -> Iterator[DecodedFrame]:
    """Yield a source's frames. A damaged file yields what it can, and then raises."""
    frame = partial(_frame, source, _Deinterlacer())
    # An FFmpeg error's own text and its traceback hold the URL's password.
    try:
        if source.live:
            demand = demand or Demand()
            with _connect(source, hardware, demand) as feed:
                for offset_s, captured, skipped, raw in live.frames(feed, demand):
                    yield frame(offset_s, captured, skipped, raw, feed.pixel_aspect)
        else:
            for offset_s, raw, pixel_aspect in recording.frames(source, hardware):
                yield frame(offset_s, time.time(), 0, raw, pixel_aspect)
    except av.ExitError:
        raise VideoError(f"{source.name}: it was silent for {SILENT_S:g} seconds") from None
    except (av.FFmpegError, OSError) as error:
        raise VideoError(f"{source.name}: {error.strerror}") from None
    except VideoError as error:
        raise VideoError(f"{source.name}: {error}") from None


def _connect(
    source: Source, hardware: HWAccel | None, demand: Demand
) -> AbstractContextManager[Feed]:
    if source.kind == "device":
        return device.connect(source, hardware)
    if source.location.startswith("http"):
        from watchlist.compute.cpu.feeds import http

        return http.connect(source, hardware, demand)
    return network.connect(source, hardware)


def _frame(
    source: Source,
    deinterlace: "_Deinterlacer",
    offset_s: float,
    captured: float,
    skipped: int,
    raw: av.VideoFrame,
    pixel_aspect: float,
) -> DecodedFrame:
    if raw.interlaced_frame:
        raw = deinterlace(raw)
    if source.aspect:
        pixel_aspect = source.aspect * raw.height / raw.width
    return DecodedFrame(offset_s, captured, skipped, raw, pixel_aspect, source.rotate)


class _Deinterlacer:
    """Stretches one field to the whole height. Cleverer filters need the next frame first."""

    def __init__(self) -> None:
        self._graph, self._made_for = Graph(), (0, 0, "")

    def __call__(self, raw: av.VideoFrame) -> av.VideoFrame:
        if raw.sw_format:
            raw = raw.reformat(format=raw.sw_format.name)  # This fetches it from the card.
        if (shape := (raw.width, raw.height, raw.format.name)) != self._made_for:
            self._graph = graph = Graph()
            self._made_for = shape
            graph.threads = 1
            graph.link_nodes(
                graph.add_buffer(
                    width=raw.width, height=raw.height, format=raw.format, time_base=_CLOCK
                ),
                graph.add("field", "top"),
                graph.add("scale", f"{raw.width}:{raw.height}"),
                graph.add("buffersink"),
            ).configure()
        self._graph.vpush(raw)
        return self._graph.vpull()


def was_written_here(path: Path) -> bool:
    """Whether a file is a `VideoWriter`'s, and so not somebody's recording."""
    try:
        with av.open(f"file:{path}") as container:
            return container.metadata.get("comment") == _SIGNATURE
    except av.FFmpegError:
        return False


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
        self._container.metadata["comment"] = _SIGNATURE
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
