"""The parts of a daemon, how they are joined, and the tasks that run in the background."""

import logging
import socket
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import Any
from wsgiref.types import WSGIApplication

from watchlist.daemon import gauges, http
from watchlist.daemon.alarms import Alarms
from watchlist.daemon.analysis import Analysis
from watchlist.daemon.annotate import Annotator
from watchlist.daemon.camera import Camera
from watchlist.daemon.dispatch import Dispatch
from watchlist.daemon.fleet import Fleet
from watchlist.daemon.follower import Follower
from watchlist.daemon.heartbeat import Heartbeat
from watchlist.daemon.inbox import Inbox
from watchlist.daemon.metrics import Metrics
from watchlist.daemon.offer import Offer
from watchlist.daemon.plan import CameraPlan
from watchlist.daemon.recorder import STORING, Recorder
from watchlist.daemon.vitals import Vitals
from watchlist.daemon.workers import Workers
from watchlist.settings import Settings
from watchlist.store import erasure
from watchlist.store.records import Alarm
from watchlist.store.store import Store
from watchlist.text import counted
from watchlist.vision.encoder import Encoder

log = logging.getLogger(__name__)

_FOLLOWING, _REPORTING = "following the list", "reporting status"
VITAL_TASKS = (_FOLLOWING, STORING, _REPORTING)
"""A daemon is not ready while one of these fails."""

_FOLLOW_EVERY_S = 0.2  # How long an erased person can still raise an alarm.
_REPORT_EVERY_S = 2  # Several reports fit into the silence after which a daemon counts as gone.
_TIDY_EVERY_S = 5  # How late expiry is, and how many passages a crash leaves uncounted.
_RATE_EVERY_S = 60  # It reads a week of alarms, and moves slowly.
_FRAME_WAIT_S = 0.25  # How long a signal waits while no camera has a frame.
_SIGN_OFF_S = 4  # For the last deliveries and the audit record. A stalled Redis gets no longer.


@dataclass(frozen=True)
class Orders:
    """What a reload can change."""

    plans: list[CameraPlan]
    far: float


@dataclass(frozen=True)
class Outputs:
    """Where results go besides the store. `announce` gets an alarm's public form, at once."""

    announce: Callable[[Alarm, dict[str, Any]], None]
    annotators: Mapping[str, Annotator]
    pages: WSGIApplication


