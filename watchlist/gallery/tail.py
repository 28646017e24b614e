"""How often a stranger reaches a score against one template."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from watchlist.arrays import Floats
from watchlist.errors import DataError

_ANCHOR_PAIRS = 30
_LOWEST_LOG_RATE = -40.0
_KNOTS = 100
MIN_PAIRS = 10 * _ANCHOR_PAIRS


@dataclass(frozen=True)
class Tail:
    """A table that falls in rate and rises in score. Its last step is a model, not data."""

    log_rates: list[float]
    scores: list[float]

    @classmethod
    def fit(cls, pair_scores: Floats) -> Self:
        """Tabulate the data while 30 pairs remain above, then continue with an exponential.

        That is the extreme value limit for excesses with a light tail. Its scale is the largest
        upper bound on the mean excess at three depths, which errs toward higher thresholds.
        """
        pairs = len(pair_scores)
        if pairs < MIN_PAIRS:
            raise DataError(
                f"{pairs} pairs of different people are too few; {MIN_PAIRS} are needed"
            )
        ranked = np.sort(pair_scores)[::-1]
        above = np.unique(np.geomspace(_ANCHOR_PAIRS, pairs - 1, _KNOTS).round().astype(int))[::-1]
        depths = [n for n in _ANCHOR_PAIRS * np.array([1, 10, 100]) if n <= pairs / 10]
        scale = max((ranked[:n] - ranked[n]).mean() * (1 + 1 / np.sqrt(n)) for n in depths)
        log_rates, scores = np.log(above / pairs), ranked[above].astype(float)
        last = scores[-1] + scale * (log_rates[-1] - _LOWEST_LOG_RATE)
        return cls([*log_rates.tolist(), _LOWEST_LOG_RATE], [*scores.tolist(), float(last)])

    @property
    def lowest_measured_rate(self) -> float:
        """Rates below this rest on the fitted model."""
        return float(np.exp(self.log_rates[-2]))

    def score_at(self, rate: float) -> float:
        """The score that this share of pairs reach."""
        return float(np.interp(np.log(rate), self.log_rates[::-1], self.scores[::-1]))

    def rate_at(self, score: float) -> float:
        """The share of pairs that reach this score."""
        return float(np.exp(np.interp(score, self.scores, self.log_rates)))
