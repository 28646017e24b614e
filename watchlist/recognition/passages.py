"""One alarm for each person and passage, however often their track breaks."""

from dataclasses import dataclass, field, replace

from watchlist.arrays import Floats
from watchlist.gallery.matcher import Match
from watchlist.gallery.traits import Traits
from watchlist.recognition.fusion import Person, Probe
from watchlist.recognition.observe import Observation

# A second face must fit an entry this many times more rarely to raise its own alarm. Less alarms
# twice for one person; more lets a look-alike hide them.
_MUCH_RARER = 100


@dataclass(frozen=True)
class Sighting:
    """A probe, and the entry that fits it best, if any comes near the threshold."""

    probe: Probe
    match: Match | None


@dataclass(frozen=True)
class Decision:
    """What follows from one frame."""

    sightings: list[Sighting]
    alarms: list[tuple[Probe, Match]]
    named: dict[int, Match]
    """The frame's faces, by index, that belong to someone who has raised an alarm."""
    passages: int
    """How many people were compared with the list for the first time."""
    strangers: list[Floats]
    """Those who have left without matching anyone."""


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

    def was_a_look_alike(self, probe: Probe, match: Match, traits: Traits) -> bool:
        """Whether this is someone else, who fits far better. A false alarm must not hide them."""
        same = traits.same_track if self.small else traits.same_face
        unlike = probe.person is not self.person and probe.vector @ self.vector < same
        return bool(unlike and match.rarity * _MUCH_RARER < self.rarity)


class Passages:
    """A passage ends `gap_s` after the person was last seen, and a track after `lost_after_s`."""

    def __init__(self, gap_s: float, lost_after_s: float) -> None:
        self._gap_s, self._lost_after_s = max(gap_s, lost_after_s), lost_after_s
        self._people: dict[Person, _Known] = {}
        self._passages: dict[str, _Passage] = {}

    def update(
        self,
        observation: Observation,
        people: list[Person | None],
        sightings: list[Sighting],
        traits: Traits,
    ) -> Decision:
        """`people` says who each face is taken to be, once a view of its track was embedded."""
        newcomers = sum(sighting.probe.person not in self._people for sighting in sightings)
        alarms = []
        for sighting in sightings:
            probe, match = sighting.probe, sighting.match
            known = self._people.setdefault(probe.person, _Known(probe.vector, probe.view.offset_s))
            known.vector = probe.vector
            if not (match and match.passes):
                continue
            if match.alarming and self._is_news(probe, match, match.entry in known.entries, traits):
                alarms.append((probe, match))
            known.alarm = match if match.alarming else None
            known.entries.add(match.entry)
        states = ((face, self._people.get(person)) for face, person in enumerate(people) if person)
        named = {face: state.alarm for face, state in states if state and state.alarm}
        for match in named.values():
            if passage := self._passages.get(match.entry):
                passage.seen_s = observation.offset_s
        strangers = self._forget(observation.offset_s, people)
        return Decision(sightings, alarms, named, newcomers, strangers)

    def _is_news(self, probe: Probe, match: Match, matched_before: bool, traits: Traits) -> bool:
        now_s, passage = probe.view.offset_s, self._passages.get(match.entry)
        own = _Passage(probe.person, probe.vector, probe.small, match.rarity, now_s)
        if passage is None or now_s - passage.seen_s > self._gap_s:
            self._passages[match.entry] = own
            return not matched_before
        if news := passage.was_a_look_alike(probe, match, traits):
            self._passages[match.entry] = own
        elif probe.person is passage.person:
            self._passages[match.entry] = replace(own, rarity=min(own.rarity, passage.rarity))
        else:
            passage.seen_s = now_s
        return news

    def _forget(self, offset_s: float, in_view: list[Person | None]) -> list[Floats]:
        strangers = []
        for person, known in list(self._people.items()):
            if person in in_view:
                known.seen_s = offset_s
            elif offset_s - known.seen_s > self._lost_after_s:
                del self._people[person]
                if not known.entries:
                    strangers.append(known.vector)
        recent = self._passages.items()
        self._passages = {e: p for e, p in recent if offset_s - p.seen_s <= 2 * self._gap_s}
        return strangers
