"""One alarm for each person and passage, however often their track breaks."""

from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from watchlist.gallery.matcher import Match
from watchlist.vision.observe import Look, Sight
from watchlist.vision.track import Track


@dataclass
class _Known:
    current: Match | None = None
    entries: set[str] = field(default_factory=set)


class Encounters:
    """One camera's memory of who is in view. A passage ends `gap_s` after they were last seen."""

    def __init__(self, gap_s: float) -> None:
        self._gap_s = gap_s
        self._tracks: WeakKeyDictionary[Track, _Known] = WeakKeyDictionary()
        self._last_seen_s: dict[str, float] = {}

    def newcomers(self, sight: Sight) -> int:
        """How many of the sight's tracks are being looked at for the first time."""
        return sum(sight.tracks[look.face] not in self._tracks for look in sight.looks)

    def update(
        self, offset_s: float, sight: Sight, matches: list[Match | None]
    ) -> list[tuple[Look, Match]]:
        """Take one match or None for each look, and return those that raise an alarm."""
        recent = {e: s for e, s in self._last_seen_s.items() if offset_s - s <= self._gap_s}
        alarms = []
        for look, match in zip(sight.looks, matches, strict=True):
            known = self._tracks.setdefault(sight.tracks[look.face], _Known())
            if match and match.alarming:
                if match.entry not in recent and match.entry not in known.entries:
                    alarms.append((look, match))
                known.current, recent[match.entry] = match, offset_s
                known.entries.add(match.entry)
            elif match or look.changed:
                known.current = None
        self._last_seen_s = recent | {match.entry: offset_s for match in self.named(sight).values()}
        return alarms

    def named(self, sight: Sight) -> dict[int, Match]:
        """The faces, by index, that belong to someone who raised an alarm."""
        known = ((face, self._tracks.get(track)) for face, track in enumerate(sight.tracks))
        return {face: state.current for face, state in known if state and state.current}
