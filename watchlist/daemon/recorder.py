"""Takes alarms from analysis to disk, to stdout and to Redis, in that order."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from queue import Queue

from watchlist.daemon.metrics import Metrics
from watchlist.daemon.workers import Workers
from watchlist.store import alarms
from watchlist.store.records import Alarm
from watchlist.store.store import Store
from watchlist.text import counted

log = logging.getLogger(__name__)

STORING = "storing alarms"

_MOST_IN_MEMORY = 10_000  # About 100 MB of faces.
_SPOOL_WAIT_S = 4  # At the end, a disk that takes no alarm for this long is given up.
_REDIS_WAIT_S = 3  # At the end. What is spooled by then is stored by the next run.


class Recorder:
    """An alarm is on disk before anyone hears of it, and stays there until Redis has it.

    When the spool is full or cannot be written, alarms wait in memory instead.
    `announce` must return at once.
    """

    def __init__(
        self,
        store: Store,
        spool_mb: float,
        workers: Workers,
        metrics: Metrics,
        announce: Callable[[Alarm, str], None],
    ) -> None:
        self._store, self._workers, self._metrics = store, workers, metrics
        self._announce, self._spool_mb = announce, spool_mb
        # An alarm with no name is an improvement, and None ends the queue.
        self._raised: Queue[tuple[Alarm, str | None, bytes] | None] = Queue()
        self._in_memory: deque[tuple[Alarm, bytes]] = deque()
        self._improved: deque[tuple[Alarm, bytes]] = deque()
        self._wake = threading.Event()
        self._storing = threading.Lock()
        self._spool_bytes = self._spooled_bytes()

    def start(self) -> None:
        """Start spooling and storing."""
        self._metrics.unstored.set_function(self.unstored)
        self._spooler = self._workers.spawn("spooling alarms", self._spool_and_announce)
        self._workers.repeat(STORING, 0, self._store_when_woken)

    def submit(self, alarm: Alarm, name: str, face: bytes) -> None:
        """Returns at once, whatever state Redis is in."""
        if self._raised.qsize() < _MOST_IN_MEMORY:
            self._raised.put((self._mended(alarm), name, face))
        else:
            self._lose(alarm)

    def improve(self, alarm: Alarm, face: bytes) -> None:
        """Replace a submitted alarm's score, box and image, once it is stored. Returns at once."""
        if self._raised.qsize() + len(self._improved) < _MOST_IN_MEMORY:
            self._raised.put((self._mended(alarm), None, face))

    def unstored(self) -> int:
        """How many alarms Redis does not have yet."""
        return len(self._store.spool.waiting()) + len(self._in_memory)

    def close(self) -> None:
        """Spool what is left, try once more to store it, and log what that leaves."""
        self._raised.put(None)
        left = math.inf
        while self._spooler.is_alive() and self._raised.qsize() < left:
            left = self._raised.qsize()
            self._spooler.join(_SPOOL_WAIT_S)
        self._workers.attempt_aside(STORING, self._store_all).join(_REDIS_WAIT_S)
        if spooled := len(self._store.spool.waiting()):
            log.warning("Redis lacks %s; they follow when it is back", counted(spooled, "alarm"))
        if lost := len(self._in_memory) + max(self._raised.qsize() - 1, 0):
            log.error("neither the disk nor Redis took %s", counted(lost, "alarm"))

    def _mended(self, alarm: Alarm) -> Alarm:
        """Dated by a clock that leapt back, it would be erased as old when the clock returns."""
        return replace(alarm, time=self._store.clock.mended(alarm.time))

    def _spool_and_announce(self) -> None:
        while item := self._raised.get():
            alarm, name, face = item
            if name is None:
                self._improved.append((alarm, face))
                self._wake.set()
                continue
            if not self._spool(alarm, face):
                self._hold(alarm, face)
            self._wake.set()
            self._announce(alarm, name)

    def _hold(self, alarm: Alarm, face: bytes) -> None:
        if len(self._in_memory) < _MOST_IN_MEMORY:
            self._in_memory.append((alarm, face))
        else:
            self._lose(alarm)

    def _lose(self, alarm: Alarm) -> None:
        self._metrics.lost.inc()
        log.error("alarm %s cannot be kept: too many are waiting", alarm.id)

    def _spool(self, alarm: Alarm, face: bytes) -> bool:
        limit = self._spool_mb * 1e6 - len(face)
        if self._spool_bytes > limit:
            self._spool_bytes = self._spooled_bytes()
        with suppress(OSError):
            if self._spool_bytes <= limit:
                self._spool_bytes += self._store.spool.put(alarm, face)
                return True
        log.warning("alarm %s waits in memory: the spool or the disk is full", alarm.id)
        return False

    def _spooled_bytes(self) -> int:
        total = 0
        for path in self._store.spool.waiting():
            with suppress(FileNotFoundError):
                total += path.stat().st_size
        return total

    def _store_when_woken(self) -> None:
        self._wake.wait(1)
        self._wake.clear()
        self._store_all()

    def _store_all(self) -> None:
        with self._storing:
            improvements = len(self._improved)  # Later ones may be for alarms not yet stored.
            for alarm in alarms.drain_spool(self._store):
                self._metrics.alarm_latency.observe(time.time() - alarm.time)
            while self._in_memory:
                alarms.record(self._store, *self._in_memory[0])
                alarm, _ = self._in_memory.popleft()
                self._metrics.alarm_latency.observe(time.time() - alarm.time)
            for _ in range(improvements):
                alarms.improve(self._store, *self._improved[0])
                self._improved.popleft()