class Components:
    """Making them needs Redis and starts no thread, so it can be tried again."""

    def __init__(
        self,
        settings: Settings,
        orders: Orders,
        store: Store,
        encoder: Encoder,
        outputs: Outputs,
        workers: Workers,
        metrics: Metrics,
        author: str,
    ) -> None:
        self._settings, self._orders, self._store, self._encoder = settings, orders, store, encoder
        self._outputs, self._workers, self._metrics = outputs, workers, metrics
        self._author = author
        self._urls: dict[str, str] = {}

        self._inbox = Inbox[Offer](encoder.backend.batch)
        camera = partial(
            Camera,
            inbox=self._inbox,
            metrics=metrics,
            skip_still=not outputs.annotators,
            detector=encoder.detector,
        )
        self._fleet = Fleet(workers, encoder.backend, camera)
        self._heartbeat = Heartbeat(store, self._fleet)
        self._follower = Follower(store, encoder, orders.far, metrics)
        self._dispatch = Dispatch(store, settings, self._from_memory, metrics)
        self._recorder = Recorder(
            store, settings.delivery.spool_mb, workers, metrics, self._announce
        )
        self._alarms = Alarms(encoder, self._recorder, metrics)
        self._analysis = Analysis(
            encoder, settings.detection.side, metrics, self._alarms, outputs.annotators
        )
        self._audit("run-start", orders.plans)

    def start(self, metrics_url: str, vitals: Vitals) -> None:
        """Start the readers, the pages and the background tasks."""
        store, workers, review = self._store, self._workers, self._settings.review
        backend, listed = self._encoder.backend.name, self._follower.matcher.scope().size
        self._metrics.info.labels(version("watchlist"), backend, self._encoder.fingerprint).set(1)
        page = http.serve_pages(workers, review, self._outputs.pages)
        self._urls = {"review": page, "metrics": metrics_url}
        log.info("%d listed, target false alarm rate %g, on %s", listed, self._orders.far, backend)
        self._recorder.start()
        self._watch(self._orders.plans)
        report = partial(self._report, vitals)
        workers.attempt(_FOLLOWING, self._follower.follow)
        workers.attempt(_REPORTING, report)
        workers.repeat(_FOLLOWING, _FOLLOW_EVERY_S, self._follower.follow)
        workers.repeat(_REPORTING, _REPORT_EVERY_S, report)
        workers.repeat("erasing what has expired", _TIDY_EVERY_S, partial(erasure.purge, store))
        count = partial(self._alarms.footfall.save, store)
        workers.repeat("counting passages", _TIDY_EVERY_S, count)
        rate = partial(gauges.read_false_alarms, store, self._metrics)
        workers.repeat("measuring false alarms", _RATE_EVERY_S, rate)
        self._dispatch.start(workers, http.page_address(review, page))
        log.info("review page at %(review)s, metrics at %(metrics)s", self._urls)

    def analyse(self) -> bool:
        """Analyse the frames that are waiting. False once every source is a file that is read."""
        ended = self._fleet.ended
        if offers := self._inbox.take(0 if ended else _FRAME_WAIT_S):
            self._analysis.run(offers, self._follower.matcher)
        return bool(offers) or not ended

    def obey(self, orders: Orders) -> None:
        """Change the cameras and the target."""
        self._follower.far = orders.far
        self._watch(orders.plans)
        self._workers.attempt_aside("auditing", partial(self._audit, "run-reload", orders.plans))
        log.info("reloaded: %s", counted(len(orders.plans), "camera"))

    def unread_files(self) -> list[str]:
        """What was wrong with each file that could not be read whole."""
        return [f"{c.name}: {c.problem}" for c in self._fleet if c.state == "ended" and c.problem]

    def close(self) -> None:
        """Stop reading, store what was raised, and sign off."""
        self._fleet.follow([])
        self._inbox.close()
        self._recorder.close()
        self._workers.attempt_aside("signing off", self._sign_off).join(_SIGN_OFF_S)

    def _watch(self, plans: list[CameraPlan]) -> None:
        self._fleet.follow(plans)
        for plan in plans:
            if not self._follower.matcher.scope(plan.lists).size:
                log.warning("camera %s has nobody to watch for yet", plan.source.name)

    def _announce(self, alarm: Alarm, name: str) -> None:
        log.info("alarm %s on %s", alarm.id, alarm.camera)
        self._outputs.announce(alarm, self._from_memory(alarm, name))

    def _from_memory(self, alarm: Alarm, name: str | None = None) -> dict[str, Any]:
        known, ref, lists = self._follower.labels(alarm.entry) or (None, None, None)
        return alarm.public(name or known, ref, lists)

    def _report(self, vitals: Vitals) -> None:
        facts = {
            "backend": self._encoder.backend.name,
            "far": self._follower.matcher.far,
            "list_version": self._follower.version,
            "problems": vitals.problems((_FOLLOWING, STORING)),
            "backlog": self._dispatch.backlog(),
        }
        self._heartbeat.publish(facts | self._urls)
        gauges.read_site(self._store, self._metrics)

    def _audit(self, action: str, plans: list[CameraPlan]) -> None:
        details = {
            "run": self._heartbeat.id,
            "host": socket.gethostname(),
            "far": self._follower.far,
            "profile": self._follower.matcher.profile.id,
            "cameras": [plan.source.name for plan in plans],
        }
        self._store.commit(self._author, action, lambda _: details)

    def _sign_off(self) -> None:
        self._alarms.footfall.save(self._store)
        self._audit("run-stop", [])
        self._heartbeat.withdraw()
        self._dispatch.finish(_SIGN_OFF_S - 1)
