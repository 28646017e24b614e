"""Finds alarms, for the pages, the command line and the API alike."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal

from watchlist.errors import EntryError
from watchlist.store.alarms import ledger
from watchlist.store.alarms.reading import PAGE, by_ids
from watchlist.store.records import Case, State
from watchlist.store.store import Store

_ID_DIGITS = 16
_SHORTEST_PREFIX = 4  # With fewer digits, a slip of the finger would often name another alarm.

StateFilter = Literal[State, "decided"]


@dataclass(frozen=True)
class Filter:
    """Which alarms. What is left out does not narrow the choice.

    The state `decided` means confirmed or rejected. `entries` holds ids, and `until` is the first
    moment that is not wanted.
    """

    state: StateFilter | None = None
    camera: str | None = None
    entries: Collection[str] | None = None
    since: float | None = None
    until: float | None = None


@dataclass(frozen=True)
class Found:
    """A page of alarms, how many match in all, and the cursor of the next page if there is one."""

    cases: list[Case]
    total: int
    cursor: str | None


def _select(store: Store, wanted: Filter) -> ledger.Rows:
    import numpy as np

    rows = ledger.rows(store, wanted.since, wanted.until)
    keep = np.ones(len(rows), bool)
    if wanted.state:
        states = ("confirmed", "rejected") if wanted.state == "decided" else (wanted.state,)
        keep &= np.isin(rows["state"], [ledger.STATES.index(state) for state in states])
    if wanted.camera:
        keep &= rows["camera"] == np.uint64(ledger.camera_number(wanted.camera))
    if wanted.entries is not None:
        numbers = np.array([ledger.number(id_) for id_ in wanted.entries], np.uint64)
        keep &= np.isin(rows["entry"], numbers)
    return rows if keep.all() else rows.compress(keep)


def search(
    store: Store,
    wanted: Filter,
    cursor: str | None = None,
    count: int = 50,
    start: int = 0,
    by_decision: bool = False,
) -> Found:
    """Up to `count` alarms, newest first, after skipping `start` or all up to a `cursor`.

    A cursor keeps its place while alarms arrive. `by_decision` goes by the latest vote's time.
    """
    import numpy as np

    rows = _select(store, wanted)
    times = np.fmax(rows["last_vote"], rows["time"]) if by_decision else rows["time"]
    ids = rows["id"]
    if cursor:
        moment, last = _read_cursor(cursor)
        older = (times < moment) | ((times == moment) & (ids < np.uint64(last)))
        times, ids = times[older], ids[older]
    more = start + count < len(times)
    if more:  # Sorting only the newest is many times quicker than sorting all.
        newest = times >= np.partition(times, -start - count)[-start - count]
        times, ids = times[newest], ids[newest]
    page = np.lexsort((ids, times))[::-1][start : start + count]
    following = f"{float(times[page[-1]])!r}-{ledger.id_of(ids[page[-1]])}" if more else None
    return Found(by_ids(store, [ledger.id_of(id_) for id_ in ids[page]]), len(rows), following)


def _read_cursor(cursor: str) -> tuple[float, int]:
    if not (parts := re.fullmatch(r"([0-9]{1,12}\.[0-9]{1,20})-([0-9a-f]{16})", cursor)):
        raise EntryError("the cursor is not one that a search gave")
    return float(parts[1]), ledger.number(parts[2])


def matching(store: Store, wanted: Filter, last: int | None = None) -> Iterator[Case]:
    """All of the alarms wanted, or only the `last` so many, day by day in the order stored."""
    ids = _select(store, wanted)["id"]
    if last:
        ids = ids[-last:]
    for start in range(0, len(ids), PAGE):
        yield from by_ids(store, [ledger.id_of(id_) for id_ in ids[start : start + PAGE]])


def find(store: Store, id_or_prefix: str) -> Case:
    """The alarm that an operator means, by its id or the start of it."""
    digits = id_or_prefix.strip().lower()
    if not re.fullmatch(f"[0-9a-f]{{1,{_ID_DIGITS}}}", digits):
        raise EntryError(f"there is no alarm {id_or_prefix}")
    if len(digits) < _SHORTEST_PREFIX:
        raise EntryError(f"give at least {_SHORTEST_PREFIX} characters of the alarm's id")
    ids = [digits] if len(digits) == _ID_DIGITS else _starting_with(store, digits)
    if len(ids) > 1:
        raise EntryError(f"{len(ids)} alarms have an id that starts with {digits}; give more of it")
    if not (found := by_ids(store, ids)):
        raise EntryError(f"there is no alarm {id_or_prefix}")
    return found[0]


def _starting_with(store: Store, digits: str) -> list[str]:
    ids = ledger.rows(store)["id"]
    leading = ids >> 4 * (_ID_DIGITS - len(digits))
    return [ledger.id_of(id_) for id_ in ids[leading == ledger.number(digits)]]
