"""Makes a profile from a sample of people."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from watchlist.arrays import Bools, Floats, Ints, unit
from watchlist.calibration.appearances import Appearances
from watchlist.calibration.clusters import Clusters, fold
from watchlist.calibration.dataset import Dataset
from watchlist.calibration.levelling import level
from watchlist.calibration.sample import MIN_GROUP, SCENES, Sample
from watchlist.calibration.traits import fit_traits
from watchlist.errors import DataError
from watchlist.gallery import evm
from watchlist.gallery.profile import FOUND_RATES, Kind, Profile
from watchlist.gallery.tail import Tail
from watchlist.gallery.weibull import fit_weibull
from watchlist.recognition.views import RULE
from watchlist.text import counted

# Fewer leave too few pairs to fit and check a tail; more would take hours to embed.
MIN_PEOPLE, MAX_PEOPLE = 300, 100_000
# A larger group would outweigh the others in the shape of the tail that they share.
_MOST_IN_A_GROUP = 1200
# Pairs grow with the square of a person's rows, and some go unnamed. With more rows, a few public
# figures set the threshold; with fewer, real look-alikes who were taken for repeats are lost.
_MOST_ROWS_A_PERSON = 4
# Ψ is the chance that the nearest of this many strangers lies farther off than the probe does.
_NEGATIVES = 100
# The allowance is measured at the rate that a list of 100 has at a target of 1%, or as near to it
# as the data reach.
_ALLOWANCE_RATE = 1e-4


def check_size(data: Sequence[Dataset]) -> None:
    """Refuse, before anything is embedded, a number of people that cannot be calibrated on."""
    people = sum(len(part.names) for part in data)
    if not MIN_PEOPLE <= people <= MAX_PEOPLE:
        raise DataError(
            f"calibration takes {MIN_PEOPLE} to {MAX_PEOPLE:,} people, as DIR/Name/*.jpg or as "
            f"one photo of each in DIR, and this data set has {people:,}"
        )


def fit_profile(sample: Sample, people: Bools) -> Profile:
    """A profile from the marked people alone. Strangers are compared within their own group."""
    people = people & sample.usable & (sample.times_before < _MOST_ROWS_A_PERSON)
    groups = [rows for _, rows in sample.by_group(people, _MOST_IN_A_GROUP)]
    # A person counts once toward a centre, which could otherwise become their template.
    views, once = sample.views, people & (sample.times_before == 0)
    fitted, last = np.flatnonzero(once), views.last[once[views.person[views.owner[views.last]]]]
    if len(fitted) < MIN_PEOPLE / 2 or len(last) < MIN_GROUP:
        raise DataError(f"only {len(fitted)} people to fit on show a face")
    if not groups:
        raise DataError(f"no group has {MIN_GROUP} people to fit on")

    # Fusion needs the traits, and they need the mean, so the crowd has single views.
    degraded = unit(views.embeddings[last])
    clusters = Clusters.fit(
        sample.stills[once], degraded, np.r_[fitted, views.person[views.owner[last]]]
    )
    clusters = clusters.weighed(level(sample, clusters, people))
    traits = fit_traits(sample, clusters.space, groups, people)
    appearances = sample.appearances(traits, people)
    scorers = {kind: _Scorer(sample, clusters, each) for kind, each in appearances.items()}

    kappa, lambda_ = _weibull(scorers["stills"], groups)
    allowance = _small_allowance(scorers["passages"], groups)
    # Scores so far have κ and λ of 1, and others only scale and shift them.
    tails: dict[Kind, Tail] = {}
    for kind, scorer in scorers.items():
        pairs = [scorer.strangers(rows, allowance) for rows in groups]
        tails[kind] = Tail.worst_of([kappa * (p + np.log(lambda_)) for p in pairs if len(p)])
    # Only some people are filmed, so the stills have more of the rare look-alikes.
    tails["passages"] = tails["passages"].as_steep_as(tails["stills"])
    own = kappa * (scorers["passages"].own(allowance) + np.log(lambda_))
    face_px = views.face_px[people[views.person]]
    known = sample.photo_counts[appearances["passages"].person] > 1

    source = f"{len(fitted):,} people in {counted(len(groups), 'group')}"
    return Profile(
        sample.encoder,
        RULE,
        f"{source}, with simulated passages",
        len(groups),
        replace(clusters.space, kappa=kappa, lambda_=lambda_),
        traits,
        tails,
        kappa * allowance,
        found=_found(own[known], face_px[known], tails["passages"]),
    )


class _Scorer:
    """Scores appearances against one-photo templates, as if nobody were in the clusters."""

    def __init__(self, sample: Sample, clusters: Clusters, appearances: Appearances) -> None:
        self.appearances, self._sample = appearances, sample
        self._probes = clusters.space.project(appearances.vectors)
        self._room = clusters.room(self._probes, appearances.probed)
        self._templates = clusters.space.project(sample.templates[1])
        self._template_room = clusters.room(self._templates, np.arange(len(self._templates)))

    def among(self, rows: Ints, allowance: float = 0, only: Bools | bool = True) -> Floats:
        """These people's appearances x these people. It is −inf where they are one person."""
        chosen = np.isin(self.appearances.person, rows) & self.appearances.seen & only
        part, probes = self.appearances.only(chosen), chosen[self.appearances.owner]
        cosines = self._probes[probes] @ self._templates[rows].T
        room = self._room[probes][:, fold(rows)] * self._template_room[rows][:, fold(part.probed)].T
        scores = evm.score(cosines, 1, room)
        scores[part.small] += allowance
        best = part.best(scores)
        best[self._sample.same(part.person, rows)] = -np.inf
        return best

    def strangers(self, rows: Ints, allowance: float = 0, only: Bools | bool = True) -> Floats:
        """The score of each pair of different people among these."""
        scores = self.among(rows, allowance, only)
        return scores[np.isfinite(scores)]

    def own(self, allowance: float) -> Floats:
        """Each appearance's score against its own person."""
        probed = self.appearances.probed
        cosines = np.vecdot(self._probes, self._templates[probed])
        room = (self._room * self._template_room[probed])[np.arange(len(probed)), fold(probed)]
        scores = evm.score(cosines, 1, room)
        return self.appearances.best(scores + allowance * self.appearances.small)


