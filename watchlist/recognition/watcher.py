"""The decision: from what cameras observed to the alarms that it raises."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from watchlist.arrays import Floats
from watchlist.gallery.crowd import Crowd
from watchlist.gallery.matcher import Matcher
from watchlist.gallery.traits import Traits
from watchlist.recognition.fusion import Fusion, Probe
from watchlist.recognition.observe import Observation
from watchlist.recognition.passages import Decision, Passages, Sighting


@dataclass(eq=False)
class Watcher:
    """One camera's memory of who is in view. It watches for `lists`, or with none for everyone."""

    passages: Passages
    lists: tuple[str, ...] = ()
    fusion: Fusion = field(default_factory=Fusion)
    crowd: Crowd = field(default_factory=Crowd)


def decide(matcher: Matcher, observed: Sequence[tuple[Watcher, Observation]]) -> list[Decision]:
    """Decide on each observation, with one matrix product for all cameras that share lists."""
    traits, fused = matcher.profile.traits, []
    vectors: dict[tuple[str, ...], list[Floats]] = defaultdict(list)
    for watcher, observation in observed:
        probes = watcher.fusion.add(observation.views, traits)
        fused.append((probes, [watcher.fusion.person(track) for track in observation.tracks]))
        vectors[watcher.lists] += [probe.vector for probe in probes]
    found = {lists: iter(matcher.candidates(np.array(v), lists)) for lists, v in vectors.items()}

    decisions = []
    for (watcher, observation), (probes, people) in zip(observed, fused, strict=True):
        candidates = found[watcher.lists]
        sightings = [Sighting(p, next(candidates).best(watcher.crowd, p.small)) for p in probes]
        decisions.append(watcher.passages.update(observation, people, sightings, traits))
        for vector in decisions[-1].strangers:
            watcher.crowd.add(vector)
    return decisions


def probes_in(observations: Iterable[Observation], traits: Traits) -> Iterator[Probe]:
    """Every probe that one camera's observations give, whatever the list."""
    fusion = Fusion()
    for observation in observations:
        yield from fusion.add(observation.views, traits)
