"""Holds a short list to less than the target, by as much as near misses call for.

A short list cannot show what it shares with a camera, and is often cut from that camera's video.
The camera's near misses do show it, but only once some hundreds of people have passed. Photos come
from no camera, so for them the list's own entries stand in for the strangers.
"""

from collections.abc import Hashable, Set

import numpy as np

from watchlist.arrays import Floats, Ints
from watchlist.gallery.profile import Kind, Profile

SHORT_LIST = 100
"""From this size on, a list is its own witness."""
NEAR_MISS_SHARE = 0.05
"""This share of the worst group just miss an alarm. Less takes longer to count, and more says less
about the few who raise one."""

# Shared conditions widen strangers' scores, so alarms rise as about this power of the near misses.
# With 2, a list cut from the camera's own video ends up at 1.5 times the target.
_POWER = 3
# An unknown camera is taken to have this many times the near misses that it should. Less lets
# such a list exceed the target at first; more finds fewer listed people on a quiet camera.
_RATIO_AT_FIRST = 2.5
# That counts for as much as this many strangers. Fewer would let a lucky start end the caution.
_STRANGERS_AT_FIRST = 120
# Strangers fade after about this many more. Fewer would leave too few near misses to count.
_MEMORY = 2000
# A list starts with this many pairs of the usual kind. Fewer let one chance likeness on a list of
# two decide; more leave a list of five too little say.
_PAIRS_AT_FIRST = 6


def counts_as(size: int, ratio: float = _RATIO_AT_FIRST) -> float:
    """The size that sets a list's threshold, at this many times the near misses it should have."""
    # The upper limit keeps a listed person who is often poorly seen from hiding themselves.
    factor = min(max(ratio, 1), _RATIO_AT_FIRST) ** _POWER
    return max(min(size * factor, SHORT_LIST), size)


def own_size(profile: Profile, kind: Kind, templates: Floats, lambdas: Floats, rows: Ints) -> float:
    """How long the list of these projected rows counts as, by the near misses among them."""
    if kind == "passages" or not 1 < len(rows) < SHORT_LIST:
        return len(rows)
    space, cosines, lambdas = profile.space, templates[rows] @ templates[rows].T, lambdas[rows]
    # Twins, or one person listed twice, say nothing about strangers.
    pairs = np.triu(cosines < profile.traits.listed, 1)
    scores = space.score(cosines, lambdas / space.lambda_, lambdas)[pairs]
    near_misses = np.count_nonzero(scores >= profile.score_at(kind, NEAR_MISS_SHARE))
    ratio = (near_misses / NEAR_MISS_SHARE + _PAIRS_AT_FIRST) / (len(scores) + _PAIRS_AT_FIRST)
    return counts_as(len(rows), ratio)


class Caution:
    """One camera's share of near misses. It starts again whenever the list has a new face."""

    def __init__(self) -> None:
        self._faces: Set[Hashable] = frozenset()
        self._count, self._ratio = _STRANGERS_AT_FIRST, _RATIO_AT_FIRST

    def add(self, faces: Set[Hashable], near_miss: bool) -> None:
        """Count a stranger who passed while these faces were listed."""
        if not faces <= self._faces:
            self._faces, self._count, self._ratio = faces, _STRANGERS_AT_FIRST, _RATIO_AT_FIRST
        self._count = min(self._count + 1, _MEMORY)
        self._ratio += (near_miss / NEAR_MISS_SHARE - self._ratio) / self._count

    def list_size(self, faces: Set[Hashable]) -> float:
        """How long the list of these faces counts as on this camera."""
        return counts_as(len(faces), self._ratio if faces <= self._faces else _RATIO_AT_FIRST)
