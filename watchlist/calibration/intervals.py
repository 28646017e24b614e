"""Intervals for counts of alarms."""

from scipy.special import gammaincinv

from watchlist.arrays import Floats


def count_interval(by_person: Floats, events: float) -> tuple[float, float]:
    """A 95% interval for a count whose events cluster by person.

    `by_person` counts each event for everyone it involves. Their spread gives the number of
    independent events that the count is worth, and that gets the exact Poisson interval.
    """
    counted_twice = by_person.sum() - events
    variance = max(by_person.var() * len(by_person) - counted_twice, events, 1)
    weight = variance / max(events, 1)
    low = gammaincinv(events / weight, 0.025) if events else 0.0
    return float(low * weight), float(gammaincinv(events / weight + 1, 0.975) * weight)
