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


class Fusion:
    """One camera's sums. They go when their track does.

    Someone who crosses may take over a track, or hide its face for a moment. A view unlike those
    before it is therefore summed apart from them, as another person.
    """

    def __init__(self) -> None:
        self._people = WeakKeyDictionary[Hashable, list[Person]]()

    def person(self, track: Hashable) -> Person | None:
        """Whom the track's last embedded view showed."""
        return self._people[track][0] if track in self._people else None

    def add(self, views: Iterable[EmbeddedView], traits: Traits) -> list[Probe]:
        """Take the views that one frame made due, and return a probe for each person in them."""
        seen: dict[Person, list[View]] = defaultdict(list)
        for embedded in views:
            seen[self._add(embedded, traits)].append(embedded.view)
        return [
            Probe(person, person.vector, person.small, max(own, key=lambda view: view.quality))
            for person, own in seen.items()
        ]

    def _add(self, embedded: EmbeddedView, traits: Traits) -> Person:
        people = self._people.get(embedded.track, [])
        direction = unit(embedded.embedding).astype(np.float64)
        likeness = [float(direction @ person.vector) for person in people]
        if people and max(likeness) >= traits.same_track:
            person = people.pop(int(np.argmax(likeness)))
        else:
            person = Person(np.zeros_like(direction))
        length = float(np.linalg.norm(embedded.embedding))
        weight = embedded.view.quality**_QUALITY_POWER * length**traits.norm_power
        person.total += weight * direction
        person.small &= embedded.glimpsed
        self._people[embedded.track] = [person, *people[: _PEOPLE_REMEMBERED - 1]]
        return person
