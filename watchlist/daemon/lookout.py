"""Watches a camera's small sub-stream, so that its main stream can rest while nothing moves."""

import logging
import time

from watchlist.compute.backend import Backend
from watchlist.compute.clock import Sampler
from watchlist.compute.source import Demand, Source
from watchlist.daemon.health import FeedHealth
from watchlist.daemon.offer import Outlet
from watchlist.daemon.reader import Reader
from watchlist.errors import VideoError
from watchlist.recognition.motion import Motion

log = logging.getLogger(__name__)

# Enough to notice a first step, since the main stream's frames before it are held.
_FPS = 5
# The frames before the next look are left to gather for this long. Decoding them in one go costs
# less than waking for each. Longer would leave a stream with no timestamps no time to catch up.
_DOZE_S = 0.7 / _FPS


class Lookout:
    """`read` runs on a thread of its own, for as long as the reader's does."""

    def __init__(self, reader: Reader, outlet: Outlet) -> None:
        self._reader, self._outlet = reader, outlet
        self._health, self._failing = FeedHealth(time.monotonic()), False

    def read(self, backend: Backend) -> None:
        """Follow whichever sub-stream the reader's plan names, if any."""
        self._reader.keep_connected(lambda: self._connect(backend))

    def _connect(self, backend: Backend) -> None:
        if source := self._reader.plan.sub_stream:
            try:
                self._play(backend, source)
            except VideoError as error:
                self._fail(f"failed: {str(error).removeprefix(f'{source.name}: ')}")

    def _play(self, backend: Backend, source: Source) -> None:
        reader, health, sampler, motion = self._reader, self._health, Sampler(_FPS), Motion()
        for frame in backend.decode(source, Demand(sampler.period_s)):
            if not sampler.takes(frame.offset_s):
                continue
            if reader.plan.sub_stream != source or not reader.on_duty:
                return
            now = time.monotonic()
            health.saw(frame.thumbnail(), now)
            health.watched(now)
            motion.worth_a_look(frame.thumbnail(), frame.offset_s)
            # A doorway that people keep coming through looks like flicker.
            busy_door = motion.flickers(frame.offset_s) and not self._outlet.quiet
            if motion.stirring or self._outlet.following or busy_door:
                reader.demand.wake(now)
            if (state := health.judge(now).state) == "ok":
                reader.demand.vouch(now)
                self._failing = False
            else:
                self._fail(f"is {state}")
            time.sleep(min(max(frame.captured + _DOZE_S - time.time(), 0), _DOZE_S))

    def _fail(self, how: str) -> None:
        if not self._failing:
            name = self._reader.plan.source.name
            log.warning("camera %s is decoded in full, since its motion_url %s", name, how)
        self._failing = True
