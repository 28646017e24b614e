"""Finds audit records by person, author, action and time, without reading the whole log again."""

import json
import threading
from array import array
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

from watchlist.errors import DataError
from watchlist.store import audit, keys
from watchlist.store.audit import AuditRecord
from watchlist.store.store import Store, Unavailable
from watchlist.text import folded


@dataclass(frozen=True)
class AuditFilter:
    """Which records. What is left out does not narrow the choice. `entries` holds ids."""

    entries: Collection[str] | None = None
    author: str | None = None
    action: str | None = None
    since: float | None = None
    until: float | None = None


class AuditIndex:
    """Lives in memory. The first search reads the whole log, and later ones only what is new."""

    def __init__(self, store: Store) -> None:
        self._store, self._lock, self._warmed = store, threading.Lock(), False
        self._clear()

    def _clear(self) -> None:
        self._last: AuditRecord | None = None
        self._times = array("d")
        self._by_entry: dict[str, list[int]] = defaultdict(list)
        self._by_author: dict[str, list[int]] = defaultdict(list)
        self._by_action: dict[str, list[int]] = defaultdict(list)

    def warm(self) -> None:
        """Read the log in the background, once, so that the first search need not wait for it."""

        def read() -> None:
            with suppress(Unavailable, DataError):  # The search itself will report it.
                self.places(AuditFilter())

        if not self._warmed:
            self._warmed = True
            threading.Thread(target=read, name="indexing the audit log", daemon=True).start()

    def _catch_up(self) -> None:
        known = len(self._times)
        # A restore can move records, and then the last one known is no longer in its place.
        if known and list(audit.read(self._store, known - 1, known)) != [self._last]:
            self._clear()
        for record in audit.read(self._store, len(self._times)):
            place = len(self._times)
            if not {"number", "time", "author", "action"} <= record.keys():
                raise DataError(f"audit record {place + 1} is not readable")
            self._times.append(record["time"])
            self._by_author[record["author"]].append(place)
            self._by_action[record["action"]].append(place)
            for entry in audit.entries_in(record):
                self._by_entry[entry].append(place)
            self._last = record

    def places(self, wanted: AuditFilter) -> Sequence[int]:
        """The positions in the log of the records wanted, oldest first."""
        with self._lock:
            self._catch_up()
            groups = []
            if wanted.entries is not None:
                groups.append([self._by_entry.get(entry, []) for entry in wanted.entries])
            if wanted.author:
                name = folded(wanted.author)
                groups.append([p for who, p in self._by_author.items() if folded(who) == name])
            if wanted.action:
                groups.append([self._by_action.get(wanted.action, [])])
            places: Sequence[int] = range(len(self._times))
            if groups:
                places = sorted(set.intersection(*(set().union(*lists) for lists in groups)))
            if wanted.since is not None:
                places = [place for place in places if self._times[place] >= wanted.since]
            if wanted.until is not None:
                places = [place for place in places if self._times[place] < wanted.until]
            return places

    def authors(self) -> list[str]:
        """Everyone in the log, as of the last search."""
        with self._lock:
            return sorted(self._by_author, key=folded)

    def actions(self) -> list[str]:
        """Every kind of record in the log, as of the last search."""
        with self._lock:
            return sorted(self._by_action)

    def records(self, places: Sequence[int]) -> list[AuditRecord]:
        """The records at these positions, in the order given."""
        if not places:
            return []
        first, last = min(places), max(places)
        # Reaching one record of a long list costs the server about as much as sending twenty.
        if last - first < 20 * len(places):
            stretch = self._store.redis.lrange(keys.AUDIT, first, last)
            return [json.loads(stretch[place - first]) for place in places]
        pipe = self._store.redis.pipeline(transaction=False)
        for place in places:
            pipe.lindex(keys.AUDIT, place)
        return [json.loads(stored) for stored in pipe.execute()]


def select(store: Store, wanted: AuditFilter, last: int = 0) -> list[AuditRecord]:
    """For a single search: the records wanted, or only the `last` so many, oldest first."""
    if wanted == AuditFilter():
        return list(audit.read(store, -last))
    index = AuditIndex(store)
    return index.records(index.places(wanted)[-last:])
