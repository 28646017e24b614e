"""What receivers are sent. `docs/integration.md` describes each field."""

import base64
import time
from dataclasses import dataclass
from typing import Any

from watchlist.settings.daemon import EventKind, Subscription
from watchlist.store import alarms
from watchlist.store.outbox import Event
from watchlist.store.records import Alarm, Case, Review, new_id
from watchlist.store.store import Store
from watchlist.text import iso

Payload = dict[str, Any]

_TEST = "Test event"


@dataclass(frozen=True)
class Payloads:
    """Words events for one receiver. `page` is the address of the review page."""

    subscription: Subscription
    page: str

    def of_camera(self, event: Event) -> Payload:
        """A camera's new state."""
        return _envelope(event) | {
            "camera": event.camera,
            "time": iso(event.time),
            "state": event.state,
            "previous": event.previous or None,
            "problem": event.problem or None,
        }

    def of_case(self, event: Event, case: Case, line: Payload, store: Store) -> Payload:
        """An alarm or a decision, from the alarm's public form and its review as it is now."""
        entry, asked = case.entry, self.subscription.include
        face = alarms.face(store, case.alarm) if entry and "image" in asked else None
        reason = entry.reason if entry else None
        return self._about_alarm(event, line, case.review, reason, face)

    def of_test(self, kind: EventKind) -> Payload:
        """A made-up event with the fields of a real one, and `test: true`."""
        now = time.time()
        event = Event(new_id(), kind, now, camera=_TEST, state="ok", previous="connecting")
        if kind == "camera.health":
            return self.of_camera(event) | {"test": True}
        alarm = Alarm(
            id=event.id,
            entry=new_id(),
            camera=_TEST,
            time=now,
            offset_s=0.0,
            psi=0.0,
            threshold=0.0,
            box=[0, 0, 0, 0],
            rarity=1.0,
            far=0.0,
            profile="test",
        )
        marks: Payload = {"test": True, "url": self.page}
        if kind != "alarm":
            marks["state"] = kind.removeprefix("alarm.")
        return self._about_alarm(event, alarm.public(_TEST), Review(), _TEST, None) | marks

    def _about_alarm(
        self, event: Event, line: Payload, review: Review, reason: str | None, face: bytes | None
    ) -> Payload:
        payload = line | _envelope(event) | {"url": f"{self.page}/alarms/{line['id']}"}
        if event.kind != "alarm":
            payload |= {"state": review.state, "decided": iso(event.time)}
        extras = {"reason": reason, "image": base64.b64encode(face).decode() if face else None}
        return payload | {name: extras[name] for name in self.subscription.include}


def _envelope(event: Event) -> Payload:
    return {"type": event.kind, "event_id": event.id}
