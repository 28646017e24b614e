"""The false alarm rate that a site has really had, from its reviewers' verdicts."""

from dataclasses import dataclass
from typing import Any, Literal

from scipy.special import betaincinv

_CONFIDENCE = 0.95


def interval(events: int, trials: int) -> tuple[float, float]:
    """The exact binomial 95% interval of a share (Clopper and Pearson, 1934)."""
    tail = (1 - _CONFIDENCE) / 2
    low = betaincinv(events, trials - events + 1, tail) if events else 0
    high = betaincinv(events + 1, trials - events, 1 - tail) if events < trials else 1
    return float(low), float(high)


@dataclass(frozen=True)
class SiteRate:
    """Each share is None if no passage was counted."""

    passages: int
    confirmed: int
    rejected: int
    undecided: int
    """Alarms that are pending, or were closed as undecidable."""
    target: float | None
    """The mean over the passages, if the target was changed or differs between daemons."""

    @property
    def strangers(self) -> int:
        """Passages that are not known to be a listed person's."""
        if not self.passages:
            return 0
        return max(self.passages - self.confirmed, self.rejected + self.undecided)

    @property
    def rate(self) -> float | None:
        """Rejected alarms for each stranger. Undecided alarms are not counted as false."""
        return self.rejected / self.strangers if self.strangers else None

    @property
    def low(self) -> float | None:
        """The lower end of the rate's interval."""
        return interval(self.rejected, self.strangers)[0] if self.strangers else None

    @property
    def high(self) -> float | None:
        """The upper end of the rate's interval."""
        return interval(self.rejected, self.strangers)[1] if self.strangers else None

    @property
    def at_worst(self) -> float | None:
        """The rate if every undecided alarm were false."""
        return (self.rejected + self.undecided) / self.strangers if self.strangers else None

    @property
    def verdict(self) -> Literal["above", "within", "unsure", "unknown"]:
        """How the rate stands to the target, whichever way the undecided alarms go."""
        if self.low is None or self.target is None:
            return "unknown"
        if self.low > self.target:
            return "above"
        highest = interval(self.rejected + self.undecided, self.strangers)[1]
        return "within" if highest <= self.target else "unsure"

    def public(self) -> dict[str, Any]:
        """As the report's JSON has it."""
        derived = ("strangers", "rate", "low", "high", "at_worst", "verdict")
        return vars(self) | {name: getattr(self, name) for name in derived}
