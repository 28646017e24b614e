"""One alarm for each person and passage, however often their track breaks."""

from dataclasses import dataclass, field, replace

from watchlist.arrays import Floats
from watchlist.gallery.crowd import Crowd
from watchlist.gallery.matcher import Candidates, Match
from watchlist.vision.evidence import SAME_PERSON_COSINE, Person
from watchlist.vision.observe import Look, Sight

# Two tracks that match one entry resemble each other even if one is a look-alike's.
_SAME_CLEAR_FACE_COSINE = 0.5
_MUCH_RARER = 100


@dataclass
class _Known:
    vector: Floats
    seen_s: float
    alarm: Match | None = None
    entries: set[str] = field(default_factory=set)
    """Everyone on the list whom they have matched."""


@dataclass
class _Passage:
    """Whoever raised an entry's alarm, and when the entry last matched. It holds no picture."""

    person: Person
    vector: Floats
    small: bool
    rarity: float
    """Of their best match."""
    seen_s: float

    def was_a_look_alike(self, look: Look, match: Match) -> bool:
        """Whether this is someone else, who fits far better. A false alarm must not hide them."""
        same = SAME_PERSON_COSINE if self.small else _SAME_CLEAR_FACE_COSINE
        unlike = look.person is not self.person and look.vector @ self.vector < same
        return bool(unlike and match.rarity * _MUCH_RARER < self.rarity)


class Encounters:
    """One camera's memory of who is in view.

    A passage ends `gap_s` after the person was last seen, and a track after `lost_after_s`.
    """

    def __init__(self, gap_s: float, lost_after_s: float) -> None:
        self._gap_s, self._lost_after_s = max(gap_s, lost_after_s), lost_after_s
        self._people: dict[Person, _Known] = {}
        self._passages: dict[str, _Passage] = {}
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
            if match.alarming and self._is_news(look, match, match.entry in known.entries):
                alarms.append((look, match))
            known.alarm = match if match.alarming else None
            known.entries.add(match.entry)
        for match in self.named(sight).values():
            if passage := self._passages.get(match.entry):
                passage.seen_s = offset_s
        self._forget(offset_s, sight)
        return alarms

    def named(self, sight: Sight) -> dict[int, Match]:
        """The faces, by index, that belong to someone who raised an alarm."""
        known = ((face, self._people.get(p)) for face, p in enumerate(sight.people) if p)
        return {face: state.alarm for face, state in known if state and state.alarm}

    def _is_news(self, look: Look, match: Match, matched_before: bool) -> bool:
        now_s, passage = look.view.offset_s, self._passages.get(match.entry)
        own = _Passage(look.person, look.vector, look.small, match.rarity, now_s)
        if passage is None or now_s - passage.seen_s > self._gap_s:
            self._passages[match.entry] = own
            return not matched_before
        if news := passage.was_a_look_alike(look, match):
            self._passages[match.entry] = own
        elif look.person is passage.person:
            self._passages[match.entry] = replace(own, rarity=min(own.rarity, passage.rarity))
        else:
            passage.seen_s = now_s
        return news

    def _forget(self, offset_s: float, sight: Sight) -> None:
        for person, known in list(self._people.items()):
            if person in sight.people:
                known.seen_s = offset_s
            elif offset_s - known.seen_s > self._lost_after_s:
                del self._people[person]
                if not known.entries:
                    self._crowd.add(known.vector)
        recent = self._passages.items()
        self._passages = {e: p for e, p in recent if offset_s - p.seen_s <= 2 * self._gap_s}
