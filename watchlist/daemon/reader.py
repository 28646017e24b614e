"""A camera's reader: it owns the connection, and picks the frames to analyse."""

import threading
import time
from collections.abc import Callable
from datetime import datetime

from watchlist.compute.backend import Backend, Frame
from watchlist.compute.clock import Sampler
from watchlist.compute.source import Demand
from watchlist.daemon.health import FeedHealth
from watchlist.daemon.metrics import Metrics
from watchlist.daemon.offer import Outlet
from watchlist.daemon.orientation import Orientation
from watchlist.daemon.plan import CameraPlan
from watchlist.errors import VideoError
from watchlist.recognition.motion import Motion

# The pause before connecting again doubles from the first to the second.
_RETRY_S = (0.25, 2.0)
_OFF_DUTY_CHECK_S = 0.5
# A frame that was held back waits this long for its turn, and the frames behind it with it.
_REPLAY_WAIT_S = 0.5


class Reader:
    """`read` runs on a thread of its own. Others may set its public attributes."""

    def __init__(
        self,
        plan: CameraPlan,
        outlet: Outlet,
        metrics: Metrics,
        skip_still: bool,
    ) -> None:
        self.plan, self.standby = plan, False
        self.health = FeedHealth(time.monotonic())
        self.orientation: Orientation | None = None
        self.retired = threading.Event()
        self.ending: str | None = None
        """Once a file has been read, what was wrong with it, or else ""."""
        self._outlet, self._skip_still = outlet, skip_still
        name = plan.source.name
        self._still = metrics.frames.labels(name, "still")
        self._dropped = metrics.frames.labels(name, "dropped")
        self._reconnects = metrics.reconnects.labels(name)
        self.demand = Demand()
        self._started, self._offset_s = time.monotonic(), -1.0

    def read(self, backend: Backend) -> None:
        """Read a file to its end, or a live source until the camera is retired."""
        if self.plan.source.live:
            self.keep_connected(lambda: self._connect(backend))
        else:
            self.ending = self._play(backend)

    @property
    def on_duty(self) -> bool:
        """Whether the camera should be connected now."""
        return not (self.retired.is_set() or self.standby) and self.plan.on_duty(datetime.now())

    def keep_connected(self, connect: Callable[[], None]) -> None:
        """Call `connect` again and again while on duty, until the camera is retired."""
        pause_s = _RETRY_S[0]
        while not self.retired.is_set():
            if not self.on_duty:
                self.health = FeedHealth(time.monotonic())
                self.retired.wait(_OFF_DUTY_CHECK_S)
                continue
            connected = time.monotonic()
            connect()
            lasted = time.monotonic() - connected > _RETRY_S[1]
            pause_s = _RETRY_S[0] if lasted else min(2 * pause_s, _RETRY_S[1])
            self.retired.wait(pause_s)

    def _connect(self, backend: Backend) -> None:
        source = self.plan.source
        problem = self._play(backend)
        if self.plan.source == source and self.on_duty:
            self.health.failed(problem or "the stream ended")
            self._reconnects.inc()

    def _play(self, backend: Backend) -> str:
        """Read one connection to its end. Returns what went wrong, if anything."""
        source, motion, base_s = self.plan.source, Motion(), None
        fps, sampler = self.plan.fps, Sampler(self.plan.fps)
        self.demand.period_s, self.demand.replaying = sampler.period_s, False
        try:
            for frame in backend.decode(source, self.demand):
                if self.plan.source != source or not self.on_duty:
                    break
                if self.plan.fps != fps:
                    fps, sampler = self.plan.fps, Sampler(self.plan.fps)
                    self.demand.period_s = sampler.period_s
                if base_s is None:
                    base_s = self._first_offset_s() - frame.offset_s
                if frame.skipped:
                    self._dropped.inc(frame.skipped)
                if sampler.takes(frame.offset_s):
                    self._offset_s = base_s + frame.offset_s
                    self._consider(frame, motion)
        except VideoError as error:
            return source.problem(error)
        finally:
            if not self._outlet.unused:
                self._outlet.queue(self._offset_s, None)
        return ""

    def _first_offset_s(self) -> float:
        """A later connection starts late enough that no track is taken to continue."""
        if self._offset_s < 0:
            return 0
        return max(time.monotonic() - self._started, self._offset_s + 1)

    def _consider(self, frame: Frame, motion: Motion) -> None:
        outlet, live, now = self._outlet, self.plan.source.live, time.monotonic()
        if live:
            self.health.saw(frame.thumbnail(), now)
        still = not motion.worth_a_look(frame.thumbnail(), self._offset_s)
        # Spot checks are too far apart to tell movement from flicker, and are searched anyway.
        if motion.moving and not self.demand.rests(now):
            if motion.stirring:
                self.demand.wake(now)
            # Nothing may hold up a live camera's frames, least of all those that are late already.
            if (orientation := self.orientation) and not self.demand.replaying:
                orientation.check(frame, self._offset_s, outlet.upright, wait=not live)
        # A file waits for the answer, so that its result is the same on any machine.
        if still and self._skip_still and outlet.analysed(0 if live else None) and outlet.quiet:
            self._still.inc()
            self.health.watched(now)
        elif not live:
            outlet.queue(self._offset_s, frame)
        else:
            first = outlet.unused
            if self.demand.replaying:
                outlet.analysed(_REPLAY_WAIT_S)
            if outlet.replace(self._offset_s, frame):
                self._dropped.inc()
            elif not first:
                self.health.watched(now)
