"""Which views of a track get embedded, and how they add up. None of it depends on the list."""

import math

import numpy as np

from watchlist.arrays import Floats, unit
from watchlist.vision.quality import weight

RULE = 1
"""Raise this when views are chosen or fused differently: profiles are then refused."""

_SOONEST_S = 0.095
_REFRESH_S = (0.29, 0.99)
_BETTER = 1.2
_SAME_PERSON_COSINE = 0.36
_PEOPLE_REMEMBERED = 3


class Evidence:
    """The views of one track, fused. Views that match nobody count like any other."""

    def __init__(self) -> None:
        self._first_s = math.inf
        self.viewed_s = -math.inf
        self._best = 0.0
        self._sums: list[Floats] = []

    def wants(self, offset_s: float, promise: float, shaky: bool) -> bool:
        """Whether a view is worth embedding: it is better, or who this is needs checking."""
        waited = offset_s - self.viewed_s
        refresh = min(max((offset_s - self._first_s) / 3, _REFRESH_S[0]), _REFRESH_S[1])
        better = promise > _BETTER * self._best
        return waited >= (_SOONEST_S if better or shaky else refresh)

    def take(self, offset_s: float, promise: float) -> None:
        """Note that a view will be embedded."""
        self._first_s = min(self._first_s, offset_s)
        self.viewed_s, self._best = offset_s, max(self._best, promise)

    def add(self, embedding: Floats, promise: float) -> tuple[Floats, bool]:
        """Return the fused unit vector, and whether the person differs from the last view's.

        Someone who crosses may take over the track, or hide its face for a moment. A view unlike
        those before it is therefore summed apart from them.
        """
        view = unit(embedding).astype(np.float64)
        likeness = [float(view @ unit(total)) for total in self._sums]
        total = view * weight(promise, embedding)
        changed = True
        if max(likeness, default=0) >= _SAME_PERSON_COSINE:
            index = int(np.argmax(likeness))
            changed = index != 0
            total += self._sums.pop(index)
        self._sums = [total, *self._sums[: _PEOPLE_REMEMBERED - 1]]
        return unit(total).astype(np.float32), changed
