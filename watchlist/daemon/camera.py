"""One camera's reader: connects, picks the frames to analyse, and knows the camera's health."""

import logging
import threading
import time
from dataclasses import dataclass, field
from datetime import datetime

from watchlist.compute.backend import Backend, Frame
from watchlist.compute.clock import Sampler
from watchlist.daemon.health import FeedHealth
from watchlist.daemon.inbox import Inbox
from watchlist.daemon.metrics import Metrics
from watchlist.daemon.motion import Motion
from watchlist.daemon.plan import CameraPlan
from watchlist.errors import VideoError
from watchlist.recognition.observe import Observer
from watchlist.recognition.passages import Passages
from watchlist.recognition.watcher import Watcher
from watchlist.vision.track import Tracker

log = logging.getLogger(__name__)

STATES = ("connecting", "ok", "blank", "frozen", "down", "off-hours", "ended")
_RETRY_S = (0.25, 2.0)


@dataclass(frozen=True)
class Offer:
    """A frame for analysis. Its offset runs on across reconnections. None ends a connection."""

    camera: "Camera"
    offset_s: float
    frame: Frame | None
    analysed: threading.Event = field(default_factory=threading.Event)


class Camera:
    """`read` runs on a thread that owns the connection. Analysis owns the tracks."""

    def __init__(
        self, plan: CameraPlan, inbox: Inbox[Offer], metrics: Metrics, skip_still: bool = True
    ) -> None:
        self.plan, self.name = plan, plan.source.name
        tracker = Tracker(Sampler(plan.fps).period_s)
        self.observer = Observer(tracker, plan.min_face, plan.ignore_zones)
        self.watcher = Watcher(Passages(plan.passage_gap_s, tracker.lost_after_s), plan.lists)
        self.state, self.problem = "", ""
        self.retired = threading.Event()
        self._inbox, self._metrics, self._skip_still = inbox, metrics, skip_still
        self._still = metrics.frames.labels(self.name, "still")
        self._dropped = metrics.frames.labels(self.name, "dropped")
        for counter in (metrics.alarms, metrics.passages, metrics.reconnects):
            counter.labels(self.name)
        self._last_offset_s = -1.0
        self._become("connecting")

    def read(self, backend: Backend) -> None:
        """Read a file to its end, or a live source until the camera is retired."""
        started, pause_s = time.monotonic(), _RETRY_S[0]
        while not self.retired.is_set():
            if not self._in_hours():
                self._become("off-hours")
                self.retired.wait(1)
                continue
            connected, problem = time.monotonic(), ""
            try:
                self._play(backend, started)
            except VideoError as error:
                problem = str(error).removeprefix(f"{self.name}: ")
            self._inbox.append(self.name, Offer(self, self._last_offset_s, None))
            if not self.plan.source.live:
                self._become("ended", problem)
            if not self.plan.source.live or self.retired.is_set():
                return
            if self._in_hours():
                self._become("down", problem or "the stream ended")
                self._metrics.reconnects.labels(self.name).inc()
                lasted = time.monotonic() - connected > _RETRY_S[1]
                pause_s = _RETRY_S[0] if lasted else min(2 * pause_s, _RETRY_S[1])
                self.retired.wait(pause_s)

    def retire(self) -> None:
        """Stop at the next frame. Only the reader may close its connection."""
        self.retired.set()
        for state in STATES:
            self._metrics.camera_state.remove(self.name, state)

    def _play(self, backend: Backend, started: float) -> None:
        live = self.plan.source.live
        sampler, motion, health = Sampler(self.plan.fps), Motion(), FeedHealth()
        base_s, offer = None, None
        for frame in backend.decode(self.plan.source):
            if self.retired.is_set():
                return
            if base_s is None:
                again = self._last_offset_s >= 0
                base_s = max(time.monotonic() - started, self._last_offset_s + 1) if again else 0
            if frame.skipped:
                self._dropped.inc(frame.skipped)
            if not sampler.takes(frame.offset_s):
                continue
            if not self._in_hours():
                return
            self._last_offset_s = offset_s = base_s + frame.offset_s
            thumbnail = frame.thumbnail()
            self._become(health.judge(thumbnail, offset_s) if live else "ok")
            moving = motion.worth_a_look(thumbnail, offset_s)
            if self._skip_still and not moving and offer and self._showed_nobody(offer):
                self._still.inc()
                continue
            offer = Offer(self, offset_s, frame)
            if not live:
                self._inbox.append(self.name, offer)
            elif self._inbox.replace(self.name, offer):
                self._dropped.inc()

    def _showed_nobody(self, offer: Offer) -> bool:
        """A file waits for the answer, so that its result is the same on any machine."""
        analysed = offer.analysed.wait(0 if self.plan.source.live else None)
        return analysed and not self.observer.tracker.tracks

    def _in_hours(self) -> bool:
        hours = self.plan.hours if self.plan.source.live else ()
        return not hours or any(span.include(datetime.now()) for span in hours)

    def _become(self, state: str, problem: str = "") -> None:
        if (state, problem) == (self.state, self.problem) or self.retired.is_set():
            return
        self.problem, self.state = problem, state
        for each in STATES:
            self._metrics.camera_state.labels(self.name, each).set(each == state)
        if self.plan.source.live and state != "connecting":
            level = logging.INFO if state in ("ok", "off-hours") else logging.WARNING
            log.log(level, "camera %s is %s%s", self.name, state, problem and f": {problem}")
