"""Delivery to all of a site's receivers."""

import logging
import time
from collections.abc import Callable
from functools import partial

from watchlist.daemon.courier import Courier
from watchlist.daemon.metrics import Metrics
from watchlist.daemon.payloads import Payload, Payloads
from watchlist.daemon.receivers import Receiver, make_receiver
from watchlist.daemon.workers import Workers
from watchlist.settings import Settings
from watchlist.settings.daemon import Mqtt, Webhook
from watchlist.store import entries
from watchlist.store.records import Alarm
from watchlist.store.store import Store
from watchlist.text import folded

log = logging.getLogger(__name__)

_PRESENCE_EVERY_S = 1  # How long the status topic can say `offline` while a daemon runs.
_POLL_S = 0.05


class Dispatch:
    """A courier for each receiver. Events are kept for them from the moment that it is made."""

    def __init__(
        self,
        store: Store,
        settings: Settings,
        from_memory: Callable[[Alarm], Payload],
        metrics: Metrics,
    ) -> None:
        self._metrics = metrics
        self._couriers: list[Courier] = []
        self._presence = None
        patience_s = settings.delivery.give_up_hours * 3600
        for wishes in settings.delivery.receivers:
            receiver: Receiver
            if isinstance(wishes, Mqtt):
                from watchlist.daemon.presence import Presence

                receiver = self._presence = Presence(wishes, store)
            else:
                receiver = make_receiver(wishes)
            self._couriers.append(
                Courier(store, wishes, receiver, from_memory, patience_s, metrics)
            )
            _warn_of_unknown_names(wishes, store, settings)

    def start(self, workers: Workers, page: str) -> None:
        """Start delivering, with links to the review page at this address."""
        if self._presence:
            workers.repeat("staying online on mqtt", _PRESENCE_EVERY_S, self._presence.keep_up)
        for courier in self._couriers:
            step = partial(courier.step, Payloads(courier.settings, page))
            workers.repeat(f"delivering to {courier.name}", 0, step)

    def backlog(self) -> dict[str, int]:
        """How many events each receiver lacks. Also brings the metrics up to date."""
        backlog = {courier.name: courier.outbox.backlog() for courier in self._couriers}
        for name, count in backlog.items():
            self._metrics.backlog.labels(name).set(count)
        return backlog

    def finish(self, seconds: float) -> None:
        """Give the couriers this long to deliver what is left. The next run delivers the rest."""
        deadline = time.monotonic() + seconds
        while any(self.backlog().values()) and time.monotonic() < deadline:
            time.sleep(_POLL_S)


def _warn_of_unknown_names(wishes: Webhook | Mqtt, store: Store, settings: Settings) -> None:
    """A mistyped filter lets nothing through. It is no error, as the list may be made later."""
    for kind, asked, known in (
        ("list", wishes.lists, entries.list_names(store)),
        ("camera", wishes.cameras, [camera.name for camera in settings.cameras]),
    ):
        for name in asked:
            if folded(name) not in map(folded, known):
                log.warning("%s asks for the %s %s, but there is none", wishes.name, kind, name)
