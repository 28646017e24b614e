"""The daemon's life: starting its parts, the analysis loop, reloading and stopping."""

import logging
import socket
import time
from collections.abc import Callable, Mapping
from functools import partial
from importlib.metadata import version
from typing import Any
from wsgiref.types import WSGIApplication

from watchlist.daemon import http, systemd
from watchlist.daemon.alarms import Alarms
from watchlist.daemon.analysis import Analysis
from watchlist.daemon.annotate import Annotator
from watchlist.daemon.camera import Camera, Offer
from watchlist.daemon.fleet import Fleet
from watchlist.daemon.follower import Follower
from watchlist.daemon.heartbeat import Heartbeat
from watchlist.daemon.inbox import Inbox
from watchlist.daemon.metrics import Metrics
from watchlist.daemon.plan import CameraPlan
from watchlist.daemon.recorder import Recorder
from watchlist.daemon.workers import Workers
from watchlist.errors import WatchlistError
from watchlist.settings import Settings
from watchlist.store import alarms, erasure, outbox
from watchlist.store.records import Alarm
from watchlist.store.store import Store
from watchlist.text import counted
from watchlist.vision.encoder import Encoder

log = logging.getLogger(__name__)

_STUCK_AFTER_S = 30
_NEEDED_TO_BE_READY = ("following the list", "storing alarms", "reporting status")


