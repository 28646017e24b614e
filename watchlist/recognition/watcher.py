"""The decision: from what cameras observed to the alarms that it raises."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from watchlist.gallery.matcher import Matcher
from watchlist.gallery.traits import Traits
from watchlist.recognition.fusion import Fusion, Probe
from watchlist.recognition.observe import Observation
from watchlist.recognition.passages import Decision, Passages, Sighting
from watchlist.recognition.strangers import Strangers


@dataclass(eq=False)
class Watcher:
    """One camera's memory of who is in view. It watches for `lists`, or with none for everyone."""

    passages: Passages
    lists: tuple[str, ...] = ()
    fusion: Fusion = field(default_factory=Fusion)
    strangers: Strangers = field(default_factory=Strangers)


def decide(matcher: Matcher, observed: Sequence[tuple[Watcher, Observation]]) -> list[Decision]:
    """Decide on each observation, with one matrix product for all cameras that share lists."""
    traits, fused = matcher.profile.traits, []
    waiting: dict[tuple[str, ...], list[Probe]] = defaultdict(list)
    for watcher, observation in observed:
        probes = watcher.fusion.add(observation.views, traits)
        fused.append((probes, [watcher.fusion.person(track) for track in observation.tracks]))
        waiting[watcher.lists] += probes
    may_pass = {}
    for lists, probes in waiting.items():
        vectors, small = np.array([p.vector for p in probes]), [p.small for p in probes]
        may_pass[lists] = iter(matcher.screen(vectors, small, lists))

    decisions = []
    for (watcher, observation), (probes, people) in zip(observed, fused, strict=True):
        lists, crowd, sightings = watcher.lists, watcher.strangers.crowd, []
        for probe in probes:
            match = None
            if next(may_pass[lists]):
                match = matcher.judge(probe.vector, probe.small, lists, crowd=crowd)
            sightings.append(Sighting(probe, match))
        watcher.strangers.update(matcher, lists, observation, people, sightings)
        decisions.append(watcher.passages.update(observation, people, sightings, traits))
    return decisions


def probes_in(observations: Iterable[Observation], traits: Traits) -> Iterator[Probe]:
    """Every probe that one camera's observations give, whatever the list."""
    fusion = Fusion()
    for observation in observations:
        yield from fusion.add(observation.views, traits)
