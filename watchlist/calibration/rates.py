"""The false alarm rate that a profile really gives, on people it never saw."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product

import numpy as np
from scipy.special import gammaincinv

from watchlist.arrays import Bools, Floats, Ints
from watchlist.calibration.fit import Sample, fit_profile
from watchlist.calibration.pairs import best_scores, different_people
from watchlist.gallery.profile import Kind, Profile

TARGETS = (0.01, 0.001)
LIST_SIZES = (1, 10, 100, 600)
_LISTS_DRAWN = 1000


@dataclass(frozen=True)
class Rate:
    """The outcome of one target on lists of one size. All rates are fractions."""

    kind: Kind
    photos: int
    target: float
    list_size: int
    realised: float
    """Alarms for each stranger, averaged over every list of this size."""
    interval: tuple[float, float]
    """95%, allowing for people who account for several alarms."""
    worst_lists: float
    """One list in twenty has a higher rate than this."""
    found: float | None
    """The share of listed people who pass the threshold, from a photo that was not enrolled."""
    extrapolated: bool


@dataclass(frozen=True)
class Trial:
    """Probes against templates, under a profile that saw none of the people."""

    profile: Profile
    kind: Kind
    photos: int
    scores: Floats
    strangers: Bools
    """Like `scores`, probes x templates: whether the two are different people."""
    probed: Ints
    listed: Ints
    """Who each probe is, and each template. Nobody is in either twice."""
    own_scores: Floats


@dataclass
class _Tally:
    """Counts by person, added up over trials."""

    as_stranger: Floats
    as_template: Floats
    strangers_met: Floats
    found: list[bool] = field(default_factory=list)
    extrapolated: bool = False


def pool(trials: Iterable[Trial], people: int, sizes: Sequence[int] = LIST_SIZES) -> list[Rate]:
    """The rates over all the trials, for each target and size of list."""
    tallies: dict[tuple[Kind, int, float, int], _Tally] = {}
    for trial in trials:
        met = trial.strangers.sum(axis=0)
        for target, size in product(TARGETS, sizes):
            threshold = trial.profile.threshold(trial.kind, target, size)
            alarms = (trial.scores >= threshold) & trial.strangers
            key = trial.kind, trial.photos, target, size
            tally = tallies.setdefault(key, _Tally(*np.zeros((3, people))))
            tally.as_stranger[trial.probed] += alarms.sum(axis=1)
            tally.as_template[trial.listed] += alarms.sum(axis=0)
            tally.strangers_met[trial.listed] += met
            tally.found += (trial.own_scores >= threshold).tolist()
            tally.extrapolated |= trial.profile.extrapolates(trial.kind, target, size)
    return [_rate(*key, tally) for key, tally in tallies.items() if tally.strangers_met.any()]


def check(
    sample: Sample, folds: Iterable[tuple[Profile, Bools]], photo_counts: Sequence[int] = (1,)
) -> list[Rate]:
    """Pool the rates that each profile gives when its marked people are strangers and lists."""

    def trials(profile: Profile, people: Bools) -> Iterator[Trial]:
        different = different_people(profile.space, sample.templates())
        for (kind, everyone), photos in product(sample.probes.items(), photo_counts):
            templates = sample.templates(photos)
            listed = np.flatnonzero(people & (sample.data.counts >= photos) & templates.any(axis=1))
            probes = everyone.only(people[everyone.person])
            scores = best_scores(profile.space, probes, templates[listed], profile.small_allowance)
            strangers = different[probes.person][:, listed] & probes.seen[:, None]
            own = (probes.person[:, None] == listed) & (sample.data.counts[listed] > photos)
            yield Trial(
                profile, kind, photos, scores, strangers, probes.person, listed, scores[own]
            )

    return pool((trial for fold in folds for trial in trials(*fold)), len(sample.data.names))


def cross_check(sample: Sample, splits: int = 4) -> list[Rate]:
    """Split the people in two, several times; fit on each half and check on the other."""

    def folds() -> Iterator[tuple[Profile, Bools]]:
        rng = np.random.RandomState(0)
        for _ in range(splits):
            half = rng.permutation(len(sample.data.names)) % 2 == 0
            yield fit_profile(sample, half), ~half
            yield fit_profile(sample, ~half), half

    return check(sample, folds(), photo_counts=(1, 3))


def count_interval(by_person: Floats, events: float) -> tuple[float, float]:
    """A 95% interval for a count whose events cluster by person.

    `by_person` counts each event for everyone it involves. Their spread gives the number of
    independent events that the count is worth, and that gets the exact Poisson interval.
    """
    variance = max(by_person.var() * len(by_person) * events / max(by_person.sum(), 1), events, 1)
    weight = variance / max(events, 1)
    low = gammaincinv(events / weight, 0.025) if events else 0.0
    return float(low * weight), float(gammaincinv(events / weight + 1, 0.975) * weight)


def _rate(kind: Kind, photos: int, target: float, size: int, tally: _Tally) -> Rate:
    listed = tally.strangers_met > 0
    alarms, per_alarm = tally.as_template.sum(), size / tally.strangers_met.sum()
    by_person = tally.as_stranger + tally.as_template
    low, high = count_interval(by_person, alarms)
    each_template = tally.as_template[listed] / tally.strangers_met[listed]
    lists = np.random.RandomState(0).choice(each_template, (_LISTS_DRAWN, size)).sum(axis=1)
    return Rate(
        kind,
        photos,
        target,
        size,
        realised=float(alarms * per_alarm),
        interval=(float(low * per_alarm), float(min(high * per_alarm, 1))),
        worst_lists=float(np.quantile(lists, 0.95)),
        found=float(np.mean(tally.found)) if tally.found else None,
        extrapolated=tally.extrapolated,
    )
