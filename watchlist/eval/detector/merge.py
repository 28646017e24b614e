"""Merging and arbitration, for any detector's hits.

Distances are the paper's, taken from the boxes themselves: one step is a twentieth of a box's
side across or down, or a factor of 1.2 in size.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from scipy.spatial import KDTree

from watchlist.arrays import Ints
from watchlist.eval.detector.hits import Hits, centres, sides
from watchlist.eval.detector.window import SIDE, STEP
from watchlist.vision.detect import non_maxima_suppressed


def neighbours(first: Hits, second: Hits, distance: int) -> tuple[Ints, Ints, Ints]:
    """Pairs within the distance: an index into each, and how many steps larger the second is."""
    size = sides(first.xyxy)
    reach = (distance + 0.5) * size / SIDE
    near = KDTree(centres(second.xyxy)).query_ball_point(centres(first.xyxy), reach, p=np.inf)
    one = np.repeat(np.arange(len(first)), [len(found) for found in near])
    other = np.fromiter(chain.from_iterable(near), int)
    steps = np.rint(np.log(sides(second.xyxy)[other] / size[one]) / np.log(STEP)).astype(int)
    close = np.abs(steps) <= distance
    return one[close], other[close], steps[close]


def threshold(hits: Hits, distance: int, count: int) -> Hits:
    """Collapse each place with `count` hits nearby to their centroid. Its score is their number."""
    hits = hits.ranked()
    one, other, _ = neighbours(hits, hits, distance)
    counts = np.bincount(one, minlength=len(hits))
    ends = counts.cumsum()
    free = counts >= count
    places, kept = [], []
    for index in np.argsort(-counts, kind="stable"):
        if free[index]:
            group = other[ends[index] - counts[index] : ends[index]]
            free[group] = False
            places.append(hits.xyxy[group].mean(axis=0))
            kept.append(len(group))
    return Hits(np.reshape(places, (-1, 4)), np.array(kept, float))


def eliminate_overlaps(hits: Hits, tolerance: float = 0) -> Hits:
    """Drop each hit that shares more than `tolerance` of the smaller box with a better one."""
    return hits[non_maxima_suppressed(hits.xyxy, hits.score, tolerance)]


def vote(parts: Sequence[Hits], distance: int, needed: int) -> Hits:
    """The places that at least `needed` of the detectors hit, within the distance."""
    everything = Hits.join(parts)
    votes = np.zeros(len(everything), int)
    for part in parts:
        votes[np.unique(neighbours(everything, part, distance)[0])] += 1
    return threshold(everything[votes >= needed], distance, 1)


def both(parts: Sequence[Hits], distance: int) -> Hits:
    """The paper's AND."""
    return vote(parts, distance, len(parts))


def either(parts: Sequence[Hits], distance: int) -> Hits:
    """The paper's OR."""
    return vote(parts, distance, 1)