class Service:
    """`run` blocks. `stop` and `reload` only set a flag, so signal handlers may call them.

    `plan` gives the cameras and the target rate, at the start and after each `reload`.
    """

    def __init__(
        self,
        settings: Settings,
        store: Store,
        encoder: Encoder,
        plan: Callable[[], tuple[list[CameraPlan], float]],
        announce: Callable[[Alarm, str], None],
        annotators: Mapping[str, Annotator],
        pages: WSGIApplication,
        author: str,
    ) -> None:
        self._store, self._encoder, self._plan, self._author = store, encoder, plan, author
        self._settings, self._pages = settings, pages
        self._metrics, self._workers = Metrics(), Workers()
        self._inbox = Inbox[Offer](encoder.backend.batch)
        camera = partial(
            Camera, inbox=self._inbox, metrics=self._metrics, skip_still=not annotators
        )
        self._fleet = Fleet(self._workers, encoder.backend, camera)
        self._progress = time.monotonic()
        self._stop_asked = self._reload_asked = False
        self._urls: dict[str, str] = {}

        self._first_plans, far = plan()
        self._follower = Follower(store, encoder, far, self._metrics)
        self._heartbeat = Heartbeat(store, self._fleet)
        delivery, self._couriers = settings.delivery, []
        if delivery.receivers:
            from watchlist.daemon.courier import Courier

            patience_s = delivery.give_up_hours * 3600
            self._couriers = [
                Courier(store, r, patience_s, self._metrics) for r in delivery.receivers
            ]
        self._recorder = Recorder(store, delivery.spool_mb, self._workers, self._metrics, announce)
        raised = Alarms(encoder, self._recorder, self._metrics)
        self._analysis = Analysis(
            encoder, settings.detection.side, self._metrics, raised, annotators
        )

    def stop(self) -> None:
        """End the run soon."""
        self._stop_asked = True

    def reload(self) -> None:
        """Read the cameras and the target again soon."""
        self._reload_asked = True

    def run(self) -> list[str]:
        """Watch until the files end or `stop` is called. Returns whatever went wrong."""
        self._start()
        try:
            while not (self._stop_asked or self._workers.stopping.is_set()):
                ended = self._fleet.ended
                if offers := self._inbox.take(0 if ended else 0.25):
                    self._analysis.run(offers, self._follower.matcher)
                elif ended:
                    break
                if time.monotonic() - self._progress > 0.5:
                    self._progress = time.monotonic()
                    systemd.notify("WATCHDOG=1")
                if self._reload_asked:
                    self._reload()
            problems = [
                f"{c.name}: {c.problem}" for c in self._fleet if c.state == "ended" and c.problem
            ]
        finally:
            self._finish()
        if self._workers.crashed:
            problems.append("a part of the daemon failed")
        return problems

    def _start(self) -> None:
        store, workers, metrics = self._store, self._workers, self._metrics
        backend = self._encoder.backend.name
        metrics.info.labels(version("watchlist"), backend, self._encoder.fingerprint).set(1)
        metrics.ready.set_function(lambda: not self._not_ready())
        checks = {"/healthz": self._not_alive, "/readyz": self._not_ready}
        self._urls = http.start(workers, self._settings, self._pages, metrics.registry, checks)
        self._audit("run-start", self._first_plans)
        listed = self._follower.matcher.scope().size
        log.info(
            "%d listed, target false alarm rate %g, on %s", listed, self._follower.far, backend
        )
        log.info("review page at %(review)s, metrics at %(metrics)s", self._urls)
        self._watch(self._first_plans)
        workers.attempt("reporting status", self._report)
        workers.repeat("following the list", 0.2, self._follower.follow)
        workers.repeat("reporting status", 2, self._report)
        workers.repeat("erasing what has expired", 5, partial(erasure.purge, store))
        for courier in self._couriers:
            workers.repeat(f"delivering to {courier.name}", 0, courier.step)
        systemd.notify("READY=1")

    def _watch(self, plans: list[CameraPlan]) -> None:
        self._fleet.follow(plans)
        for plan in plans:
            if not self._follower.matcher.scope(plan.lists).size:
                log.warning("camera %s has nobody to watch for yet", plan.source.name)

    def _reload(self) -> None:
        self._reload_asked = False
        try:
            plans, self._follower.far = self._plan()
        except (WatchlistError, OSError) as error:
            log.error("not reloaded, so nothing changes: %s", error)
            return
        self._watch(plans)
        record = partial(
            self._workers.attempt, "auditing", partial(self._audit, "run-reload", plans)
        )
        self._workers.spawn("auditing", record)
        log.info("reloaded: %s", counted(len(plans), "camera"))

    def _report(self) -> None:
        store, metrics = self._store, self._metrics
        metrics.pending.set(alarms.pending_count(store))
        metrics.dead_letters.set(outbox.dead_letter_count(store))
        backlog = {courier.name: courier.outbox.backlog() for courier in self._couriers}
        for name, count in backlog.items():
            metrics.backlog.labels(name).set(count)
        facts = {
            "backend": self._encoder.backend.name,
            "far": self._follower.matcher.far,
            "list_version": self._follower.version,
            "backlog": backlog,
        }
        self._heartbeat.publish(facts | self._urls)

    def _not_alive(self) -> list[str]:
        return ["analysis is stuck"] if time.monotonic() - self._progress > _STUCK_AFTER_S else []

    def _not_ready(self) -> list[str]:
        failing = dict(self._workers.failing)
        return self._not_alive() + [
            f"{j}: {failing[j]}" for j in _NEEDED_TO_BE_READY if j in failing
        ]

    def _audit(self, action: str, plans: list[CameraPlan]) -> None:
        details: dict[str, Any] = {
            "run": self._heartbeat.id,
            "host": socket.gethostname(),
            "far": self._follower.far,
        }
        details |= {
            "profile": self._follower.matcher.profile.id,
            "cameras": [p.source.name for p in plans],
        }
        self._store.commit(self._author, action, lambda _: details)

    def _finish(self) -> None:
        systemd.notify("STOPPING=1")
        self._fleet.follow([])
        self._inbox.close()
        self._recorder.close(hurried=lambda: self._stop_asked)
        self._workers.spawn(
            "signing off", partial(self._workers.attempt, "signing off", self._sign_off)
        ).join(4)
        self._workers.stopping.set()
        if waiting := self._recorder.unstored():
            log.warning(
                "Redis lacks %s; spooled ones follow when it is back", counted(waiting, "alarm")
            )

    def _sign_off(self) -> None:
        deadline = time.monotonic() + 3
        while any(c.outbox.backlog() for c in self._couriers) and time.monotonic() < deadline:
            time.sleep(0.05)
        self._workers.stopping.set()
        self._audit("run-stop", [])
        self._heartbeat.withdraw()
