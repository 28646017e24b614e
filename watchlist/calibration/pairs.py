"""Scores between probes and people, under the daemon's rule."""

import numpy as np

from watchlist.arrays import Bools, Floats
from watchlist.calibration.probes import Probes
from watchlist.gallery import evm
from watchlist.gallery.profile import Space

SAME_PERSON_COSINE = 0.58
"""Templates this alike are one person under two names, or twins."""

_LOOKS_AT_ONCE = 2048


def best_scores(
    space: Space, probes: Probes, templates: Floats, allowance: float, less: Floats | None = None
) -> Floats:
    """Probes x templates: the highest score over each probe's looks, or −inf if it has none.

    Small looks gain the `allowance`, so that one threshold serves. `less` is taken off cosines.
    """
    placed, (kappa, lambda_) = space.place(templates), space.weibulls(templates)
    # Raising a score by a fixed amount scales its distance.
    nearer = np.exp(-allowance / kappa)
    best = np.full((len(probes), len(templates)), -np.inf, np.float32)
    for start in range(0, len(probes.owner), _LOOKS_AT_ONCE):
        looks = slice(start, start + _LOOKS_AT_ONCE)
        owners, firsts = np.unique(probes.owner[looks], return_index=True)
        cosines, small = space.project(probes.vectors[looks]) @ placed.T, probes.small[looks]
        if less is not None:
            cosines -= less[probes.owner[looks]]
        cosines[small] = 1 - (1 - cosines[small]) * nearer
        for owner, rows in zip(owners, np.split(cosines, firsts[1:]), strict=True):
            np.maximum(best[owner], rows.max(axis=0), out=best[owner])
    return evm.score(best, kappa, lambda_)


def different_people(space: Space, templates: Floats) -> Bools:
    """People x people: whether the two count as strangers to each other."""
    projected = space.project(templates)
    seen = templates.any(axis=1)
    return np.asarray((projected @ projected.T < SAME_PERSON_COSINE) & np.outer(seen, seen))
