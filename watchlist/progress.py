"""Long jobs over many items: spread over the cores, with a progress bar on stderr."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

# Beyond 16 threads, the interpreter lock leaves the others idle.
CORES = min(len(os.sched_getaffinity(0)), 16)
_KEPT_POOL = ThreadPoolExecutor(CORES, "side by side")
# Each core may have this many items done or waiting. More holds more results in memory.
_AHEAD = 100


def progress_bar(shown: bool = True) -> "Progress":
    """A bar that only a terminal gets, and that leaves stdout alone."""
    from rich.console import Console
    from rich.progress import Progress

    stderr = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    hidden = not (shown and stderr.is_terminal)
    return Progress(console=stderr, disable=hidden, transient=True, redirect_stdout=False)


def side_by_side(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`work(item)` for a few short items, on threads that are kept. `work` must not call this."""
    return list(_KEPT_POOL.map(work, items) if len(items) > 1 else map(work, items))


def each(
    work: Callable[[Item], Result], items: Sequence[Item], label: str | None = None
) -> Iterator[Result]:
    """Yield `work(item)` in order. Work runs well ahead, so that one long item idles no core."""
    with progress_bar(label is not None) as bar:
        yield from bar.track(_ahead(work, items), len(items), description=label or "")


def _ahead(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    pool = ThreadPoolExecutor(CORES + 1)
    waiting: deque[Future[Result]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > _AHEAD * CORES:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
