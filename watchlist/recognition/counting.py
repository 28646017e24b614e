"""Counts people who pass, each once however often their track breaks."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from watchlist.arrays import Floats
from watchlist.gallery.traits import Traits
from watchlist.recognition.fusion import Person, Probe
from watchlist.recognition.observe import Observation
from watchlist.recognition.views import SMALL_PX
from watchlist.vision.track import Track

# A passer-by's passage ends this long after they were last seen, at the latest, and their vector
# goes with it. Longer joins more broken tracks, and more strangers who resemble each other.
_LONGEST_GAP_S = 5.0
# Every passage ends once no face has been in view for this long, before a still scene's frames
# stop being analysed.
_DESERTED_S = 2.5
# Someone who stays is counted after this long, so that a stopped daemon misses few.
_STAYING_S = 10.0
# What is seen fewer times is a scrap: a poor view of someone else, or no face. At low frame rates
# it takes only as many as fit in the briefest passage.
_LEAST_VIEWS, _BRIEFEST_S = 3, 0.75


@dataclass(eq=False)
class _Passage:
    views: int = 0
    counted: bool = False
    """Whether it has been counted, or never will be."""


@dataclass(eq=False)
class _Part:
    """One fused person, who may be only a part of someone's passage."""

    track: Track
    vector: Floats
    first_s: float
    seen_s: float
    probes: int = 0
    small: bool = True
    """Whether it has never been seen at a size that tells people apart well."""
    joined: bool = False
    """Whether it has been compared with the other parts."""
    passage: _Passage = field(default_factory=_Passage)


class PassageCounter:
    """One camera's count. A passage is counted once all that is known of it has been compared."""

    def __init__(self, gap_s: float, lost_after_s: float) -> None:
        self._parts: dict[Person, _Part] = {}
        self._peopled_s = -math.inf
        self.retime(gap_s, lost_after_s)

    def retime(self, gap_s: float, lost_after_s: float) -> None:
        """Carry on under new settings."""
        self._gap_s = max(min(gap_s, _LONGEST_GAP_S), lost_after_s)
        self._lost_after_s = lost_after_s
        self._last_s, self._period_s = -math.inf, math.inf

    def update(
        self,
        observation: Observation,
        people: Sequence[Person | None],
        probes: Sequence[Probe],
        traits: Traits,
    ) -> int:
        """How many passages this frame completes."""
        now_s, ended = observation.offset_s, observation.ended
        if now_s > self._last_s:
            self._period_s, self._last_s = min(now_s - self._last_s, self._period_s), now_s
        tracks = {id(embedded.view): embedded.track for embedded in observation.views}
        views = Counter(tracks.values())
        for probe in probes:
            new = _Part(tracks[id(probe.view)], probe.vector, now_s, now_s)
            part = self._parts.setdefault(probe.person, new)
            part.vector, part.seen_s = probe.vector, now_s
            part.probes += 1
            part.small &= probe.view.width < SMALL_PX
            part.passage.views += views[part.track]
        for person in people:
            if person in self._parts:
                self._parts[person].seen_s = now_s

        count = 0
        for part in self._parts.values():
            left = ended or now_s - part.seen_s > self._lost_after_s
            if not part.joined and (left or now_s - part.first_s > _STAYING_S):
                count += self._join(part, traits)
        if people:
            self._peopled_s = now_s
        over = ended or now_s - self._peopled_s >= _DESERTED_S
        self._parts = {
            person: part
            for person, part in self._parts.items()
            if not (part.joined and (over or now_s - part.seen_s > self._gap_s))
        }
        return count

    def leave_out(self, person: Person) -> None:
        """Never count this person's passage."""
        if person in self._parts:
            self._parts[person].passage.counted = True

    @property
    def _least_views(self) -> float:
        return min(_LEAST_VIEWS, _BRIEFEST_S // self._period_s)

    def _join(self, part: _Part, traits: Traits) -> bool:
        """Put a part in its passage. True if that is now whole, and has not been counted."""
        part.joined, parts = True, self._parts.values()
        other = self._same_person(part, traits)
        if other and other.passage is not part.passage:
            own, passage = part.passage, other.passage
            passage.views += own.views
            passage.counted |= own.counted
            for each in parts:
                if each.passage is own:
                    each.passage = passage
        passage = part.passage
        if passage.counted or not all(each.joined for each in parts if each.passage is passage):
            return False
        passage.counted = passage.views >= self._least_views
        return passage.counted

    def _same_person(self, part: _Part, traits: Traits) -> _Part | None:
        parts = self._parts.values()
        main = max((each for each in parts if each.track is part.track), key=lambda p: p.probes)
        if main is not part and part.probes < self._least_views:
            return main
        others = [each for each in parts if each.passage is not part.passage]
        likest = max(others, key=lambda each: each.vector @ part.vector, default=None)
        same = traits.same_track if part.small else traits.same_face
        return likest if likest and likest.vector @ part.vector >= same else None
