"""Whether a camera can see at all."""

import math
import zlib
from typing import Literal

import numpy as np

from watchlist.daemon.motion import Thumbnail

_BLANK_RANGE = 12
_BLANK_AFTER_S = 5
_FROZEN_AFTER_S = 30
_PICTURES_REMEMBERED = 600


class FeedHealth:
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
