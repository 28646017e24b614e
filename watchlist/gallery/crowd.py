"""What everyone on one camera has in common, so that it is not taken for a likeness.

A listed photo that was cut from a camera's own video shares its light, angle and noise with every
stranger who passes that camera, and so scores higher against all of them than calibration expects.
"""

import numpy as np

from watchlist.arrays import Floats, Ints

_FEWEST = 3
_MEMORY = 500
_MOST = 0.12


class Crowd:
    """One running mean of the strangers who have passed. It lives in memory only."""

    def __init__(self) -> None:
        self._count = 0
        self._mean: Floats | float = 0.0

    def add(self, vector: Floats) -> None:
        """Count a stranger's passage. Older ones fade, as the light changes over a day."""
        self._count = min(self._count + 1, _MEMORY)
        self._mean += (vector - self._mean) / self._count

    def excess(self, templates: Floats) -> Floats:
        """How much of each template's cosine it would get from anyone here."""
        return excess(np.sum(templates * self._mean, axis=1), self._count)


def excess(mean_cosines: Floats, strangers: int | Ints) -> Floats:
    """What to take off a cosine, given the template's mean cosine with this many strangers.

    It is never negative, so the calibrated rate stays an upper bound. It is capped, so a camera
    that sees the same few people cannot hide them.
    """
    return np.where(strangers >= _FEWEST, np.clip(mean_cosines, 0, _MOST), 0)