def _weibull(stills: _Scorer, groups: list[Ints]) -> tuple[float, float]:
    """κ and λ for the distance to the nearest stranger, with each pair's room taken out."""
    nearest = np.concatenate([stills.among(rows)[:, :_NEGATIVES].max(axis=1) for rows in groups])
    # The nearest hundredth are left out: some are one person twice, and would decide κ.
    distances = np.exp(-nearest[nearest < np.quantile(nearest, 0.99)])
    (kappa,), (lambda_,) = fit_weibull(distances.astype(float)[None])
    return float(kappa), float(lambda_)


def _small_allowance(passages: _Scorer, groups: list[Ints]) -> float:
    filmed = passages.appearances
    large = np.bincount(filmed.owner, ~filmed.small, len(filmed)) > 0
    if min(large.sum(), (filmed.seen & ~large).sum()) < MIN_GROUP:
        return 0.0
    upper, lower = (
        Tail.fit(np.concatenate([passages.strangers(rows, only=marked) for rows in groups]))
        for marked in (large, ~large)
    )
    rate = max(_ALLOWANCE_RATE, 3 * upper.lowest_measured_rate, 3 * lower.lowest_measured_rate)
    return max(float(upper.score_at(rate) - lower.score_at(rate)), 0.0)


def _found(own_scores: Floats, face_px: Floats, tail: Tail) -> dict[int, list[float]]:
    """`Profile.found`, for the scenes in which enough people walk up to the camera."""
    found = {}
    for scene in list(SCENES)[:-1]:
        scores = own_scores[face_px == scene.end_px]
        if len(scores) >= MIN_GROUP:
            shares = (scores[:, None] >= tail.score_at(FOUND_RATES)).mean(axis=0)
            found[int(scene.end_px)] = shares.round(3).tolist()
    return found
