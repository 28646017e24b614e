"""Sums a crowd up as a mean, the directions that it shares, and the centres of its clusters."""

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
# More directions even the groups out further, but take away what tells people apart.
_MOST_SHARED = 24
# Each direction needs this many people. With fewer it follows chance, and the crowd that it was
# fitted on would look less alike than strangers do.
_PEOPLE_A_DIRECTION = 200
# A cluster whose mean cosine is this many of strangers' deviations is mostly one person. The
# tightest of different people, which are babies, reach 4 to 5, and losing a few does no harm.
_ONE_PERSON_DEVIATIONS = 5
# Rounds of k-means.
_STEPS = 15
# More folds judge each person by centres more like the final ones, and take longer.
_FOLDS = 10


@dataclass(frozen=True)
class Clusters:
    """A space with κ and λ of 1, and what its centres are the sums of.

    A centre leans toward its members, so they would seem to have less room than strangers do. The
    crowd's own people are therefore judged by centres that leave their `fold` out.
    """

    space: Space
    _fold_sums: Floats
    """Folds x clusters x d."""

    @classmethod
    def fit(cls, sharp: Floats, degraded: Floats, people: Ints) -> Self:
        """From embeddings of photos and of passages. `people` says whose each is, in that order."""
        crowd, count = np.vstack([sharp, degraded]), min(_MOST_CENTRES, len(sharp) // MIN_GROUP)
        varied = ~_repeats(unit(crowd - crowd.mean(axis=0)), count)
        photos, passages = np.split(varied, [len(sharp)])
        mean = (sharp[photos].mean(axis=0) + degraded[passages].mean(axis=0)) / 2
        crowd, people, none = crowd[varied], people[varied], np.zeros((0, len(mean)), np.float32)
        shared = _shared(crowd - mean, min(_MOST_SHARED, len(sharp) // _PEOPLE_A_DIRECTION))
        space = Space(mean, none, none[:, 0], 1.0, 1.0, shared)
        vectors = space.project(crowd)
        clusters = _k_means(vectors, count)
        sizes = np.bincount(np.unique(np.c_[clusters, people], axis=0)[:, 0], minlength=count)
        kept = sizes >= MIN_GROUP
        centres = unit(_sums(vectors, clusters, count))
        folds = fold(people) == np.arange(_FOLDS)[:, None]
        sums = [_sums(vectors[members], clusters[members], count) for members in folds]
        space = replace(space, centres=centres[kept], weights=np.zeros(kept.sum(), np.float32))
        return cls(space, np.array(sums)[:, kept])

    def weighed(self, weights: Floats) -> Self:
        """With these weights for the centres, which have none at first."""
        return replace(self, space=replace(self.space, weights=weights))

    def likeness(self, projected: Floats, people: Ints) -> Floats:
        """`Space.likeness` for the crowd's own people."""
        likeness = np.empty((len(projected), len(self.space.centres)), np.float32)
        for own in range(_FOLDS):
            rows = fold(people) == own
            likeness[rows] = self._without(own).likeness(projected[rows])
        return likeness

    def room(self, projected: Floats, people: Ints) -> Floats:
        """`Space.room` for the crowd's own people: a column for each fold of whom they meet."""
        room = np.ones((len(projected), _FOLDS), np.float32)
        for own, met in product(range(_FOLDS), repeat=2):
            rows = fold(people) == own
            room[rows, met] = self._without(own, met).room(projected[rows])
        return room

    def _without(self, *folds: int) -> Space:
        return replace(self.space, centres=unit(np.delete(self._fold_sums, folds, axis=0).sum(0)))


def fold(people: Ints) -> Ints:
    """Which part of the crowd each of these people is in."""
    return people % _FOLDS


def _shared(centred: Floats, count: int) -> Floats:
    """`Space.nuisance`, with which the crowd varies no more along these than along the next one."""
    variances, directions = np.linalg.eigh(centred.T @ centred)
    widest = slice(len(variances) - count, None)
    kept = np.sqrt(variances[-count - 1] / variances[widest])
    return np.asarray(np.sqrt(1 - kept)[:, None] * directions.T[widest], np.float32)


def _k_means(vectors: Floats, count: int) -> Ints:
    centres = np.random.RandomState(0).permutation(vectors)[:count]
    for _ in range(_STEPS):
        clusters: Ints = (vectors @ centres.T).argmax(axis=1)
        centres = unit(_sums(vectors, clusters, count))
    return clusters


def _repeats(vectors: Floats, count: int) -> Bools:
    """Which rows lie in clusters so tight that they are one person's, whom nobody named.

    A centre, or a shared direction, would otherwise become that person's template.
    """
    clusters = _k_means(vectors, count)
    sums, sizes = _sums(vectors, clusters, count), np.bincount(clusters, minlength=count)
    mean_cosines = (np.vecdot(sums, sums) - sizes) / np.maximum(sizes * (sizes - 1), 1)
    strangers = np.vecdot(vectors, np.random.RandomState(0).permutation(vectors))
    # A quantile, so that the repeats themselves do not count. It is the deviation of normal data.
    deviation = np.quantile(abs(strangers), 0.68)
    return np.asarray(mean_cosines[clusters] > _ONE_PERSON_DEVIATIONS * deviation)


def _sums(vectors: Floats, clusters: Ints, count: int) -> Floats:
    ones, rows = np.ones(len(vectors), np.float32), np.arange(len(vectors))
    return np.asarray(csr_array((ones, (clusters, rows)), (count, len(vectors))) @ vectors)
