"""What a daemon tells the store about itself, for `status` and the review page."""

import os
import socket
import threading
import time
from collections.abc import Mapping
from typing import Any

from watchlist.compute.source import Source
from watchlist.daemon.camera import Camera
from watchlist.daemon.fleet import Fleet
from watchlist.store import daemons
from watchlist.store.records import new_id
from watchlist.store.store import Store

_THIS_MACHINE = ("localhost", "127.", "[::1]")


class Heartbeat:
    """One daemon's entry among the running ones."""

    def __init__(self, store: Store, fleet: Fleet) -> None:
        self.id = new_id()
        self._store, self._fleet = store, fleet
        self._process = {"host": socket.gethostname(), "pid": os.getpid(), "started": time.time()}
        self._speaking, self._withdrawn = threading.Lock(), False

    def publish(self, facts: Mapping[str, Any]) -> None:
        """Say that the daemon is alive, and stand by on each camera that another one watches."""
        with self._speaking:
            # A daemon has no cameras only while it stops, and they must not look retired.
            if self._withdrawn or not (cameras := list(self._fleet)):
                return
            status = {**self._process, **facts, "cameras": [_report(c) for c in cameras]}
            taken = daemons.publish(self._store, self.id, status)
        for camera in cameras:
            camera.reader.standby = camera.name in taken

    def withdraw(self) -> None:
        """Say that the daemon has stopped."""
        with self._speaking:
            self._withdrawn = True
            daemons.withdraw(self._store, self.id)


def _report(camera: Camera) -> dict[str, str | None]:
    place = {"origin": camera.plan.origin, "address": _address(camera.plan.source)}
    return {"name": camera.name, **camera.verdict()._asdict(), **place}


def _address(source: Source) -> str | None:
    """Tells apart two cameras of one name, at two places that share a store."""
    if not source.live:
        return None
    local = source.kind == "device" or source.host.startswith(_THIS_MACHINE)
    return socket.gethostname() if local else source.host
