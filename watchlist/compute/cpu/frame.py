"""A decoded frame, and the pictures made from it."""

import re
import threading
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from watchlist.arrays import Pixels
from watchlist.compute.backend import Image, Thumbnail
from watchlist.compute.window import Part

_LUMA_FIRST = re.compile(r"yuvj?4\d\dp|nv12|gray")
_THUMBNAIL_SIDE = 200
# With samples further apart, the smallest face that is searched for could move between them.
_WIDEST_STEP_PX = 12
# A smaller picture converts whole in about the time that a few parts of it take.
_CONVERTED_WHOLE_PIXELS = 1280 * 720


class _ThreadsOwn(threading.local):
    """Setting a converter up costs as much as using it, and two threads cannot share one."""

    def __init__(self) -> None:
        self.reformatter = VideoReformatter()


_THREAD = _ThreadsOwn()


@dataclass(frozen=True)
class DecodedFrame:
    """A frame still in the decoder's pixel format."""

    offset_s: float
    captured: float
    skipped: int
    raw: av.VideoFrame
    pixel_aspect: float
    """A stored pixel's width over its height, before the picture is turned."""
    rotate: int = 0
    """Degrees clockwise, on top of what the stream itself asks for."""

    @property
    def turns(self) -> int:
        """The quarter turns anticlockwise, 0 to 3, that bring the stored picture upright."""
        return round((self.raw.rotation - self.rotate) / 90) % 4

    def image(self) -> Pixels:
        """The picture, upright and with square pixels."""
        return _upright(_bgr(self.raw, self._square_width), self.turns)

    def lazy_image(self) -> Image:
        """Like `image`, but a large picture is converted only where it is read."""
        raw = self.raw
        even = not (raw.width % 2 or raw.height % 2)
        plain = even and raw.format.name in ("yuv420p", "yuvj420p") and self.pixel_aspect == 1
        if plain and raw.width * raw.height > _CONVERTED_WHOLE_PIXELS:
            return LazyImage(raw, self.turns)
        return self.image()

    def thumbnail(self) -> Thumbnail:
        """A small grey copy of `image`, sampled straight from the decoder's buffer."""
        return self._thumbnail

    @cached_property
    def _thumbnail(self) -> Thumbnail:
        raw = self.raw
        grey = raw if _LUMA_FIRST.fullmatch(raw.format.name) else raw.reformat(format="gray")
        small = cv2.resize(_plane(grey, 0), self.thumbnail_size)
        return _upright(np.asarray(small, np.uint8), self.turns)

    @property
    def thumbnail_size(self) -> tuple[int, int]:
        """Its width and height, before it is turned."""
        width, height = self._square_width, self.raw.height
        step = min(max(max(width, height) // _THUMBNAIL_SIDE, 1), _WIDEST_STEP_PX)
        return max(width // step, 1), max(height // step, 1)

    @property
    def _square_width(self) -> int:
        return round(self.raw.width * self.pixel_aspect)


class LazyImage:
    """An upright `Image` of a 4:2:0 frame. Slicing it gives the same pixels as slicing `image`."""

    def __init__(self, raw: av.VideoFrame, turns: int) -> None:
        self._raw, self._turns = raw, turns
        self._planes = [np.rot90(_plane(raw, index), turns) for index in range(3)]
        self.shape = (*self._planes[0].shape, 3)

    def __getitem__(self, part: Part) -> Pixels:
        top, bottom, _ = part[0].indices(self.shape[0])
        left, right, _ = part[1].indices(self.shape[1])
        # Four pixels share a colour sample, so whole samples are cut, and the excess trimmed after.
        rows, columns = slice(top // 2, (bottom + 1) // 2), slice(left // 2, (right + 1) // 2)
        luma, *chroma = self._planes
        pieces = [luma[2 * rows.start : 2 * rows.stop, 2 * columns.start : 2 * columns.stop]]
        pieces += [plane[rows, columns] for plane in chroma]
        height, width = pieces[0].shape
        cut = av.VideoFrame(width, height, self._raw.format.name)
        cut.colorspace, cut.color_range = self._raw.colorspace, self._raw.color_range
        for index, piece in enumerate(pieces):
            _plane(cut, index)[:] = piece
        return _bgr(cut, width)[top % 2 :, left % 2 :][: bottom - top, : right - left]


def _plane(frame: av.VideoFrame, index: int) -> NDArray[np.uint8]:
    plane = frame.planes[index]
    rows = np.frombuffer(cast(bytes, plane), np.uint8).reshape(-1, plane.line_size)
    return rows[: plane.height, : plane.width]


def _bgr(frame: av.VideoFrame, width: int) -> Pixels:
    converted = _THREAD.reformatter.reformat(frame, width=width, format="bgr24", threads=1)
    return np.asarray(converted.to_ndarray(), np.uint8)


def _upright(pixels: NDArray[np.uint8], turns: int) -> NDArray[np.uint8]:
    if not turns:
        return pixels
    codes = (cv2.ROTATE_90_COUNTERCLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_CLOCKWISE)
    return np.asarray(cv2.rotate(pixels, codes[turns - 1]), np.uint8)
