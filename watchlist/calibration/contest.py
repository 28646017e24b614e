"""The decision for many appearances and lists at once. A test holds it to `Matcher.judge`."""

from dataclasses import dataclass

import numpy as np

from watchlist.arrays import Bools, Floats, Ints
from watchlist.calibration.appearances import Appearances
from watchlist.gallery.caution import own_size
from watchlist.gallery.profile import Kind, Profile


@dataclass(frozen=True)
class Contest:
    """Appearances against templates, from which lists are drawn."""

    profile: Profile
    kind: Kind
    appearances: Appearances
    listed: Ints
    """Who each template is."""
    templates: Floats
    """As `Space.project` gives them."""
    lambdas: Floats
    scores: Floats
    """Probes x templates, with the allowance; −inf where the two are one person."""
    own: Floats
    """Each probe's score against its own person's template; NaN if that is no fair test."""
    known: Bools
    """Whether each appearance's person has a template from another photo."""

    @classmethod
    def of(
        cls,
        profile: Profile,
        kind: Kind,
        appearances: Appearances,
        listed: Ints,
        templates: Floats,
        same: tuple[Ints, Ints],
        known: Bools | None = None,
    ) -> "Contest":
        """`listed` is in rising order, and `same` indexes the probes x templates of one person."""
        scores = profile.space.scores(appearances.vectors, templates)
        scores[appearances.small] += profile.small_allowance
        known = np.zeros(len(appearances), bool) if known is None else known
        own, (probes,) = np.full(len(scores), np.nan), np.nonzero(known[appearances.owner])
        own[probes] = scores[probes, np.searchsorted(listed, appearances.probed[probes])]
        scores[same] = -np.inf
        projected = profile.space.project(templates)
        lambdas = profile.space.lambdas(projected)
        return cls(profile, kind, appearances, listed, projected, lambdas, scores, own, known)

    def alarms(self, lists: Ints, far: float) -> tuple[Ints, Ints, Ints]:
        """For lists x columns, none in two lists: each alarm's appearance, list and column."""
        thresholds = np.array([self._threshold(columns, far) for columns in lists])
        list_of = np.full(len(self.listed), -1)
        list_of[lists] = np.arange(len(lists))[:, None]
        probes, columns = np.nonzero(self.scores >= thresholds.min())
        near = np.unique(np.c_[probes, list_of[columns]][list_of[columns] >= 0], axis=0)
        scores = self.scores[near[:, :1], lists[near[:, 1]]]
        best = scores.max(axis=1) - self.profile.crowding(self.kind, scores)
        (passing,) = np.nonzero(best >= thresholds[near[:, 1]])
        raised = np.c_[self.appearances.owner[near[passing, 0]], near[passing, 1]]
        raised, first = np.unique(raised, axis=0, return_index=True)
        return (
            raised[:, 0],
            raised[:, 1],
            lists[raised[:, 1], scores[passing[first]].argmax(axis=1)],
        )

    def found(self, others: Ints, far: float) -> Bools:
        """For each known appearance: whether it is named on a list of its person and these."""
        (probes,) = np.nonzero(~np.isnan(self.own))
        own = self.own[probes]
        columns = np.searchsorted(self.listed, self.appearances.probed[probes])
        thresholds = [self._threshold(np.r_[column, others], far) for column in columns]
        scores = np.c_[own, self.scores[probes[:, None], others]]
        named = (scores.argmax(axis=1) == 0) & (
            own - self.profile.crowding(self.kind, scores) >= thresholds
        )
        times = np.bincount(self.appearances.owner[probes], named, len(self.appearances))
        return np.asarray(times[self.known] > 0)

    def _threshold(self, columns: Ints, far: float) -> float:
        size = own_size(self.profile, self.kind, self.templates, self.lambdas, columns)
        return self.profile.threshold(self.kind, far, size)
