"""Where embeddings are compared, and how densely real people lie there."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from watchlist.arrays import Floats, unit
from watchlist.gallery import evm

# Bounds the memory for a long list's cosines with the centres.
_ROWS_AT_ONCE = 512


@dataclass(frozen=True)
class Space:
    """The EVM's negatives, as aggregates of a crowd.

    Strangers come nearer to a face where people are dense. A pair's λ is therefore `lambda_` times
    the room around the template, times the room around the probe. κ is shared, because a template's
    own is mostly noise.
    """

    mean: Floats
    """What all faces share, sharp or degraded. It is taken off."""
    centres: Floats
    """k x d: the unit directions of clusters of 20 or more people."""
    weights: Floats
    """How much room a likeness to each centre takes away. None is negative."""
    kappa: float
    lambda_: float
    nuisance: Floats
    """Orthogonal directions that many people share. Each is shrunk by its squared length."""

    @cached_property
    def id(self) -> str:
        """What a stored λ names as its origin."""
        weibull = np.array([self.kappa, self.lambda_])
        parts = (self.mean, self.centres, self.weights, self.nuisance, weibull)
        return hashlib.sha256(b"".join(part.tobytes() for part in parts)).hexdigest()[:16]

    def project(self, embeddings: Floats) -> Floats:
        """Embeddings or templates as they are compared: unit vectors."""
        centred = unit(embeddings) - self.mean
        return unit(centred - centred @ self.nuisance.T @ self.nuisance)

    def likeness(self, projected: Floats) -> Floats:
        """Rows x centres: how far each face leans toward each."""
        return np.square(np.maximum(projected @ self.centres.T, 0))

    def room(self, projected: Floats) -> Floats:
        """For each row, 1 at most: less where more people resemble it."""
        parts = np.split(projected, range(_ROWS_AT_ONCE, len(projected), _ROWS_AT_ONCE))
        taken: Floats = np.concatenate([self.likeness(part) @ self.weights for part in parts])
        return np.exp(-taken)

    def lambdas(self, projected: Floats) -> Floats:
        """Each projected template's λ, before a probe's room."""
        return self.lambda_ * self.room(projected)

    def score(self, cosines: Floats, probe_room: Floats | float, lambdas: Floats) -> Floats:
        """The scores for cosines of probes with templates, which lie along the last axis."""
        scores = evm.score(cosines, self.kappa, lambdas)
        scores += self.kappa * np.log(np.asarray(probe_room, scores.dtype))[..., None]
        return scores

    def scores(self, probes: Floats, templates: Floats) -> Floats:
        """Probes x templates, both as the encoder gave them."""
        probes, templates = self.project(probes), self.project(templates)
        return self.score(probes @ templates.T, self.room(probes), self.lambdas(templates))
