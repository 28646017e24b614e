"""What the report says of the list itself: its changes, and the entries that need attention."""

import math
import threading
from array import array
from collections import defaultdict
from collections.abc import Collection, Sequence

from watchlist.store import audit, keys
from watchlist.store.period import Period
from watchlist.store.records import StoredPhoto
from watchlist.store.store import Store, Writes

POOR_PHOTOS = "watchlist:poor-photos"  # Sorted set, all at 0: entries that have no sharp photo.

# `Encoder.templates` shortens a soft photo's vector, from 1 down to 0.95. Higher flags more.
_SOFT_LENGTH = 0.96

# The audit log's actions that change the list, and what the report calls each.
_CHANGES = {
    "add": "added",
    "edit": "edited",
    "renew": "renewed",
    "add-photos": "edited",
    "remove-photo": "edited",
    "sync": "edited",
    "remove": "removed",
    "expire": "expired",
    "restore": "restored",
}


def note_photos(pipe: Writes, entry_id: str, photos: Sequence[StoredPhoto]) -> None:
    """Queue the record of whether these, an entry's only photos, are all poor."""
    if all(math.hypot(*array("f", photo.vector)) < _SOFT_LENGTH for photo in photos):
        pipe.zadd(POOR_PHOTOS, {entry_id: 0})
    else:
        forget(pipe, [entry_id])


def forget(pipe: Writes, ids: Collection[str]) -> None:
    """Queue the removal of one or more entries from this module's index."""
    pipe.zrem(POOR_PHOTOS, *ids)


def with_poor_photos(store: Store, start: int, count: int) -> tuple[list[str], int]:
    """A page of the ids of entries that have no sharp photo, and how many there are in all."""
    return _page(store, POOR_PHOTOS, 0, 0, start, count)


def expiring(store: Store, within_s: float, start: int, count: int) -> tuple[list[str], int]:
    """A page of the ids of entries that expire so soon, soonest first, and how many in all."""
    return _page(store, keys.EXPIRY, store.now(), store.now() + within_s, start, count)


def _page(
    store: Store, key: str, low: float, high: float, start: int, count: int
) -> tuple[list[str], int]:
    pipe = store.redis.pipeline()
    ids, total = pipe.zrangebyscore(key, low, high, start, count).zcount(key, low, high).execute()
    return [entry_id.decode() for entry_id in ids], total


class _ChangeTimes:
    """When each entry was changed. The log only grows, so a process parses each record once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._read = 0
        self._last: bytes | None = None
        self._times: dict[str, array[float]] = defaultdict(lambda: array("d"))

    def count(self, store: Store, period: Period) -> dict[str, int]:
        import numpy as np

        with self._lock:
            self._catch_up(store)
            times = {change: np.array(self._times[change]) for change in _CHANGES.values()}
        return {
            change: int(np.count_nonzero((own >= period.start) & (own < period.end)))
            for change, own in times.items()
        }

    def _catch_up(self, store: Store) -> None:
        pipe = store.redis.pipeline().lindex(keys.AUDIT, self._read - 1)
        same, length, last = pipe.llen(keys.AUDIT).lindex(keys.AUDIT, -1).execute()
        if same != self._last:  # Another store's log, or one that a restore has reordered.
            self._read = 0
            self._times.clear()
        for record in audit.with_actions(store, _CHANGES, self._read):
            if record["number"] <= length:
                times = self._times[_CHANGES[record["action"]]]
                times.extend(record["time"] for _ in audit.entries_in(record))
        self._read, self._last = length, last


_change_times = _ChangeTimes()


def changes(store: Store, period: Period) -> dict[str, int]:
    """How many times an entry was added, edited, renewed, removed, expired or restored."""
    return _change_times.count(store, period)
