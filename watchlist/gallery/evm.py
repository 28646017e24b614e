"""The Extreme Value Machine: Ψ = exp(−(d/λ)^κ) for cosine distance d to a template.

Everything is computed and compared as the *score* −κ·ln(d/λ), which rises with Ψ. Ψ itself is
only shown, because it rounds to 1 for most true matches.
"""

import math
from collections.abc import Iterator

import numpy as np

from watchlist.arrays import Floats, Ints
from watchlist.gallery.weibull import fit_weibull

# The paper's choices.
ALPHA = 0.7
TAU = 500
_MIN_DISTANCE = 1e-6
_ROWS_AT_ONCE = 256


def margins(
    templates: Floats,
    negatives: Floats,
    alpha: float = ALPHA,
    tau: int = TAU,
    labels: tuple[Ints, Ints] | None = None,
) -> Iterator[Floats]:
    """The τ smallest α·d from each unit template to the negatives, some rows at a time.

    `labels` names the person of each template and negative: nobody is their own negative.
    """
    own = np.unique(labels[1][np.isin(labels[1], labels[0])], return_counts=True) if labels else ()
    tau = min(tau, len(negatives) - (int(own[1].max(initial=0)) if own else 0))
    for start in range(0, len(templates), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        distances = 1 - templates[rows] @ negatives.T
        if labels:
            distances[labels[0][rows, None] == labels[1]] = np.inf
        distances.partition(tau - 1, axis=1)
        yield alpha * np.maximum(distances[:, :tau], _MIN_DISTANCE)


def fit(
    templates: Floats,
    negatives: Floats,
    alpha: float = ALPHA,
    tau: int = TAU,
    labels: tuple[Ints, Ints] | None = None,
) -> tuple[Floats, Floats]:
    """κ and λ for each unit template."""
    fits = [fit_weibull(rows) for rows in margins(templates, negatives, alpha, tau, labels)]
    kappa, lambda_ = np.hstack([np.empty((2, 0), templates.dtype), *fits])
    return kappa, lambda_


def score(cosine: Floats, kappa: Floats | float, lambda_: Floats) -> Floats:
    """The score for each cosine similarity; templates lie along the last axis."""
    scores: Floats = -kappa * np.log(np.maximum(1 - cosine, _MIN_DISTANCE) / lambda_)
    return scores


def psi(score: float) -> float:
    """Ψ, the probability of inclusion, for a score."""
    return math.exp(-math.exp(min(-score, 700)))
