"""Sums a crowd up as a mean and the centres of its clusters."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from watchlist.arrays import Bools, Floats, Ints, unit
from watchlist.calibration.sample import MIN_GROUP
from watchlist.gallery.space import Space

# More centres follow kinds of people more closely, and make every probe and entry dearer.
_MOST_CENTRES = 1024
# Rounds of k-means.
_STEPS = 15
# More folds judge each person by centres more like the final ones, and take longer.
_FOLDS = 10


@dataclass(frozen=True)
class Clusters:
    """A space with κ and λ of 1, and what its centres are the sums of."""

    space: Space
    _vectors: Floats
    _people: Ints
    _clusters: Ints

    @classmethod
    def fit(cls, sharp: Floats, degraded: Floats, people: Ints) -> Self:
        """From embeddings of photos and of passages. `people` says whose each is, in that order."""
        mean = (sharp.mean(axis=0) + degraded.mean(axis=0)) / 2
        none = np.zeros((0, len(mean)), np.float32)
        space = Space(mean, none, 1.0, 1.0, none)
        vectors = space.project(np.vstack([sharp, degraded]))
        count = min(_MOST_CENTRES, len(sharp) // MIN_GROUP)
        centres = np.random.RandomState(0).permutation(vectors)[:count]
        for _ in range(_STEPS):
            clusters = (vectors @ centres.T).argmax(axis=1)
            centres = unit(_sums(vectors, clusters, count))
        sizes = np.bincount(np.unique(np.c_[clusters, people], axis=0)[:, 0], minlength=count)
        large = sizes >= MIN_GROUP
        kept: Bools = large[clusters]
        renumbered = (np.cumsum(large) - 1)[clusters[kept]]
        return cls(replace(space, centres=centres[large]), vectors[kept], people[kept], renumbered)

    def room(self, projected: Floats, people: Ints) -> Floats:
        """`Space.room` for the crowd's own people: a column for each `fold` of whom they meet.

        A centre leans toward its members, so two of them who are alike would seem to have less
        room than two strangers. These centres therefore leave out the folds of both.
        """
        count = len(self.space.centres)
        sums = [
            _sums(self._vectors[members], self._clusters[members], count)
            for members in fold(self._people) == np.arange(_FOLDS)[:, None]
        ]
        room = np.ones((len(projected), _FOLDS), np.float32)
        for own, met in product(range(_FOLDS), repeat=2):
            centres = unit(np.delete(sums, [own, met], axis=0).sum(axis=0))
            rows = fold(people) == own
            room[rows, met] = replace(self.space, centres=centres).room(projected[rows])
        return room


def fold(people: Ints) -> Ints:
    """Which part of the crowd each of these people is in."""
    return people % _FOLDS


def _sums(vectors: Floats, clusters: Ints, count: int) -> Floats:
    ones, rows = np.ones(len(vectors), np.float32), np.arange(len(vectors))
    return np.asarray(csr_array((ones, (clusters, rows)), (count, len(vectors))) @ vectors)
