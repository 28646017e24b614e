"""How many passages each camera had, by the quarter of an hour. Nothing else is kept of them."""

import json
import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from watchlist.store.records import Record, new_id
from watchlist.store.store import Store, Writes

QUARTER_S = 900
"""Every time zone's midnight falls on a quarter of an hour, so counts add up to any local day."""

_DAY_S = 86400
_DAYS = "watchlist:footfall-days"  # Sorted set of the days since 1970 that have counts.


def _counts_key(day: int) -> str:
    """Hash: JSON of run, camera and target -> a `DayCounts`, for one day in UTC."""
    return f"watchlist:footfall:{day}"


@dataclass(frozen=True)
class DayCounts(Record):
    """What one run of a daemon counted on one camera and day, under one target rate."""

    day: int
    run: str
    camera: str
    far: float
    passages: list[int]
    """For each quarter of an hour, from midnight UTC."""


class Footfall:
    """One run's counts. It writes totals, so a write that is repeated counts nobody twice."""

    def __init__(self) -> None:
        self._run = new_id()
        self._counts: dict[tuple[int, str, float], Counter[int]] = defaultdict(Counter)
        self._saved: dict[tuple[int, str, float], int] = {}
        self._counting, self._saving = threading.Lock(), threading.Lock()

    def count(self, camera: str, time: float, far: float, passages: int) -> None:
        """Add passages, in memory."""
        day, within_s = divmod(int(time), _DAY_S)
        with self._counting:
            self._counts[day, camera, far][within_s // QUARTER_S] += passages

    def save(self, store: Store) -> None:
        """Write what has changed. Whatever the store does not take waits for the next call."""
        quarters = range(_DAY_S // QUARTER_S)
        with self._saving:
            with self._counting:
                changed = [
                    DayCounts(day, self._run, camera, far, [counts[q] for q in quarters])
                    for (day, camera, far), counts in self._counts.items()
                    if counts.total() != self._saved.get((day, camera, far), 0)
                ]
            if changed:
                pipe = store.redis.pipeline()
                put(pipe, changed)
                pipe.execute()
                self._saved |= {(c.day, c.camera, c.far): sum(c.passages) for c in changed}


def put(pipe: Writes, days: Iterable[DayCounts]) -> None:
    """Queue these counts, in place of earlier ones from the same run."""
    for counts in days:
        field = json.dumps([counts.run, counts.camera, counts.far])
        pipe.zadd(_DAYS, {counts.day: counts.day})
        pipe.hset(_counts_key(counts.day), field, counts.dump())


def between(store: Store, start: float = 0, end: float | None = None) -> Iterator[DayCounts]:
    """The counts of every day that this time touches, or of all days."""
    last = "+inf" if end is None else end // _DAY_S
    pipe = store.redis.pipeline(transaction=False)
    for day in store.redis.zrangebyscore(_DAYS, start // _DAY_S, last):
        pipe.hvals(_counts_key(int(day)))
    return (DayCounts.load(stored) for day in pipe.execute() for stored in day)


def first_counted(store: Store) -> float | None:
    """The start of the earliest quarter of an hour that has a passage."""
    for day in map(int, store.redis.zrange(_DAYS, 0, 0)):
        counted = between(store, day * _DAY_S, day * _DAY_S)
        quarters = [q for counts in counted for q, count in enumerate(counts.passages) if count]
        return day * _DAY_S + min(quarters, default=0) * QUARTER_S
    return None
