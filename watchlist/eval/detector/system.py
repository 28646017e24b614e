"""A system searches a picture one or more ways, and combines what the searches found."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from watchlist.arrays import Pixels
from watchlist.eval.detector.hits import Hits

Search = Callable[[Pixels], list[Hits]]
"""One list for each detector that it runs, down to the lowest threshold of interest."""

Combine = Callable[[Sequence[Hits]], Hits]


@dataclass(frozen=True)
class System:
    """Systems that share a search share its one run."""

    name: str
    description: str
    searches: Sequence[Search]
    threshold: float
    """Applies to each detector's own score, before anything is combined."""
    combine: Combine = Hits.join
    sweep: Sequence[float] = ()
    merged: bool = True
    arbiter: Sequence[int] | None = None
    """The hidden layers of an arbiter that goes before `combine`. It learns on set A."""
    published: str = ""
    """The paper's result."""
