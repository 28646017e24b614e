"""One alarm for each person and passage, however often their track breaks."""

import math
from dataclasses import dataclass, field

from watchlist.arrays import Floats
from watchlist.gallery.crowd import Crowd
from watchlist.gallery.matcher import Candidates, Match
from watchlist.vision.evidence import Person
from watchlist.vision.observe import Look, Sight


@dataclass
class _Known:
    vector: Floats
    seen_s: float
    alarm: Match | None = None
    entries: set[str] = field(default_factory=set)
    """Everyone on the list whom they have matched."""


class Encounters:
    """One camera's memory of who is in view.

    A passage ends `gap_s` after the person was last seen, and a track after `lost_after_s`.
    """

    def __init__(self, gap_s: float, lost_after_s: float) -> None:
        self._gap_s, self._lost_after_s = max(gap_s, lost_after_s), lost_after_s
        self._people: dict[Person, _Known] = {}
        self._last_seen_s: dict[str, float] = {}
        self._crowd = Crowd()

    def newcomers(self, sight: Sight) -> int:
        """How many people the sight looks at for the first time."""
        return sum(look.person not in self._people for look in sight.looks)

    def update(
        self, offset_s: float, sight: Sight, candidates: list[Candidates]
    ) -> list[tuple[Look, Match]]:
        """Take each look's candidates, and return the looks that raise an alarm."""
        alarms = []
        for look, found in zip(sight.looks, candidates, strict=True):
            known = self._people.setdefault(look.person, _Known(look.vector, look.view.offset_s))
            known.vector, match = look.vector, found.best(self._crowd, look.small)
            if not (match and match.passes):
                continue
            if match.alarming:
                away_s = look.view.offset_s - self._last_seen_s.get(match.entry, -math.inf)
                if away_s > self._gap_s and match.entry not in known.entries:
                    alarms.append((look, match))
                self._last_seen_s[match.entry] = look.view.offset_s
            known.alarm = match if match.alarming else None
            known.entries.add(match.entry)
        self._last_seen_s |= {match.entry: offset_s for match in self.named(sight).values()}
        self._forget(offset_s, sight)
        return alarms

    def named(self, sight: Sight) -> dict[int, Match]:
        """The faces, by index, that belong to someone who raised an alarm."""
        known = ((face, self._people.get(p)) for face, p in enumerate(sight.people) if p)
        return {face: state.alarm for face, state in known if state and state.alarm}

    def _forget(self, offset_s: float, sight: Sight) -> None:
        for person, known in list(self._people.items()):
            if person in sight.people:
                known.seen_s = offset_s
            elif offset_s - known.seen_s > self._lost_after_s:
                del self._people[person]
                if not known.entries:
                    self._crowd.add(known.vector)
        recent = self._last_seen_s.items()
        self._last_seen_s = {e: s for e, s in recent if offset_s - s <= 2 * self._gap_s}
