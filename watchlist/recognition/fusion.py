"""Adds a track's views up into probes."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from watchlist.arrays import Floats, unit
from watchlist.gallery.traits import Traits
from watchlist.recognition.observe import EmbeddedView
from watchlist.recognition.views import View

# Enough for a track's own person, and two who cross in front of them.
_PEOPLE_REMEMBERED = 3
# A view weighs its quality to this power. Higher trusts the best view alone.
_QUALITY_POWER = 2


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


@dataclass(frozen=True)
class Probe:
    """A moment at which someone is compared with the list, and the best view that led to it."""

    person: Person
    vector: Floats
    small: bool
    view: View


class TrackSums:
    """One track's sums. Someone who crosses may take it over, or hide its face for a moment.

    A view unlike those before it is therefore summed apart from them, as another person.
    """

    def __init__(self) -> None:
        self.people: list[Person] = []
        """The one whom the last view showed comes first."""

    def add(self, embedding: Floats, quality: float, glimpsed: bool, traits: Traits) -> Person:
        """Add a view to the person whom it shows."""
        length = float(np.linalg.norm(embedding))
        direction = embedding.astype(np.float64) / length
        likeness = [float(direction @ person.vector) for person in self.people]
        if likeness and max(likeness) >= traits.same_track:
            person = self.people.pop(int(np.argmax(likeness)))
        else:
            person = Person(np.zeros_like(direction))
        person.total += quality**_QUALITY_POWER * length**traits.norm_power * direction
        person.small &= glimpsed
        self.people = [person, *self.people[: _PEOPLE_REMEMBERED - 1]]
        return person


class Fusion:
    """One camera's sums. A track's go when the track does."""

    def __init__(self) -> None:
        self._sums = WeakKeyDictionary[Hashable, TrackSums]()

    def person(self, track: Hashable) -> Person | None:
        """Whom the track's last embedded view showed."""
        return self._sums[track].people[0] if track in self._sums else None

    def add(self, views: Iterable[EmbeddedView], traits: Traits) -> list[Probe]:
        """Take the views that one frame made due, and return a probe for each person in them."""
        seen: dict[Person, list[View]] = defaultdict(list)
        for each in views:
            sums = self._sums.setdefault(each.track, TrackSums())
            person = sums.add(each.embedding, each.view.quality, each.glimpsed, traits)
            seen[person].append(each.view)
        return [
            Probe(person, person.vector, person.small, max(own, key=lambda view: view.quality))
            for person, own in seen.items()
        ]
