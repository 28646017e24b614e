"""How one camera's own passers-by score, so that what they share is not taken for a likeness.

A listed photo that was cut from a camera's video shares its light and angle with every stranger
there. Real passages also vary more than simulated ones, which gives a stranger more chances.
"""

import numpy as np

from watchlist.arrays import Floats
from watchlist.gallery.caution import Caution
from watchlist.gallery.profile import CROWDING_WEIGHT, Profile
from watchlist.gallery.space import Space

# The mean of this many strangers is trusted by half. Fewer lets chance hide listed people.
_HALF_TRUSTED = 6
# Strangers fade after about this many more, as the light changes over a day.
_MEMORY = 500
# The lift is at most what takes a pair's rate from the first of these to the second. A camera that
# sees the same few people then cannot hide them.
_CAP_RATES = np.array([1e-2, 1e-4])


class Crowd:
    """Running means over the strangers who have passed. They live in memory only."""

    def __init__(self) -> None:
        self.caution = Caution()
        self._space_id, self._count = "", 0
        self._mean: Floats | float = 0.0
        self._room = self._spread = 0.0

    def add(self, space: Space, probes: Floats) -> None:
        """Count a passage, from its probes."""
        if space.id != self._space_id:
            self._space_id, self._count, self._mean = space.id, 0, 0.0
        projected = space.project(probes)
        self._count = min(self._count + 1, _MEMORY)
        last = projected[-1]
        # Along any direction, a passage's best probe beats its last by about as much as it does
        # along the axes.
        spread = float((projected.max(axis=0) - last).mean())
        self._mean += (last - self._mean) / self._count
        self._room += (float(space.room(projected).mean()) - self._room) / self._count
        self._spread += (spread - self._spread) / self._count

    def lift(self, profile: Profile, templates: Floats, lambdas: Floats) -> Floats:
        """What to take off each score, where a typical stranger here outscores the worst group's.

        It is never negative, so the calibrated rate stays an upper bound.
        """
        if profile.space.id != self._space_id:
            return np.zeros(len(templates))
        cosines = np.sum(templates * self._mean, axis=1) + self._spread
        typical = profile.space.score(cosines, self._room, lambdas)
        excess = typical - profile.score_at("passages", 0.5)
        trust = self._count / (self._count + _HALF_TRUSTED)
        cap = np.ptp(profile.score_at("passages", _CAP_RATES))
        return np.asarray(np.clip(CROWDING_WEIGHT * trust * excess, 0, cap))
