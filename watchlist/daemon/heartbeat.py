"""What a daemon tells the store about itself, for `status` and the review page."""

import os
import socket
import time
from collections.abc import Mapping
from typing import Any

from watchlist.daemon.fleet import Fleet
from watchlist.store import daemons
from watchlist.store.records import new_id
from watchlist.store.store import Store


class Heartbeat:
    """One daemon's entry among the running ones."""

    def __init__(self, store: Store, fleet: Fleet) -> None:
        self.id = new_id()
        self._store, self._fleet = store, fleet
        self._process = {"host": socket.gethostname(), "pid": os.getpid(), "started": time.time()}

    def publish(self, facts: Mapping[str, Any]) -> None:
        """Say that the daemon is alive, with these facts and each camera's state."""
        cameras = [{"name": c.name, "state": c.state, "problem": c.problem} for c in self._fleet]
        daemons.publish(self._store, self.id, {**self._process, **facts, "cameras": cameras})

    def withdraw(self) -> None:
        """Say that the daemon has stopped."""
        daemons.withdraw(self._store, self.id)
