"""The false alarm rate that a profile really gives, on lists drawn from people it never saw."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Self

import numpy as np

from watchlist.arrays import Bools, Ints
from watchlist.calibration.contest import Contest
from watchlist.calibration.intervals import count_interval
from watchlist.calibration.sample import Sample, some
from watchlist.gallery.profile import Kind, Profile

TARGETS = (0.01, 0.001)
LIST_SIZES = (1, 10, 100, 400, 600, 5000)
# Bounds the memory for one matrix of scores, to about 400 MB.
_MOST_LISTED, _MOST_PASSING = 6000, 3000
# How often the people are shuffled and dealt into lists. Only crowding depends on the deal.
_DEALS = 6


@dataclass(frozen=True)
class Rate:
    """The outcome of one target on lists of one size. All rates are fractions."""

    group: str | None
    """Whom both the list and the strangers are drawn from; None for several groups' average."""
    kind: Kind
    photos: int
    target: float
    list_size: int
    realised: float
    """The share of strangers who raise an alarm, averaged over the lists."""
    interval: tuple[float, float]
    """95%, allowing for people who account for several alarms."""
    worst_lists: float
    """One list in twenty has a higher rate than this."""
    found: float | None
    """The share of listed people who are named, from a photo that was not enrolled."""
    extrapolated: bool


@dataclass(frozen=True)
class Rates:
    """Lists and strangers of one group, pooled and for each; and lists of everyone mixed."""

    rates: list[Rate]
    groups: list[Rate]
    mixed: list[Rate]

    def __iter__(self) -> Iterator[Rate]:
        return iter([*self.rates, *self.groups, *self.mixed])


@dataclass
class _Tally:
    pairs: list[tuple[int, int]] = field(default_factory=list)
    """The stranger and the listed person of each alarm."""
    list_rates: list[float] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)
    """Each of those lists' share of the pairs that were compared."""
    compared: int = 0
    people: int = 0
    found: list[bool] = field(default_factory=list)
    extrapolated: int = 0

    @classmethod
    def of(cls, contest: Contest, far: float, size: int) -> Self:
        rng, appearances, listed = np.random.RandomState(0), contest.appearances, contest.listed
        strangers, count = int(appearances.seen.sum()), len(listed) // size
        counts = cls(compared=strangers * len(listed), people=len(listed))
        for _ in range(_DEALS if size > 1 else 1):
            lists = rng.permutation(len(listed))[: count * size].reshape(count, size)
            passing, on_list, columns = contest.alarms(lists, far)
            counts.pairs += zip(appearances.person[passing], listed[columns], strict=True)
            counts.list_rates += (np.bincount(on_list, minlength=count) / strangers).tolist()
        counts.weights = [counts.compared / len(counts.list_rates)] * len(counts.list_rates)
        counts.found = contest.found(lists[0, 1:], far).tolist()
        counts.extrapolated = contest.profile.extrapolates(contest.kind, far, size)
        return counts

    def merge(self, other: Self) -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)

    def rate(self, group: str | None, kind: Kind, photos: int, far: float, size: int) -> Rate:
        realised = float(np.average(self.list_rates, weights=self.weights))
        # A pair of look-alikes alarms on every list that has one of them, and either way round.
        pairs = np.unique(np.sort(np.array(self.pairs, int).reshape(-1, 2)), axis=0)
        by_person = np.unique(pairs, return_counts=True)[1]
        by_person = np.r_[by_person, np.zeros(max(self.people - len(by_person), 0))]
        each = realised / len(pairs) if len(pairs) else 2 * size / self.compared
        low, high = (min(bound * each, 1.0) for bound in count_interval(by_person, len(pairs)))
        found = float(np.mean(self.found)) if self.found else None
        worst = float(np.quantile(self.list_rates, 0.95))
        return Rate(
            group,
            kind,
            photos,
            far,
            size,
            realised,
            (low, high),
            worst,
            found,
            bool(self.extrapolated),
        )


def tally(
    contests: Iterable[tuple[str | None, int, Contest]], sizes: Sequence[int] = LIST_SIZES
) -> list[Rate]:
    """The rates of each named group, and of all pooled. Each contest comes with its `photos`."""
    tallies: dict[tuple[str | None, Kind, int, float, int], _Tally] = defaultdict(_Tally)
    for group, photos, contest in contests:
        possible = [size for size in sizes if size < len(contest.listed)]
        for far, size in product(TARGETS, possible if contest.appearances.seen.any() else ()):
            own = _Tally.of(contest, far, size)
            for name in {group, None}:
                tallies[name, contest.kind, photos, far, size].merge(own)
    return [counts.rate(*key) for key, counts in tallies.items()]


def measure(
    profile: Profile, sample: Sample, people: Bools, sizes: Sequence[int] = LIST_SIZES
) -> Rates:
    """The rates when the marked people are both the lists and the strangers."""
    people = people & sample.usable
    appearances = sample.appearances(profile.traits, people)

    def contests(group: str | None, rows: Ints) -> Iterator[tuple[str | None, int, Contest]]:
        for (kind, everyone), (photos, templates) in product(
            appearances.items(), sample.templates.items()
        ):
            listed = rows[sample.photo_counts[rows] >= photos]
            chosen = some(np.flatnonzero(np.isin(everyone.person, rows)), _MOST_PASSING)
            passing = everyone.only(np.isin(np.arange(len(everyone)), chosen))
            same = sample.same(passing.probed, listed)
            known = np.isin(passing.person, listed[sample.photo_counts[listed] > photos])
            if len(listed):
                yield (
                    group,
                    photos,
                    Contest.of(profile, kind, passing, listed, templates[listed], same, known),
                )

    groups = list(sample.by_group(people, _MOST_LISTED))
    rates = tally((contest for group in groups for contest in contests(*group)), sizes)
    pooled = [rate for rate in rates if rate.group is None]
    if len(groups) < 2:
        return Rates(pooled, [], [])
    mixed = tally(contests(None, some(np.flatnonzero(people), _MOST_LISTED)), sizes)
    return Rates(pooled, [rate for rate in rates if rate.group is not None], mixed)
