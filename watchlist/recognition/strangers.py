"""Feeds a camera's crowd with those who leave without having matched anyone."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from watchlist.arrays import Floats
from watchlist.gallery.crowd import Crowd
from watchlist.gallery.matcher import Matcher
from watchlist.recognition.fusion import Person
from watchlist.recognition.observe import Observation
from watchlist.recognition.passages import Sighting

# Longer than a track survives unseen, and shorter than an empty scene goes on being analysed.
_GONE_AFTER_S = 1.0
# Bounds the memory for someone who stays in view. By then their probes hardly differ.
_MOST_PROBES = 30


@dataclass
class _Visit:
    seen_s: float
    matched: bool = False
    probes: deque[tuple[Floats, bool]] = field(default_factory=lambda: deque(maxlen=_MOST_PROBES))


class Strangers:
    """Holds someone's probes only while they are in view."""

    def __init__(self) -> None:
        self.crowd = Crowd()
        self._visits: dict[Person, _Visit] = {}

    def update(
        self,
        matcher: Matcher,
        lists: tuple[str, ...],
        observation: Observation,
        people: Sequence[Person | None],
        sightings: Sequence[Sighting],
    ) -> None:
        """Take one frame of a camera that watches for these lists."""
        now_s = observation.offset_s
        for sighting in sightings:
            visit = self._visits.setdefault(sighting.probe.person, _Visit(now_s))
            visit.probes.append((sighting.probe.vector, sighting.probe.small))
            visit.matched |= bool(sighting.match and sighting.match.passes)
        for person, visit in list(self._visits.items()):
            if person in people:
                visit.seen_s = now_s
            elif observation.ended or now_s - visit.seen_s > _GONE_AFTER_S:
                del self._visits[person]
                if not visit.matched:
                    embeddings, small = map(np.array, zip(*visit.probes, strict=True))
                    matcher.add_stranger(self.crowd, embeddings, small, lists)
