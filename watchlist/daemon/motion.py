"""Reads a camera's thumbnails: is anything moving?"""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

_CHANGED_LEVELS = 10
_CHANGED_CELLS = 3
_SETTLE_S = 1.5
_LOOK_ANYWAY_S = 10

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
