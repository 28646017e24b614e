"""Brings a store that an earlier release wrote up to this one's format."""

import json

from watchlist.errors import StoreError
from watchlist.store import alarms, entries, keys, profiles
from watchlist.store.store import Store

_SILENT_AFTER_S = 8  # Daemons of format 1 speak every 2 seconds.


def _to_2(store: Store) -> None:
    entries.reindex(store)
    alarms.reindex(store)
    profiles.migrate(store)


# Each step is safe to repeat, after a crash or beside another process that is taking it too.
_STEPS = {2: _to_2}


def migrate(store: Store, stored_format: int) -> None:
    """Take each step after `stored_format`. Earlier releases then refuse the store."""
    _require_no_daemon(store)
    for version in range(stored_format + 1, keys.FORMAT_VERSION + 1):
        _STEPS[version](store)
        store.redis.set(keys.FORMAT, version)


def _require_no_daemon(store: Store) -> None:
    """An earlier daemon would go on writing in its format, and its alarms would not be found."""
    pipe = store.redis.pipeline().get(keys.FORMAT).hvals(keys.DAEMONS).time()
    stored_format, statuses, (now, _) = pipe.execute()
    if int(stored_format) == keys.FORMAT_VERSION:  # Another process has just converted it.
        return
    for status in map(json.loads, statuses):
        if now - status["seen"] <= _SILENT_AFTER_S:
            raise StoreError(
                f"a daemon of an earlier version is using this store (process {status['pid']} on "
                f"{status['host']}); stop every such daemon, so that the store can be converted"
            )
