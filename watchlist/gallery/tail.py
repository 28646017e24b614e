"""How often a stranger reaches a score against one template."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from watchlist.arrays import Floats
from watchlist.errors import DataError

# The data are tabulated while this many pairs remain above. Fewer follow a few odd people.
_ANCHOR_PAIRS = 30
# One group's own data count only to this depth. At 30 the worst of many noisy tails is too high,
# and at 150 a group with a heavier tail than the others exceeds the target.
_GROUP_ANCHOR_PAIRS = 50
# Groups are ranked by the score that this share of their pairs reach, as even a small one does.
_RANKING_RATE = 1e-3
# Fewer pairs do not reach the rate that a list of 30 has at a target of 1%.
_NEVER_THINNED_PAIRS = 100_000
# A tail's data are thin within this factor of their end, where about 100 pairs remain.
_THIN_DATA = 3
_LOWEST_LOG_RATE = -40.0
# Rows of the table. Fewer interpolate more coarsely.
_KNOTS = 100
_ONE_SIDED_95 = 1.645
MIN_PAIRS = 10 * _ANCHOR_PAIRS


@dataclass(frozen=True)
class Tail:
    """A table that falls in rate and rises in score. Its last step is a model, not data."""

    log_rates: list[float]
    scores: list[float]

    @classmethod
    def fit(cls, pair_scores: Floats) -> Self:
        """Tabulate the data while enough pairs remain above, then continue with an exponential.

        That is the extreme value limit for excesses with a light tail. Its scale is the steepest
        rise over the last one, two and three decades, which errs toward higher thresholds. The
        highest pairs do not count, since some of them are one person under two names.
        """
        pairs = len(pair_scores)
        if pairs < MIN_PAIRS:
            raise DataError(
                f"{pairs} pairs of different people are too few; {MIN_PAIRS} are needed"
            )
        ranked = np.sort(pair_scores)[::-1]
        above = np.unique(np.geomspace(_ANCHOR_PAIRS, pairs - 1, _KNOTS).round().astype(int))[::-1]
        scale = max(
            _steepest_scale(ranked, times)
            for times in (10, 100, 1000)
            if _ANCHOR_PAIRS * times <= max(pairs / 10, MIN_PAIRS)
        )
        log_rates, scores = np.log(above / pairs), ranked[above].astype(float)
        last = scores[-1] + scale * (log_rates[-1] - _LOWEST_LOG_RATE)
        return cls([*log_rates.tolist(), _LOWEST_LOG_RATE], [*scores.tolist(), float(last)])

    @classmethod
    def worst_of(cls, groups: Sequence[Floats]) -> Self:
        """At each rate, the highest of the groups' scores, each raised by its standard error.

        Beyond a group's own data, its tail rises as that of the harder half of the groups does.
        An easy group has a light tail, and would make it too low. So may one large group, which is
        therefore thinned to the usual size.
        """
        usual = max(np.median(list(map(len, groups))), _NEVER_THINNED_PAIRS)
        ranked = sorted(groups, key=lambda scores: -np.quantile(scores, 1 - _RANKING_RATE))
        ranked = [scores[:: max(int(len(scores) / usual), 1)] for scores in ranked]
        enough = int(np.searchsorted(np.cumsum(list(map(len, ranked))), MIN_PAIRS)) + 1
        pooled = cls.fit(np.concatenate(ranked[: max(math.ceil(len(ranked) / 2), enough)]))
        rates, worst = np.exp(pooled.log_rates), np.array(pooled.scores)
        for scores in groups:
            measured = np.maximum(rates, min(_GROUP_ANCHOR_PAIRS / len(scores), 1))
            beyond = pooled.score_at(rates) - pooled.score_at(measured)
            surely = measured * (1 - _relative_error(measured, len(scores)))
            worst = np.maximum(worst, np.quantile(scores, 1 - surely) + beyond)
        return cls(pooled.log_rates, worst.tolist())

    def as_steep_as(self, other: "Tail") -> Self:
        """Where its own data grow thin, rise at least as a tail with more data does."""
        thin = _THIN_DATA * self.lowest_measured_rate
        log_rates = np.union1d(self.log_rates, other.log_rates)[::-1]
        rates = np.exp(log_rates)
        own = self.score_at(rates)
        led = self.score_at(thin) + other.score_at(rates) - other.score_at(thin)
        scores = np.where(rates < thin, np.maximum(own, led), own)
        return type(self)(log_rates.tolist(), scores.tolist())

    @property
    def lowest_measured_rate(self) -> float:
        """Rates below this rest on the fitted model."""
        return float(np.exp(self.log_rates[-2]))

    def score_at(self, rate: Floats | float) -> Floats:
        """The score that this share of pairs reach."""
        return np.asarray(np.interp(np.log(rate), self.log_rates[::-1], self.scores[::-1]))

    def rate_at(self, score: float) -> float:
        """The share of pairs that reach this score."""
        return float(np.exp(np.interp(score, self.scores, self.log_rates)))


def _relative_error(rates: Floats, pairs: int) -> Floats:
    """Of rates counted among all pairs of some people: by chance, and since people differ."""
    # A person's own rate varies by about its mean, and each pair has two people.
    return np.asarray(np.minimum(np.sqrt(1 / (rates * pairs) + 4 / np.sqrt(pairs)), 1))


def _steepest_scale(ranked: Floats, times: int) -> float:
    """An upper 95% bound on the scale, from the rise over the last fall in rate by this factor."""
    rise, fall = ranked[_ANCHOR_PAIRS] - ranked[_ANCHOR_PAIRS * times - 1], np.log(times)
    return float(rise / (fall - _ONE_SIDED_95 / np.sqrt(_ANCHOR_PAIRS)))
