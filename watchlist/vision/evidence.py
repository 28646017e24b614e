"""Which views of a track get embedded, and how they add up. None of it depends on the list.

Every look at the list is a chance of a false alarm, and a walker's first, smallest views are the
least use. So a small face's views wait, and only the best few are embedded, for a single look.
"""

import math
from dataclasses import dataclass

import numpy as np

from watchlist.arrays import Floats, unit
from watchlist.compute.backend import Image
from watchlist.vision.quality import weight

RULE = 1
"""Raise this when views are chosen or fused differently: profiles are then refused."""

SMALL_PX = 40
_SMALL_VIEWS = 4
_SMALL_WAIT_S = 1.99
_GLIMPSE_S = 2.25
_SOONEST_S = 0.095
_REFRESH_S = (0.29, 0.99)
_BETTER = 1.2
SAME_PERSON_COSINE = 0.36
_PEOPLE_REMEMBERED = 3


@dataclass(frozen=True)
class View:
    """A face in one frame. `xyxy` is in the frame; `image` may be only a patch around it."""

    offset_s: float
    xyxy: Floats
    promise: float
    image: Image
    points_xy: Floats

    @property
    def width(self) -> float:
        """The face's size."""
        return float(self.xyxy[2] - self.xyxy[0])


@dataclass(eq=False)
class Person:
    """The weighted sum of one person's views. Views that match nobody count like any other."""

    total: Floats
    small: bool = True
    """Whether every view of them so far was a glimpse of a small face."""

    @property
    def vector(self) -> Floats:
        """Everything seen of them so far, fused."""
        return unit(self.total).astype(np.float32)


class Schedule:
    """Decides from geometry alone, so that it never has to wait for an embedding."""

    def __init__(self) -> None:
        self.embedded_s = self._noticed_s = -math.inf
        self._first_s = self._waiting_since_s = math.inf
        self._best = 0.0
        self._waiting: list[View] = []

    def wants(self, offset_s: float, promise: float, small: bool, shaky: bool) -> bool:
        """Whether a view is worth having: it is better, or who this is needs checking."""
        if offset_s - self._noticed_s < _SOONEST_S:
            return False
        refresh = min(max((offset_s - self._first_s) / 3, _REFRESH_S[0]), _REFRESH_S[1])
        better = promise > _BETTER * self._best
        return small or shaky or better or offset_s - self.embedded_s >= refresh

    def offer(self, view: View, small: bool, shaky: bool) -> list[View]:
        """Take a wanted view, and return those to embed now, oldest first."""
        self._noticed_s, self._first_s = view.offset_s, min(self._first_s, view.offset_s)
        # If the track may have jumped, what is waiting may be all there is of someone else.
        due = self.release() if shaky else []
        if small:
            self._waiting_since_s = min(self._waiting_since_s, view.offset_s)
            self._waiting = sorted([*self._waiting, view], key=lambda v: v.promise)[-_SMALL_VIEWS:]
            if view.offset_s - self._waiting_since_s >= _SMALL_WAIT_S:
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
            self.embedded_s, self._best = view.offset_s, max(self._best, view.promise)
        return views


class Evidence:
    """Someone who crosses may take over a track, or hide its face for a moment.

    A view unlike those before it is therefore summed apart from them, as another person.
    """

    def __init__(self) -> None:
        self._people: list[Person] = []

    @property
    def current(self) -> Person | None:
        """Who the last embedded view showed."""
        return self._people[0] if self._people else None

    def add(self, embedding: Floats, promise: float, small: bool = False) -> Person:
        """Add a view to the person whom it shows."""
        view = unit(embedding).astype(np.float64)
        likeness = [float(view @ person.vector) for person in self._people]
        known = max(likeness, default=0) >= SAME_PERSON_COSINE
        person = (
            self._people.pop(int(np.argmax(likeness))) if known else Person(np.zeros_like(view))
        )
        person.total += view * weight(promise, embedding)
        person.small &= small
        self._people = [person, *self._people[: _PEOPLE_REMEMBERED - 1]]
        return person
