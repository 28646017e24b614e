"""Runs systems over labelled pictures."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from watchlist.eval.detector.arbiter import Arbiter
from watchlist.eval.detector.hits import Hits
from watchlist.eval.detector.labels import LabelledPicture
from watchlist.eval.detector.score import RULE, Tally, match
from watchlist.eval.detector.system import Search, System
from watchlist.eval.detector.window import count_windows
from watchlist.progress import each, progress_bar

# Enough pictures to keep every core busy, and at most 1.6 GB at the largest size.
_IN_MEMORY = 32
_ARBITER_PART = "A"
_ARBITER_DETECTORS = 3


@dataclass(frozen=True)
class Point:
    """A system at one threshold."""

    threshold: float
    parts: dict[str, Tally]

    @property
    def total(self) -> Tally:
        """Over all the parts that were scored."""
        return sum(self.parts.values(), Tally())

    def json(self) -> dict[str, Any]:
        """The total, with each part under `sets`."""
        sets = {part: tally.json() for part, tally in self.parts.items()}
        return {"threshold": self.threshold, **self.total.json(), "sets": sets}


@dataclass(frozen=True)
class Result:
    """`hits` and `cpu_s` are at the working threshold. A shared search counts in full."""

    system: System
    working: Point
    sweep: list[Point]
    hits: list[tuple[LabelledPicture, Hits]]
    cpu_s: float

    def json(self) -> dict[str, Any]:
        """One row of `results`."""
        return {
            "system": self.system.name,
            "description": self.system.description,
            **self.working.json(),
            "cpu_s": round(self.cpu_s, 3),
            "sweep": [point.json() for point in self.sweep],
        }


@dataclass
class _Searched:
    windows: list[int] = field(default_factory=list)
    hits: dict[Search, list[list[Hits]]] = field(default_factory=lambda: defaultdict(list))
    cpu_s: dict[Search, float] = field(default_factory=lambda: defaultdict(float))


def evaluate(systems: Sequence[System], pictures: Sequence[LabelledPicture]) -> list[Result]:
    """One result for each system."""
    searched = _search(dict.fromkeys(search for s in systems for search in s.searches), pictures)
    return [_result(system, pictures, searched) for system in systems]


def summary(results: Sequence[Result], pictures: Sequence[LabelledPicture]) -> dict[str, Any]:
    """What `--json` prints."""
    return {
        "pictures": len(pictures),
        "faces": sum(len(picture.faces_xyxy) for picture in pictures),
        "matching": RULE,
        "results": [result.json() for result in results],
    }


def _search(searches: Iterable[Search], pictures: Sequence[LabelledPicture]) -> _Searched:
    """One search at a time, so that the process's CPU time is that search's."""
    searched = _Searched()
    with progress_bar() as bar:
        for first in bar.track(range(0, len(pictures), _IN_MEMORY), description="Searching"):
            images = list(each(LabelledPicture.pixels, pictures[first : first + _IN_MEMORY]))
            searched.windows += [count_windows(image.shape) for image in images]
            for search in searches:
                start = time.process_time()
                searched.hits[search] += each(search, images)
                searched.cpu_s[search] += time.process_time() - start
    return searched


def _result(system: System, pictures: Sequence[LabelledPicture], searched: _Searched) -> Result:
    def inputs(index: int, threshold: float) -> list[Hits]:
        return [h.above(threshold) for s in system.searches for h in searched.hits[s][index]]

    scored, arbiter = list(range(len(pictures))), None
    if system.arbiter is not None:
        taught = [index for index in scored if pictures[index].part == _ARBITER_PART]
        scored = [index for index in scored if index not in taught]
        arbiter = Arbiter.fit(
            [inputs(index, system.threshold)[:_ARBITER_DETECTORS] for index in taught],
            [pictures[index].faces_xyxy for index in taught],
            system.arbiter,
        )

    def detect(index: int, threshold: float) -> Hits:
        parts = inputs(index, threshold)
        return system.combine([arbiter(parts[:_ARBITER_DETECTORS])] if arbiter else parts)

    def point(threshold: float, found: Iterable[Hits]) -> Point:
        parts: dict[str, Tally] = defaultdict(Tally)
        for index, hits in zip(scored, found, strict=True):
            faces, false = match(hits, pictures[index], system.merged)
            tally = Tally(len(faces), int(faces.sum()), int(false.sum()), searched.windows[index])
            parts[pictures[index].part] += tally
        return Point(threshold, dict(parts))

    start = time.process_time()
    hits = [detect(index, system.threshold) for index in scored]
    cpu_s = time.process_time() - start + sum(searched.cpu_s[s] for s in system.searches)
    return Result(
        system,
        point(system.threshold, hits),
        [point(level, (detect(index, level) for index in scored)) for level in system.sweep],
        list(zip((pictures[index] for index in scored), hits, strict=True)),
        cpu_s,
    )
