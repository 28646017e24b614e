"""Identification measures, as Günther, Cruz, Rudd and Boult (2017) define them.

Scores are probes x subjects. A probe whose face was not detected scores −inf throughout.
"""

import numpy as np

from watchlist.arrays import Bools, Floats, Ints

# Ten resamples lie beyond each end of a 95% interval. More steady the ends, and cost memory.
_RESAMPLES = 400


def ranks(scores: Floats, truth: Ints) -> Ints:
    """For each known probe, how many subjects score at least as high as its own."""
    counts: Ints = (scores >= scores[np.arange(len(truth)), truth, None]).sum(axis=1)
    return counts


def cmc(scores: Floats, truth: Ints) -> Floats:
    """The share of probes with rank 1, with rank 2 or better, and so on."""
    counts = np.bincount(ranks(scores, truth), minlength=scores.shape[1] + 1)
    return np.cumsum(counts[1:]) / len(truth)


def hits(scores: Floats, truth: Ints) -> Floats:
    """Each known probe's own score if its rank is 1, and −inf if not."""
    own = scores[np.arange(len(truth)), truth]
    return np.where(ranks(scores, truth) == 1, own, -np.inf)


def dir_at(hit_scores: Floats, unknown_best: Floats, far: float) -> float | None:
    """The detection and identification rate at a false alarm rate."""
    return curve(hit_scores, unknown_best, [far])[0]


def curve(positives: Floats, negatives: Floats, rates: list[float]) -> list[float | None]:
    """The share of positives that reach each rate's threshold: DIR against FAR, or a ROC."""
    ascending = np.sort(negatives)
    thresholds = (_threshold(ascending, rate) for rate in rates)
    return [None if t is None else float(np.mean(positives >= t)) for t in thresholds]


def roc(scores: Floats, truth: Ints, rates: list[float]) -> list[float | None]:
    """The true match rate at each false match rate, over every probe and subject."""
    own = truth[:, None] == np.arange(scores.shape[1])
    return curve(scores[own], scores[~own], rates)


def _threshold(ascending: Floats, rate: float) -> float | None:
    """The lowest of these scores that at most this share reach, if there is one."""
    # The small term keeps 0.29 x 100 from rounding down to 28.
    allowed = min(int(rate * len(ascending) + 1e-9), len(ascending) - 1)
    if allowed <= 0:
        return None
    above = np.searchsorted(ascending, ascending[-1 - allowed], "right")
    return float(ascending[above]) if above < len(ascending) else None


def resampled(people: Ints, seed: int) -> Floats:
    """Bootstrap weights, resamples x probes, that draw whole people."""
    _, person = np.unique(people, return_inverse=True)
    count = person.max() + 1
    draws = np.random.RandomState(seed).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    return np.asarray(draws[:, person], np.float32)


def share_interval(passed: Bools, weights: Floats) -> tuple[float, float]:
    """A 95% interval for the share of probes that passed, in all resamples or in each."""
    low, high = np.quantile((weights * passed).sum(axis=1) / weights.sum(axis=1), [0.025, 0.975])
    return float(low), float(high)


def dir_interval(
    hit_scores: Floats, weights: Floats, unknown_best: Floats, unknown_weights: Floats, far: float
) -> tuple[float, float]:
    """A 95% interval for DIR. The strangers are resampled too, since they set the threshold."""
    order = np.argsort(-unknown_best)
    reached = np.cumsum(unknown_weights[:, order], axis=1)
    last_allowed = np.maximum((reached <= far * reached[:, -1:]).sum(axis=1) - 1, 0)
    return share_interval(hit_scores >= unknown_best[order][last_allowed, None], weights)
