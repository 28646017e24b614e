"""One alarm for each person and passage, however often their track breaks."""

import math
from dataclasses import dataclass, field

from watchlist.arrays import Floats
from watchlist.gallery.matcher import Match
from watchlist.gallery.traits import Traits
from watchlist.recognition.counting import PassageCounter
from watchlist.recognition.evidence import Best, Evidence
from watchlist.recognition.fusion import Person, Probe
from watchlist.recognition.observe import Observation
from watchlist.recognition.posters import Place, Posters, has_moved, shift

# A second face must fit an entry this many times more rarely to raise its own alarm. Less alarms
# twice for one person; more lets a look-alike hide them.
_MUCH_RARER = 100
# An alarm as rare as this is hardly ever a look-alike's, so a closer view is no news.
_NO_LOOK_ALIKE = 1e-5
# One face in two places is two passages, once both have been in view, or the first has hung
# still, for this long. Less alarms again whenever a track jumps to a neighbour.
_TWO_PLACES_S = 1.0
# A walker's reflection in a glass door is farther away than they are, and soon gone. So a second
# face narrower than this must stay for longer.
_REFLECTION_PX, _REFLECTION_S = 48, 3.0


@dataclass(frozen=True)
class Sighting:
    """A probe, and the entry that fits it best, if any comes near the threshold."""

    probe: Probe
    match: Match | None


@dataclass(frozen=True)
class Decision:
    """What follows from one frame."""

    sightings: list[Sighting]
    raised: list[tuple[Probe, Evidence]]
    """The new alarms."""
    improved: list[Evidence]
    """For alarms of earlier frames."""
    named: dict[int, Match]
    """The frame's faces, by index, that belong to someone who has raised an alarm."""
    passages: int
    """How many people's passages were counted. Those of ignored people never are."""

    @property
    def alarms(self) -> list[tuple[Probe, Match]]:
        """Each new alarm's probe and match."""
        return [(probe, evidence.match) for probe, evidence in self.raised]


@dataclass
class _InView:
    """Someone who is in view, or was a moment ago."""

    first_xyxy: Floats
    seen_s: float
    since_s: float
    moved: bool = False
    named: Match | None = None
    checked_s: float = -math.inf
    """When their latest embedded view was taken."""
    shaky_s: float = -math.inf
    """When their track last may have jumped to someone else."""
    passages: dict[str, "_Passage"] = field(default_factory=dict)
    """The passage that they belong to, for each entry that they have matched."""


@dataclass(eq=False)
class _Passage:
    """Whoever raised an entry's alarm, or carries on for them. It holds no picture."""

    entry: str
    person: Person
    vector: Floats
    small: bool
    place: Place
    best: Best
    seen_s: float

    def follow(self, probe: Probe) -> None:
        self.person, self.vector, self.small = probe.person, probe.vector, probe.small
        self.place.follow(probe.view.xyxy, probe.view.offset_s)

    def resembles(self, probe: Probe, traits: Traits) -> bool:
        same = traits.same_track if self.small else traits.same_face
        return probe.person is self.person or bool(probe.vector @ self.vector >= same)

    def was_a_look_alike(self, probe: Probe, match: Match, traits: Traits) -> bool:
        """Whether this is someone else, who fits far better. A false alarm must not hide them."""
        far_better = self.best.match.rarity > max(match.rarity * _MUCH_RARER, _NO_LOOK_ALIKE)
        return far_better and not self.resembles(probe, traits)


