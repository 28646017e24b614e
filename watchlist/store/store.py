"""An open store, and the audited transaction that every change goes through."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

from redis import BusyLoadingError, Redis, RedisError, ResponseError

from watchlist.config import Config
from watchlist.errors import StoreError
from watchlist.store import audit, keys
from watchlist.store.connection import connect
from watchlist.store.spool import Spool

_CHANGES_KEPT = 5000
SAFE_SETTINGS = {"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction"}

Writes: TypeAlias = Redis
"""A transaction's queue. Code outside this package only passes it on to the functions here."""

Unavailable: TypeAlias = RedisError
"""Raised when the server is away, or refuses a command."""


class Store:
    """Methods here and in this package raise `Unavailable` when the server is away."""

    def __init__(self, config: Config, timeout_s: float = 30) -> None:
        self.retention, self.reviewers = config.settings.retention, config.settings.review.reviewers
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

    def lossy_settings(self) -> dict[str, str] | None:
        """The server's settings that can lose data, each with its safe value. None if hidden."""
        try:
            actual = self.redis.config_get(*SAFE_SETTINGS)
        except ResponseError:
            return None
        return {key: value for key, value in SAFE_SETTINGS.items() if actual[key] != value}

    def version(self) -> int:
        """How many times the list or the profile has changed."""
        return int(self.redis.get(keys.VERSION) or 0)


def announce(pipe: Redis, entries: Sequence[str] | None) -> None:
    """Tell daemons which entries changed, or with None, to read everything again."""
    pipe.incr(keys.VERSION)
    pipe.xadd(keys.CHANGES, {"ids": " ".join(entries or "*")}, maxlen=_CHANGES_KEPT)
