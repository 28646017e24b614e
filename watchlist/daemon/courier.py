"""Delivers the alarm stream to one receiver, at least once."""

import logging
import time

from watchlist.daemon.metrics import Metrics
from watchlist.daemon.receivers import TIMEOUT_S, make_receiver
from watchlist.errors import DeliveryError
from watchlist.settings.daemon import Mqtt, Webhook
from watchlist.store import alarms
from watchlist.store.outbox import Outbox, Parcel
from watchlist.store.store import Store

log = logging.getLogger(__name__)


class Courier:
    """Each has a thread and a place in the stream of its own, so a slow one delays no other."""

    def __init__(
        self, store: Store, settings: Webhook | Mqtt, patience_s: float, metrics: Metrics
    ) -> None:
        self.name, self._patience_s = settings.name, patience_s
        self.outbox = Outbox(store, settings.name, retry_after_s=TIMEOUT_S + 1)
        self.outbox.subscribe()
        self._store, self._metrics = store, metrics
        self._receiver = make_receiver(settings)
        self._introduced = False
        self._failure: DeliveryError | None = None

    def step(self) -> None:
        """Try a new alarm and one that failed before. Raises while the receiver is failing."""
        if not self._introduced:
            self._receiver.introduce()
            self._introduced = True
        for message in self.outbox.due():
            self._deliver(message)
        if self._failure and self.outbox.backlog():
            raise DeliveryError(str(self._failure))

    def _deliver(self, parcel: Parcel) -> None:
        event = parcel.event
        found = alarms.by_ids(self._store, [event.alarm]) if event.kind == "alarm" else []
        if not found:
            self.outbox.done(parcel)
            return
        (case,) = found
        try:
            self._receiver.send(case.alarm.public(case.entry.name if case.entry else None))
        except DeliveryError as error:
            self._failure = error
            self._metrics.deliveries.labels(self.name, "failed").inc()
            if error.refused or time.time() - event.time > self._patience_s:
                log.error("gave up delivering alarm %s to %s: %s", event.id, self.name, error)
                self.outbox.give_up(parcel, str(error))
        else:
            self._failure = None
            self._metrics.deliveries.labels(self.name, "delivered").inc()
            self.outbox.done(parcel)
