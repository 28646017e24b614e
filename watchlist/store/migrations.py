"""Brings a store that an earlier release wrote up to this one's format."""

from watchlist.store import alarms, entries, keys
from watchlist.store.store import Store


def _to_2(store: Store) -> None:
    entries.reindex(store)
    alarms.reindex(store)


# Each step is safe to repeat, after a crash or beside another process that is taking it too.
_STEPS = {2: _to_2}


def migrate(store: Store, stored_format: int) -> None:
    """Take each step after `stored_format`. Earlier releases then refuse the store."""
    for version in range(stored_format + 1, keys.FORMAT_VERSION + 1):
        _STEPS[version](store)
        store.redis.set(keys.FORMAT, version)
