"""One alarm for each person and passage, however often their track breaks."""

from dataclasses import dataclass, field

from watchlist.arrays import Floats
from watchlist.gallery.crowd import Crowd
from watchlist.gallery.matcher import Candidates, Match
from watchlist.vision.observe import Look, Sight
from watchlist.vision.track import Track


@dataclass
class _Known:
    vector: Floats
    seen_s: float
    current: Match | None = None
    """Who is on the track now, if they raised an alarm."""
    entries: set[str] = field(default_factory=set)
    """Everyone on the list whom the track has matched."""


class Encounters:
    """One camera's memory of who is in view.

    A passage ends `gap_s` after the person was last seen, and a track after `lost_after_s`.
    """

    def __init__(self, gap_s: float, lost_after_s: float) -> None:
        self._gap_s, self._lost_after_s = max(gap_s, lost_after_s), lost_after_s
        self._tracks: dict[Track, _Known] = {}
        self._last_seen_s: dict[str, float] = {}
        self._crowd = Crowd()

    def newcomers(self, sight: Sight) -> int:
        """How many of the sight's tracks are being looked at for the first time."""
        return sum(sight.tracks[look.face] not in self._tracks for look in sight.looks)

    def update(
        self, offset_s: float, sight: Sight, candidates: list[Candidates]
    ) -> list[tuple[Look, Match]]:
        """Take each look's candidates, and return the looks that raise an alarm."""
        self._forget(offset_s, sight)
        alarms = []
        for look, found in zip(sight.looks, candidates, strict=True):
            known = self._tracks.setdefault(sight.tracks[look.face], _Known(look.vector, offset_s))
            known.vector, match = look.vector, found.best(self._crowd)
            if match and match.passes:
                new = match.entry not in self._last_seen_s and match.entry not in known.entries
                if new and match.alarming:
                    alarms.append((look, match))
                    self._last_seen_s[match.entry] = offset_s
                known.current = match if match.alarming else None
                known.entries.add(match.entry)
            elif look.changed:
                known.current = None
        self._last_seen_s |= {match.entry: offset_s for match in self.named(sight).values()}
        return alarms

    def named(self, sight: Sight) -> dict[int, Match]:
        """The faces, by index, that belong to someone who raised an alarm."""
        known = ((face, self._tracks.get(track)) for face, track in enumerate(sight.tracks))
        return {face: state.current for face, state in known if state and state.current}

    def _forget(self, offset_s: float, sight: Sight) -> None:
        for track, known in list(self._tracks.items()):
            if track in sight.tracks:
                known.seen_s = offset_s
            elif offset_s - known.seen_s > self._lost_after_s:
                del self._tracks[track]
                if not known.entries:
                    self._crowd.add(known.vector)
        recent = self._last_seen_s.items()
        self._last_seen_s = {e: seen_s for e, seen_s in recent if offset_s - seen_s <= self._gap_s}
