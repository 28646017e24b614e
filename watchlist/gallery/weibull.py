"""The two-parameter Weibull maximum likelihood fit, for many samples at once."""

import numpy as np

from watchlist.arrays import Floats

_MAX_STEPS = 60
_MAX_SHAPE = 1e6
# π/√6. The spread of ln x is this over κ, which gives a first guess.
_LOG_SPREAD = 1.2825


def fit_weibull(samples: Floats) -> tuple[Floats, Floats]:
    """Return shape κ and scale λ for each row of positive values, in the rows' precision.

    Newton's method solves Σ x^κ·ln x / Σ x^κ − 1/κ = mean(ln x). A row of equal values has no
    finite answer, and gets κ = 10⁶.
    """
    logs = np.log(samples)
    top = logs.max(axis=1)
    logs -= top[:, None]  # Every x^κ is now at most 1, whatever κ is.
    mean, squares = logs.mean(axis=1), logs * logs
    shape = _LOG_SPREAD / np.maximum(logs.std(axis=1), _LOG_SPREAD / _MAX_SHAPE)
    tolerance = np.sqrt(np.finfo(logs.dtype).eps)
    for _ in range(_MAX_STEPS):
        powers = np.exp(shape[:, None] * logs)
        total = powers.sum(axis=1)
        first, second = np.vecdot(powers, logs) / total, np.vecdot(powers, squares) / total
        step = (first - 1 / shape - mean) / (second - first**2 + 1 / shape**2)
        previous, shape = shape, np.clip(shape - step, shape / 2, _MAX_SHAPE)
        if np.all(np.abs(shape - previous) <= tolerance * shape):
            break
    return shape, np.exp(top + np.log(np.exp(shape[:, None] * logs).mean(axis=1)) / shape)
