"""A decoded frame, and the pictures made from it."""

import re
from dataclasses import dataclass
from typing import cast

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from watchlist.arrays import Pixels

_LUMA_FIRST = re.compile(r"yuvj?4\d\dp|nv12|gray")
_THUMBNAIL_SIDE = 200


@dataclass(frozen=True)
class DecodedFrame:
    """A frame still in the decoder's pixel format."""

    offset_s: float
    captured: float
    skipped: int
    raw: av.VideoFrame
    pixel_aspect: float
    rotate: int = 0
    """Degrees clockwise, on top of what the stream itself asks for."""

    def image(self) -> Pixels:
        """The picture, upright and with square pixels."""
        width = round(self.raw.width * self.pixel_aspect)
        pixels = self.raw.reformat(width=width, format="bgr24", threads=1).to_ndarray()
        turns = round((self.raw.rotation - self.rotate) / 90)
        return np.asarray(np.rot90(pixels, turns).copy() if turns else pixels, np.uint8)

    def thumbnail(self) -> NDArray[np.uint8]:
        """A small grey copy, sampled straight from the decoder's buffer."""
        raw = self.raw
        plane = (
            raw if _LUMA_FIRST.fullmatch(raw.format.name) else raw.reformat(format="gray")
        ).planes[0]
        luma = np.frombuffer(cast(bytes, plane), np.uint8).reshape(-1, plane.line_size)[
            : raw.height, : raw.width
        ]
        return np.asarray(cv2.resize(luma, self.thumbnail_size), np.uint8)

    @property
    def thumbnail_size(self) -> tuple[int, int]:
        """Its width and height."""
        step = max(max(self.raw.width, self.raw.height) // _THUMBNAIL_SIDE, 1)
        return max(self.raw.width // step, 1), max(self.raw.height // step, 1)
