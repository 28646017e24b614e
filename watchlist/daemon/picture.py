"""Reads a camera's thumbnails: is anything moving, and can the camera see at all?"""

import math
import zlib
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

_CHANGED_LEVELS = 10
_CHANGED_CELLS = 3
_SETTLE_S = 1.5
_LOOK_ANYWAY_S = 10

_BLANK_RANGE = 12
_BLANK_AFTER_S = 5
_FROZEN_AFTER_S = 30
_PICTURES_REMEMBERED = 600

Thumbnail = NDArray[np.uint8]


class Motion:
    """Spares the detector the frames of a scene that has not changed."""

    def __init__(self) -> None:
        self._reference: Thumbnail | None = None
        self._moved_s = self._looked_s = -math.inf

    def worth_a_look(self, thumbnail: Thumbnail, offset_s: float) -> bool:
        """Change is measured from the last changed picture, so that slow movement adds up."""
        smooth = np.asarray(cv2.blur(thumbnail, (3, 3)), np.uint8)  # Sensor noise is not change.
        if self._changed(smooth):
            self._reference, self._moved_s = smooth, offset_s
        if offset_s - self._moved_s > _SETTLE_S and offset_s - self._looked_s < _LOOK_ANYWAY_S:
            return False
        self._looked_s = offset_s
        return True

    def _changed(self, thumbnail: Thumbnail) -> bool:
        if self._reference is None or self._reference.shape != thumbnail.shape:
            return True
        difference = cv2.absdiff(thumbnail, self._reference)
        return bool(np.count_nonzero(difference > _CHANGED_LEVELS) >= _CHANGED_CELLS)


class Sightedness:
    """Tells a blind camera from a quiet one."""

    def __init__(self) -> None:
        self._state: Literal["ok", "blank", "frozen"] = "ok"
        self._checked_s = -math.inf
        self._detail_s = self._new_s = math.inf
        self._seen: dict[int, None] = {}

    def judge(self, thumbnail: Thumbnail, offset_s: float) -> Literal["ok", "blank", "frozen"]:
        """Blank is black, white or covered. Frozen repeats exactly, as no live sensor does."""
        if offset_s - self._checked_s < 1:
            return self._state
        self._checked_s = offset_s
        # The extremes are left out, since a clock is often printed over a dead picture.
        levels = np.sort(thumbnail[::4, ::4], axis=None)
        detail = levels[-1 - len(levels) // 33] - levels[len(levels) // 33] > _BLANK_RANGE
        self._detail_s = offset_s if detail else min(self._detail_s, offset_s)
        if (picture := zlib.crc32(thumbnail.tobytes())) not in self._seen:
            self._seen[picture], self._new_s = None, offset_s
            if len(self._seen) > _PICTURES_REMEMBERED:
                del self._seen[next(iter(self._seen))]
        if offset_s - self._detail_s >= _BLANK_AFTER_S:
            self._state = "blank"
        else:
            self._state = "frozen" if offset_s - self._new_s >= _FROZEN_AFTER_S else "ok"
        return self._state
