"""Where embeddings are compared, and how densely real people lie there."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from watchlist.arrays import Floats, unit
from watchlist.gallery import evm

# A centre weighs e times less for each step this much further off in cosine. Smaller follows the
# chance of where the nearest one fell; larger reaches beyond a small group, such as babies.
_NEIGHBOURHOOD = 0.05
# How far a dense neighbourhood shrinks λ. Less leaves the densest groups with the most false
# alarms; more takes them far below the target, and so misses more of their listed people.
_ROOM_POWER = 0.48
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
    kappa: float
    lambda_: float
    nuisance: Floats
    """Orthonormal directions that are removed. Only a profile from format 1 has any."""

    @cached_property
    def id(self) -> str:
        """What a stored λ names as its origin."""
        parts = (self.mean, self.centres, self.nuisance, np.array([self.kappa, self.lambda_]))
        return hashlib.sha256(b"".join(part.tobytes() for part in parts)).hexdigest()[:16]

    def project(self, embeddings: Floats) -> Floats:
        """Embeddings or templates as they are compared: unit vectors."""
        centred = unit(embeddings) - self.mean
        if len(self.nuisance):
            centred -= centred @ self.nuisance.T @ self.nuisance
        return unit(centred)

    def room(self, projected: Floats) -> Floats:
        """For each row, about 0.7 to 0.9: less where more people resemble it."""
        room = np.ones(len(projected), np.float32)
        if not len(self.centres):
            return room
        for start in range(0, len(projected), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            cosines = projected[rows] @ self.centres.T
            weights = np.exp(cosines / _NEIGHBOURHOOD)
            room[rows] = (1 - np.vecdot(weights, cosines) / weights.sum(axis=1)) ** _ROOM_POWER
        return room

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
