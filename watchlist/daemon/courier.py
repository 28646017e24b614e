"""Delivers to one receiver the events that it asked for, each at least once."""

import logging
from collections.abc import Callable

from watchlist.daemon.metrics import Metrics
from watchlist.daemon.payloads import Payload, Payloads
from watchlist.daemon.receivers import TIMEOUT_S, Receiver
from watchlist.errors import DeliveryError
from watchlist.settings.daemon import Mqtt, Webhook
from watchlist.store import alarms
from watchlist.store.outbox import Outbox, Parcel
from watchlist.store.records import Alarm
from watchlist.store.store import Store

log = logging.getLogger(__name__)

RETRY_AFTER_S = TIMEOUT_S + 1
"""Any sooner, and another daemon would take over an event whose first try is still under way."""


class Courier:
    """Each has a thread and a place in the streams of its own, so a slow one delays no other.

    `from_memory` gives an alarm's public form from the daemon's own copy of the list.
    """

    def __init__(
        self,
        store: Store,
        settings: Webhook | Mqtt,
        receiver: Receiver,
        from_memory: Callable[[Alarm], Payload],
        patience_s: float,
        metrics: Metrics,
    ) -> None:
        self.name, self.settings = settings.name, settings
        self.outbox = Outbox(store, settings.name, RETRY_AFTER_S)
        self.outbox.subscribe()
        self._store, self._receiver, self._from_memory = store, receiver, from_memory
        self._patience_s, self._metrics = patience_s, metrics
        self._failure: str | None = None

    def step(self, payloads: Payloads) -> None:
        """Try new events and some that failed before. Raises while the receiver is failing."""
        for parcel in self.outbox.due():
            self._handle(parcel, payloads)
        if self._failure and self.outbox.backlog():
            raise DeliveryError(self._failure)
        self._failure = None

    def _handle(self, parcel: Parcel, payloads: Payloads) -> None:
        event, wishes = parcel.event, self.settings
        if event.kind not in wishes.events:
            self.outbox.done(parcel)
        elif event.kind != "camera.health":
            self._handle_alarm(parcel, payloads)
        elif wishes.takes_camera(event.camera):
            self._send(parcel, payloads.of_camera(event))
        else:
            self.outbox.done(parcel)

    def _handle_alarm(self, parcel: Parcel, payloads: Payloads) -> None:
        wishes = self.settings
        case = next(iter(alarms.by_ids(self._store, [parcel.event.alarm])), None)
        if case is None or not wishes.takes_camera(case.alarm.camera):
            self.outbox.done(parcel)
            return
        line = case.announcement()
        if case.entry is None and self._store.loss():  # Then nobody erased the entry.
            line = self._from_memory(case.alarm)
        erased = line["person"] is None
        if not erased and not wishes.takes_lists(line["lists"]):
            self.outbox.done(parcel)
        elif erased and wishes.lists and not parcel.tried_before:
            # To send it might set off what is meant for another list, and to skip it might lose it.
            self._give_up(parcel, "its entry was erased, so its lists are unknown")
        else:
            self._send(parcel, payloads.of_case(parcel.event, case, line, self._store))

    def _send(self, parcel: Parcel, payload: Payload) -> None:
        try:
            self._receiver.send(payload)
        except DeliveryError as error:
            self._failure = str(error)
            self._metrics.deliveries.labels(self.name, "failed").inc()
            if error.refused or self._store.now() - parcel.event.time > self._patience_s:
                self._give_up(parcel, str(error))
        else:
            self._failure = None
            self._metrics.deliveries.labels(self.name, "delivered").inc()
            self.outbox.done(parcel)

    def _give_up(self, parcel: Parcel, cause: str) -> None:
        event = parcel.event
        log.error("gave up delivering %s %s to %s: %s", event.kind, event.id, self.name, cause)
        self.outbox.give_up(parcel, cause)
