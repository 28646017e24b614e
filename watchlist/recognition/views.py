"""Which views of a track get embedded. It depends on neither the embedder nor the list.

Every probe is a chance of a false alarm, and a walker's first, smallest views are the least use.
So a small face's views wait, and only the best few are embedded, for a single probe.
"""

import math
from dataclasses import dataclass

from watchlist.arrays import Floats
from watchlist.compute.backend import Image

RULE = 1
"""Raise this when a change to views or fusion lifts strangers' scores. It refuses old profiles."""

SMALL_PX = 40
"""A narrower face is seldom recognised from one view, so its views wait for each other."""

# More views of a small face find no more people, and each costs an embedding.
_SMALL_VIEWS = 4
# Longer gathers better views of a small face, and delays its alarm.
_SMALL_WAIT_S = 2.0
# A small face counts as glimpsed for one such wait, and the two frames that may end it.
_GLIMPSE_S = 2.25
# Views that are closer in time are nearly the same picture.
_SOONEST_S = 0.1
# A face is embedded again after a third of its time in view, within these limits. Sooner notices
# more quickly that the track has jumped to someone else, and costs more.
_REFRESH_SHARE, _REFRESH_LIMITS_S = 1 / 3, (0.3, 1.0)
# A view that beats the best so far by this factor waits only for the shorter limit. Without any
# wait, a fifth more views are embedded, and no more people are found.
_BETTER = 1.2
# Timestamps are rounded, so a wait may end this much early.
_SLACK_S, _SOONEST_SLACK_S = 0.01, 0.005


@dataclass(frozen=True)
class View:
    """A face in one frame. `xyxy` is in the frame; `image` may be only a patch around it."""

    offset_s: float
    xyxy: Floats
    quality: float
    """From its size and turn, 0 to 1."""
    image: Image
    points_xy: Floats

    @property
    def width(self) -> float:
        """The face's size."""
        return float(self.xyxy[2] - self.xyxy[0])


class ViewChooser:
    """Decides for one track from geometry alone, so that it never waits for an embedding."""

    def __init__(self) -> None:
        self.embedded_s = self._noticed_s = -math.inf
        self._first_s = self._waiting_since_s = math.inf
        self._best = 0.0
        self._waiting: list[View] = []

    def wants(self, offset_s: float, quality: float, small: bool, shaky: bool) -> bool:
        """Whether a view is worth having: it is better, or who this is needs checking."""
        if offset_s - self._noticed_s < _SOONEST_S - _SOONEST_SLACK_S:
            return False
        shortest_s, longest_s = (limit - _SLACK_S for limit in _REFRESH_LIMITS_S)
        refresh_s = min(max((offset_s - self._first_s) * _REFRESH_SHARE, shortest_s), longest_s)
        wait_s = shortest_s if quality > _BETTER * self._best else refresh_s
        return small or shaky or offset_s - self.embedded_s >= wait_s

    def offer(self, view: View, small: bool, shaky: bool) -> list[View]:
        """Take a wanted view, and return those to embed now, oldest first."""
        self._noticed_s, self._first_s = view.offset_s, min(self._first_s, view.offset_s)
        # If the track may have jumped, what is waiting may be all there is of someone else.
        due = self.release() if shaky else []
        if small:
            self._waiting_since_s = min(self._waiting_since_s, view.offset_s)
            self._waiting = sorted([*self._waiting, view], key=lambda v: v.quality)[-_SMALL_VIEWS:]
            if view.offset_s - self._waiting_since_s >= _SMALL_WAIT_S - _SLACK_S:
                due += self.release()
        else:
            self._waiting = [view]
            due += self.release()
        return due

    def glimpsed(self, view: View) -> bool:
        """Whether a view is small and early. Strangers score lower then, until views add up."""
        return view.width < SMALL_PX and view.offset_s - self._first_s <= _GLIMPSE_S

    def release(self) -> list[View]:
        """The waiting views, which are now to be embedded."""
        views = sorted(self._waiting, key=lambda view: view.offset_s)
        self._waiting, self._waiting_since_s = [], math.inf
        for view in views:
            self.embedded_s, self._best = view.offset_s, max(self._best, view.quality)
        return views
