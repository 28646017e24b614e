"""What running daemons say about themselves, for `status` and the review page."""

import json
from typing import Any

from watchlist.store import keys
from watchlist.store.store import Store

_SILENT_AFTER_S = 8


def publish(store: Store, daemon: str, status: dict[str, Any]) -> None:
    """Say that a daemon is alive. The time is the server's, since machines' clocks differ."""
    store.redis.hset(keys.DAEMONS, daemon, json.dumps(status | {"seen": store.redis.time()[0]}))


def withdraw(store: Store, daemon: str) -> None:
    """Say that a daemon has stopped."""
    store.redis.hdel(keys.DAEMONS, daemon)


def running(store: Store) -> list[dict[str, Any]]:
    """The status of each daemon that spoke lately. The others are forgotten."""
    stored, (now, _) = store.redis.pipeline().hgetall(keys.DAEMONS).time().execute()
    statuses = {daemon: json.loads(status) for daemon, status in sorted(stored.items())}
    if silent := [d for d, status in statuses.items() if now - status["seen"] > _SILENT_AFTER_S]:
        store.redis.hdel(keys.DAEMONS, *silent)
    return [status for daemon, status in statuses.items() if daemon not in silent]
