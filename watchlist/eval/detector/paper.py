"""The paper's sixteen systems. Their distances and counts were chosen on set A."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from watchlist.arrays import Pixels
from watchlist.eval.detector.hits import Hits
from watchlist.eval.detector.merge import both, either, eliminate_overlaps, threshold, vote
from watchlist.eval.detector.reference import Reference
from watchlist.eval.detector.system import Combine, System
from watchlist.eval.detector.window import grey

_SWEEP = (0.99, 0.95, 0.9, 0.8, 0.6, 0.4, 0.2, 0, -0.2, -0.4, -0.6, -0.8, -0.9)


def _merged(hits: Hits, count: int = 1) -> Hits:
    return eliminate_overlaps(threshold(hits, 1, count))


def _alone(index: int, nets: Sequence[Hits]) -> Hits:
    return nets[index]


def _alone_merged(index: int, nets: Sequence[Hits]) -> Hits:
    return _merged(nets[index])


_COMBINED: dict[int, tuple[str, Combine]] = {
    9: ("1 AND(0) 2, merge(1,1)", lambda n: _merged(both(n[:2], 0))),
    10: ("1 AND(0) 2, merge(1,2)", lambda n: _merged(both(n[:2], 0), 2)),
    11: ("5 AND(2) 6", lambda n: both([_merged(n[0]), _merged(n[1])], 2)),
    12: ("5 OR(2) 6, merge(1,1)", lambda n: _merged(either([_merged(n[0]), _merged(n[1])], 2))),
    13: ("vote(0) of 1, 2 and 3, merge(1,2)", lambda n: _merged(vote(n[:3], 0, 2), 2)),
}
_ARBITERS = {14: ("5 hidden units", (5,)), 15: ("two layers of 5", (5, 5)), 16: ("perceptron", ())}
_PUBLISHED = {10: "78.9%", 11: "85.4%, 63 false", 12: "90.5%"}


def paper_systems(reference: Reference) -> list[System]:
    """Named 1 to 16. merge(distance, count) is that threshold, then overlap elimination."""
    # With no screen, a dithered picture has too many windows that score just below 0.
    levels = [level for level in _SWEEP if reference.screen or level >= 0]

    def search(image: Pixels) -> list[Hits]:
        return reference.scan(grey(image), levels[-1])

    def system(number: int, text: str, combine: Combine) -> System:
        sweep = levels if number in (1, 2, 11) else ()
        published = _PUBLISHED.get(number, "")
        return System(
            str(number), text, [search], 0, combine, sweep, merged=number > 4, published=published
        )

    return [
        *(system(1 + i, f"network {i + 1}", partial(_alone, i)) for i in range(4)),
        *(system(5 + i, f"{i + 1}, merge(1,1)", partial(_alone_merged, i)) for i in range(4)),
        *(system(number, *rest) for number, rest in _COMBINED.items()),
        *(
            replace(
                system(number, f"arbiter, {text}, merge(1,1)", partial(_alone_merged, 0)),
                arbiter=hidden,
            )
            for number, (text, hidden) in _ARBITERS.items()
        ),
    ]
