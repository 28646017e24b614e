"""Fits an embedder's traits, from how alike it finds strangers of one group."""

from dataclasses import replace

import numpy as np

from watchlist.arrays import Bools, Floats, Ints, unit
from watchlist.calibration.sample import Sample, some
from watchlist.gallery.space import Space
from watchlist.gallery.tail import Tail
from watchlist.gallery.traits import Traits

# Each cosine is the one that this share of pairs of strangers reach.
# Rarer splits the track of someone whose views are poor, which loses their evidence.
_SAME_TRACK_RATE = 1e-2
# Commoner lets a look-alike's false alarm hide the listed person who follows.
_SAME_FACE_RATE = 2e-4
# Rarer refuses more true photos, taken years apart or from the side.
_ONE_PERSON_RATE = 1e-1
# Commoner merges namesakes; rarer lists one person twice.
_SAME_NAMESAKE_RATE = 3e-3
# A list of 1,000 of one group then asks for `--look-alike` for one newcomer in 300.
_LISTED_RATE = 3e-6

# Higher still gains a few parts in ten thousand, and would let a single view decide.
_NORM_POWERS = (0, 2, 4, 6, 8)
# Enough to tell the powers apart.
_PASSAGES_TRIED = 1000


def fit_traits(sample: Sample, space: Space, groups: list[Ints], people: Bools) -> Traits:
    """`groups` holds each group's rows of the sample, and `people` marks all who may be used."""

    def tail(probes: Floats, templates: Floats) -> Tail:
        cosines = []
        for rows in groups:
            products = probes[rows] @ templates[rows].T
            products[sample.same(rows, rows)] = np.nan
            cosines.append(products[~np.isnan(products)])
        return Tail.fit(np.concatenate(cosines))

    plain = tail(sample.stills, sample.stills)
    templates = space.project(sample.templates[1])
    projected = tail(templates, templates)
    traits = Traits(
        same_track=float(plain.score_at(_SAME_TRACK_RATE)),
        same_face=float(plain.score_at(_SAME_FACE_RATE)),
        one_person=float(projected.score_at(_ONE_PERSON_RATE)),
        same_namesake=float(projected.score_at(_SAME_NAMESAKE_RATE)),
        listed=float(projected.score_at(_LISTED_RATE)),
        norm_power=0,
    )
    tried = np.zeros(len(sample.views.person), bool)
    tried[some(np.flatnonzero(people[sample.views.person]), _PASSAGES_TRIED)] = True

    def likeness(candidate: Traits) -> float:
        """How near fusion brings passages to the sharp photos that they were filmed from."""
        passages = sample.views.fused(candidate, tried)
        cosines = np.vecdot(passages.vectors, unit(sample.stills[passages.probed]))
        return float(passages.best(cosines)[passages.seen].mean())

    return max((replace(traits, norm_power=power) for power in _NORM_POWERS), key=likeness)
