"""Pictures of listed people that hang in a camera's view. Each alarms once, and hides nobody."""

from dataclasses import dataclass

import numpy as np

from watchlist.arrays import Floats

# The detector's box wanders by less than this many face widths on a face that does not move.
_STILL_WIDTHS = 0.15
# A face that was never this many widths from where it appeared has not moved. The margin is for
# the box of a poster that someone half covers.
_MOVED_WIDTHS = 0.5
# A face that appeared in one spot and has kept still for this long is a picture. Shorter would
# take more seated people for one.
_POSTER_AFTER_S = 10.0
# A poster that has not been seen for a week has been taken down. A night or a holiday is less.
_FORGOTTEN_AFTER_S = 7 * 86400


def shift(xyxy: Floats, other: Floats) -> float:
    """How far the edges of two boxes are apart, in widths of the first."""
    return float(np.abs(xyxy - other).max() / (xyxy[2] - xyxy[0]))


def has_moved(first_xyxy: Floats, xyxy: Floats) -> bool:
    """Whether a face is somewhere else than where it was."""
    return shift(first_xyxy, xyxy) > _MOVED_WIDTHS


@dataclass
class Place:
    """Where a face is, and from when until when it is known to have been just there."""

    xyxy: Floats
    since_s: float
    seen_s: float

    @property
    def still_s(self) -> float:
        """How long the face has not moved."""
        return self.seen_s - self.since_s

    def follow(self, xyxy: Floats, offset_s: float) -> None:
        """Take the face's latest box."""
        if shift(self.xyxy, xyxy) > _STILL_WIDTHS:
            self.xyxy, self.since_s = xyxy, offset_s
        self.seen_s = offset_s


class Posters:
    """One camera's posters. Of each it keeps the entry and the place, and no face."""

    def __init__(self) -> None:
        self._places: dict[str, list[Place]] = {}

    def note(self, entry: str, place: Place) -> bool:
        """Whether a face that has never moved has now shown itself to be a poster."""
        if place.still_s < _POSTER_AFTER_S:
            return False
        self._places.setdefault(entry, []).append(place)
        return True

    def is_known(self, entry: str, xyxy: Floats, offset_s: float) -> bool:
        """Whether a poster of this entry hangs there. If so, it counts as seen."""
        for place in self._places.get(entry, ()):
            if offset_s - place.seen_s < _FORGOTTEN_AFTER_S and not has_moved(place.xyxy, xyxy):
                place.seen_s = offset_s
                return True
        return False
