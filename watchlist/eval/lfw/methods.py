"""The paper's ways of scoring probes against a gallery, and its future work."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg import eigh

from watchlist.arrays import Floats, Ints, unit
from watchlist.gallery import evm
from watchlist.gallery.space import Space
from watchlist.gallery.weibull import fit_weibull

# The paper's choice for the PCA that goes before LDA.
_VARIANCE_KEPT = 0.99
# Keeps the scatter within classes invertible when there are few photos; too small to turn an axis.
_RIDGE = 1e-6


@dataclass(frozen=True)
class Problem:
    """Unit vectors. Every method returns probes x templates, where higher is more alike."""

    probes: Floats
    templates: Floats
    template_people: Ints
    training: Floats
    training_people: Ints
    training_classes: Ints
    """The classes that LDA separates."""

    @property
    def labels(self) -> tuple[Ints, Ints]:
        """Who each template and each training image is."""
        return self.template_people, self.training_people

    def in_lda_space(self) -> Self:
        """After PCA, then LDA, both fitted to the training set."""
        mean = self.training.mean(axis=0)
        _, spread, axes = np.linalg.svd(self.training - mean, full_matrices=False)
        variance = np.cumsum(spread**2)
        axes = axes[: np.searchsorted(variance, _VARIANCE_KEPT * variance[-1]) + 1]
        points = ((self.training - mean) @ axes.T).astype(float)
        _, classes, sizes = np.unique(
            self.training_classes, return_inverse=True, return_counts=True
        )
        centres = np.zeros((len(sizes), len(axes)))
        np.add.at(centres, classes, points / sizes[classes, None])
        between, within = centres[classes], points - centres[classes]
        ridge = _RIDGE * np.sum(points**2) / len(axes) * np.eye(len(axes))
        directions = eigh(between.T @ between, within.T @ within + ridge)[1][:, ::-1]
        matrix = (axes.T @ directions[:, : len(sizes) - 1]).astype(np.float32)
        probes, templates, training = (
            unit((vectors - mean) @ matrix)
            for vectors in (self.probes, self.templates, self.training)
        )
        return replace(self, probes=probes, templates=templates, training=training)


Method = Callable[[Problem], Floats]


def cosine(problem: Problem) -> Floats:
    """Cosine similarity."""
    return problem.probes @ problem.templates.T


def lda(problem: Problem) -> Floats:
    """Cosine similarity in LDA's space."""
    return cosine(problem.in_lda_space())


def extreme_value(problem: Problem, alpha: float = evm.ALPHA, tau: int = evm.TAU) -> Floats:
    """The EVM, with the training images of other people as negatives."""
    weibulls = evm.fit(problem.templates, problem.training, alpha, tau, problem.labels)
    return evm.score(cosine(problem), *weibulls)


def fit_as_libmr(margins: Floats) -> tuple[Floats, Floats, Floats]:
    """libMR's `fit_low`: with t the largest margin, κ and λ for t + 1 − margin, and t + 1."""
    mirror = margins.max(axis=1) + 1
    return *fit_weibull(mirror[:, None] - margins), mirror


def libmr(problem: Problem) -> Floats:
    """The EVM in libMR's form, Ψ = 1 − exp(−((t + 1 − d)/λ)^κ), as the logarithm of the power."""
    margins = evm.margins(problem.templates, problem.training, labels=problem.labels)
    kappa, lambda_, mirror = np.hstack([fit_as_libmr(rows.astype(float)) for rows in margins])
    scores: Floats = kappa * np.log(np.maximum(mirror - (1 - cosine(problem)), 1e-30) / lambda_)
    return scores


def z_norm(problem: Problem) -> Floats:
    """Cosine, standardised for each template over the training images of other people."""
    impostors = problem.training @ problem.templates.T
    others = problem.training_people[:, None] != problem.template_people
    mean, spread = impostors.mean(axis=0, where=others), impostors.std(axis=0, where=others)
    scores: Floats = (cosine(problem) - mean) / np.maximum(spread, 1e-9)
    return scores


def daemon(problem: Problem, space: Space) -> Floats:
    """The daemon's scores, which take their negatives from a profile. Crowding is left out."""
    return space.scores(problem.probes, problem.templates)