class Passages:
    """A passage ends `gap_s` after the person was last seen, and a track after `lost_after_s`."""

    def __init__(self, gap_s: float, lost_after_s: float) -> None:
        self._people: dict[Person, _InView] = {}
        self._open: list[_Passage] = []
        self._posters, self._counter = Posters(), PassageCounter(gap_s, lost_after_s)
        self.retime(gap_s, lost_after_s)

    def retime(self, gap_s: float, lost_after_s: float) -> None:
        """Carry on under new settings, so that nobody in view alarms again."""
        self._gap_s, self._lost_after_s = max(gap_s, lost_after_s), lost_after_s
        self._counter.retime(gap_s, lost_after_s)

    def update(
        self,
        observation: Observation,
        people: list[Person | None],
        sightings: list[Sighting],
        traits: Traits,
    ) -> Decision:
        """`people` says who each face is taken to be, once a view of its track was embedded."""
        now_s, raised, improved = observation.offset_s, [], []
        for person in people:
            if person in self._people:
                self._people[person].seen_s = now_s
        for sighting in sightings:
            probe, match, view = sighting.probe, sighting.match, sighting.probe.view
            state = self._people.setdefault(probe.person, _InView(view.xyxy, now_s, now_s))
            state.checked_s = max(state.checked_s, view.offset_s)
            state.moved |= has_moved(state.first_xyxy, view.xyxy)
            if not (match and match.passes):
                continue
            state.named = match if match.alarming else None
            if not match.alarming or self._is_a_poster(state, probe, match):
                continue
            passage = self._passage_of(probe, match, traits)
            if passage is None:
                passage = self._begin(probe, match)
                raised.append((probe, Evidence(passage.best, match, view)))
            state.passages[match.entry] = passage
            passage.seen_s = max(passage.seen_s, view.offset_s)
            if passage.resembles(probe, traits):
                if evidence := passage.best.offer(probe, match):
                    improved.append(evidence)
                self._carry_on(passage, probe, people)

        named = self._follow_named(observation, people)
        count = self._counter.update(observation, people, [s.probe for s in sightings], traits)
        for sighting in sightings:
            # Staff can raise no alarm, so counting them would flatter the false alarm rate.
            if sighting.match and sighting.match.passes and sighting.match.ignored:
                self._counter.leave_out(sighting.probe.person)
        self._forget(observation)
        return Decision(sightings, raised, improved, named, count)

    def _follow_named(
        self, observation: Observation, people: list[Person | None]
    ) -> dict[int, Match]:
        """Keep their passages open, and name their faces unless the track is in doubt."""
        named = {}
        for face, (person, track) in enumerate(zip(people, observation.tracks, strict=True)):
            state = self._people.get(person) if person else None
            if state and state.named:
                if passage := state.passages.get(state.named.entry):
                    passage.seen_s = observation.offset_s
                if track.shaky:
                    state.shaky_s = observation.offset_s
                if state.checked_s >= state.shaky_s:
                    named[face] = state.named
        return named

    def _is_a_poster(self, state: _InView, probe: Probe, match: Match) -> bool:
        view = probe.view
        return not state.moved and self._posters.is_known(match.entry, view.xyxy, view.offset_s)

    def _passage_of(self, probe: Probe, match: Match, traits: Traits) -> _Passage | None:
        """The passage that a match belongs to, or None if it is news."""
        own = self._people[probe.person].passages.get(match.entry)
        if own and own.person is probe.person:
            return own
        possible = [
            passage
            for passage in self._open
            if passage.entry == match.entry
            and (passage is own or probe.view.offset_s - passage.seen_s <= self._gap_s)
            and not passage.was_a_look_alike(probe, match, traits)
            and not self._is_elsewhere(passage, probe)
        ]
        return min(possible, key=lambda p: shift(p.place.xyxy, probe.view.xyxy), default=None)

    def _is_elsewhere(self, passage: _Passage, probe: Probe) -> bool:
        """Whether a passage's face was in another place at the time of this view."""
        other, own = self._people.get(passage.person), self._people[probe.person]
        if other is None or other.seen_s < probe.view.offset_s:
            return False
        together_s = min(other.seen_s, own.seen_s) - max(other.since_s, own.since_s)
        needed_s = _REFLECTION_S if probe.view.width < _REFLECTION_PX else _TWO_PLACES_S
        hangs_still = not other.moved and passage.place.still_s >= _TWO_PLACES_S
        lasting = hangs_still or together_s >= needed_s
        return lasting and has_moved(passage.place.xyxy, probe.view.xyxy)

    def _begin(self, probe: Probe, match: Match) -> _Passage:
        now_s, best = probe.view.offset_s, Best.of(probe, match)
        place = Place(probe.view.xyxy, now_s, now_s)
        passage = _Passage(match.entry, probe.person, probe.vector, probe.small, place, best, now_s)
        self._open.append(passage)
        return passage

    def _carry_on(self, passage: _Passage, probe: Probe, in_view: list[Person | None]) -> None:
        """Follow a passage's own face, or the one that takes its place, until it is a poster."""
        if passage.person is probe.person or passage.person not in in_view:
            passage.follow(probe)
            may_hang = passage in self._open and not self._people[probe.person].moved
            if may_hang and self._posters.note(passage.entry, passage.place):
                self._open.remove(passage)

    def _forget(self, observation: Observation) -> None:
        now_s = observation.offset_s
        self._people = {
            person: state
            for person, state in self._people.items()
            if not observation.ended and now_s - state.seen_s <= self._lost_after_s
        }
        # A small face's views arrive late, and may still belong to a passage that has just ended.
        self._open = [p for p in self._open if now_s - p.seen_s <= 2 * self._gap_s]
