"""One camera of a daemon: its reader, what analysis remembers of it, and its state."""

import logging
import time
from datetime import datetime
from functools import partial

from watchlist.compute.cpu.live import LONGEST_REST_S
from watchlist.daemon.health import SILENT_AFTER_S, FeedHealth, Verdict
from watchlist.daemon.inbox import Inbox
from watchlist.daemon.lookout import Lookout
from watchlist.daemon.metrics import Metrics
from watchlist.daemon.offer import Offer, Outlet, Watch
from watchlist.daemon.orientation import Orientation
from watchlist.daemon.plan import CameraPlan
from watchlist.daemon.reader import Reader
from watchlist.vision.detect import Detector

log = logging.getLogger(__name__)

STATES = ("connecting", "ok", "blank", "frozen", "turned", "down", "off-hours", "standby", "ended")
_NO_FAULT = ("ok", "off-hours")


class Camera:
    """Joins the reader to the watch by an outlet, so that neither holds the other."""

    def __init__(
        self,
        plan: CameraPlan,
        inbox: Inbox[Offer],
        metrics: Metrics,
        skip_still: bool = True,
        detector: Detector | None = None,
    ) -> None:
        self.name = plan.source.name
        self._metrics, self._detector = metrics, detector
        self._watch = Watch(self.name, *plan.recognisers())
        outlet = Outlet(inbox, self._watch)
        self.reader = Reader(plan, outlet, metrics, skip_still)
        self.reader.orientation = self._new_orientation()
        self.lookout = Lookout(self.reader, outlet) if plan.source.live and skip_still else None
        for counter in (metrics.alarms, metrics.passages):
            counter.labels(self.name)
        self._announced, self._advised = Verdict("connecting"), ""
        for state in STATES:
            gauge = metrics.camera_state.labels(self.name, state)
            gauge.set_function(partial(self._is_in, state))

    @property
    def plan(self) -> CameraPlan:
        """What it is following now."""
        return self.reader.plan

    @property
    def state(self) -> str:
        """One of `STATES`."""
        return self.verdict().state

    @property
    def problem(self) -> str:
        """Why it is in that state, if that is not plain."""
        return self.verdict().problem

    def verdict(self) -> Verdict:
        """Judged by whoever asks, since a reader that hangs could not report itself."""
        reader, plan = self.reader, self.plan
        if not plan.source.live:
            return Verdict("ok") if reader.ending is None else Verdict("ended", reader.ending)
        if reader.standby:
            return Verdict("standby", "another daemon is watching it")
        if not plan.on_duty(datetime.now()):
            return Verdict("off-hours")
        patience_s = SILENT_AFTER_S + 2 * reader.demand.period_s
        if plan.sub_stream:
            patience_s += LONGEST_REST_S
        verdict = reader.health.judge(time.monotonic(), patience_s)
        return (
            Verdict("turned", self._advice) if verdict.state == "ok" and self._advice else verdict
        )

    def announce(self) -> None:
        """Log the state if it has changed."""
        if not self.plan.source.live:
            if self._advice and not self._advised:
                self._advised = self._advice
                log.warning("%s: %s in the config file", self.name, self._advice)
        elif (verdict := self.verdict()) != self._announced and verdict.state != "connecting":
            self._announced = state, problem = verdict
            level = logging.INFO if state in _NO_FAULT else logging.WARNING
            log.log(level, "camera %s is %s%s", self.name, state, problem and f": {problem}")

    def follow(self, plan: CameraPlan) -> None:
        """Take new settings, and remember who is in view. Only analysis's thread may call this."""
        observer, watcher = self._watch.observer, self._watch.watcher
        fresh, _ = plan.recognisers()
        observer.min_face_px, observer.ignore = fresh.min_face_px, fresh.ignore
        observer.tracker.lost_after_s = fresh.tracker.lost_after_s
        watcher.passages.retime(plan.passage_gap_s, fresh.tracker.lost_after_s)
        watcher.lists = plan.lists
        moved, self.reader.plan = plan.source != self.plan.source, plan
        if moved:
            self.reader.health = FeedHealth(time.monotonic())
            self.reader.orientation = self._new_orientation()

    def retire(self) -> None:
        """Stop at the next frame. Only the reader may close its connection."""
        self.announce()
        self.reader.retired.set()
        for state in STATES:
            self._metrics.camera_state.remove(self.name, state)

    @property
    def _advice(self) -> str:
        return self.reader.orientation.advice if self.reader.orientation else ""

    def _is_in(self, state: str) -> bool:
        return self.state == state

    def _new_orientation(self) -> Orientation | None:
        return Orientation(self._detector, self.plan.source.rotate) if self._detector else None
