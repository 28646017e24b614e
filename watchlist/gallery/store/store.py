"""An open store, and the audited transaction that every change goes through."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from redis import BusyLoadingError, Redis

from watchlist.config import Config
from watchlist.errors import StoreError
from watchlist.gallery.store import audit, keys
from watchlist.gallery.store.connection import connect
from watchlist.gallery.store.spool import Spool

_CHANGES_KEPT = 5000


class Store:
    """Methods here and in this package raise `redis.RedisError` when the server is away."""

    def __init__(self, config: Config, timeout_s: float = 30) -> None:
        self.config = config
        self.redis = connect(config, timeout_s)
        self.spool = Spool(config.home / "spool")
        stored = self._format()
        if stored is None:
            self.redis.set(keys.FORMAT, keys.FORMAT_VERSION, nx=True)
        elif int(stored) > keys.FORMAT_VERSION:
            raise StoreError(
                f"the store has format {int(stored)}, and this watchlist reads up to "
                f"{keys.FORMAT_VERSION}; upgrade it"
            )

    def _format(self) -> Any:
        while True:
            with suppress(BusyLoadingError):
                return self.redis.get(keys.FORMAT)
            time.sleep(0.02)

    def commit(
        self, author: str, action: str, change: Callable[[Redis], dict[str, Any] | None]
    ) -> bool:
        """Make a change and its audit record together, or neither. True if there was one.

        `change` reads from `self.redis`, queues writes on its argument, and returns the record's
        details, or None if there is nothing to do. It runs again if anyone else commits meanwhile.
        """

        def attempt(pipe: Any) -> None:
            head = (pipe.get(keys.AUDIT_HEAD) or audit.START.encode()).decode()
            pipe.multi()
            if (details := change(pipe)) is not None:
                pipe.set(keys.FORMAT, keys.FORMAT_VERSION, nx=True)
                audit.append(pipe, [audit.chained(head, author, action, details)])

        return bool(self.redis.transaction(attempt, keys.AUDIT_HEAD))

    def version(self) -> int:
        """How many times the list or the profile has changed."""
        return int(self.redis.get(keys.VERSION) or 0)


def announce(pipe: Redis, entries: Sequence[str] | None) -> None:
    """Tell daemons which entries changed, or with None, to read everything again."""
    pipe.incr(keys.VERSION)
    pipe.xadd(keys.CHANGES, {"ids": " ".join(entries or "*")}, maxlen=_CHANGES_KEPT)
