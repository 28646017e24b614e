"""The time by which things expire: the wall clock, less any leap that has not yet lasted."""

import os
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from watchlist.errors import StoreError
from watchlist.store.records import Record

HOLD_S = 3600
"""How long a leap must last. NTP mends a wrong clock well within this; more delays erasure."""
_SLACK_S = 60  # Smaller steps are ordinary corrections, and erase little early.
_FAR_BACK_S = 86400  # More than any mistake of time zone, which a step back may be mending.
_LONGEST_OFF_S = 7 * 86400  # Nothing measures how long a machine was off. This much is believed.


@dataclass(frozen=True)
class Reading(Record):
    """The wall clock beside the time since boot, which cannot leap."""

    boot: str
    uptime: float
    wall: float
    ahead: float = 0.0
    """How far the wall clock has leapt, while that is not yet believed."""
    leapt_at: float = 0.0

    @property
    def believed(self) -> float:
        """The earlier of the two times that it may be."""
        return self.wall - max(self.ahead, 0)

    def after(self, last: "Reading") -> "Reading":
        """This reading, with any leap that it shows or that is left from the last one."""
        same_boot = self.boot == last.boot and self.uptime >= last.uptime
        step = self.wall - last.wall - (self.uptime - last.uptime if same_boot else self.uptime)
        if not same_boot and -self.uptime <= step <= _LONGEST_OFF_S:
            step = 0
        ahead, leapt_at = last.ahead, last.leapt_at
        if abs(step) > _SLACK_S:
            ahead, leapt_at = ahead + step, self.wall
        if abs(ahead) <= _SLACK_S or self.wall - leapt_at >= HOLD_S:
            return self
        return replace(self, ahead=ahead, leapt_at=leapt_at)


@cache
def boot_id() -> str:
    """Names this machine until it restarts."""
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    except OSError:  # systemd's ProcSubset=pid hides this file, and the next.
        return os.uname().nodename


def uptime() -> float:
    """Seconds since boot, sleep included. Every process on the machine sees the same."""
    try:
        return float(Path("/proc/uptime").read_bytes().split()[0])
    except OSError:
        return time.clock_gettime(time.CLOCK_BOOTTIME)


class Clock:
    """Starts from stored readings, so that a command run during a leap knows of it too."""

    def __init__(self, stored: Iterable[Reading]) -> None:
        self._lock = threading.Lock()
        self._last = max(stored, key=lambda r: (r.boot == boot_id(), r.believed), default=None)

    def read(self) -> Reading:
        """The clock now."""
        with self._lock:
            reading = Reading(boot_id(), uptime(), time.time())
            self._last = reading.after(self._last) if self._last else reading
            return self._last

    def mended(self, stamp: float) -> float:
        """The time to give an alarm that the wall clock has just stamped.

        One from a clock that has leapt far back would be past its retention when the clock returns.
        """
        reading = self.read()
        if reading.ahead < -_FAR_BACK_S and abs(stamp - reading.wall) < HOLD_S:
            return stamp - reading.ahead
        return stamp

    def require_steady(self) -> None:
        """Refuse to count an expiry from a clock that has just leapt far."""
        if abs(ahead := self.read().ahead) > _FAR_BACK_S:
            raise StoreError(
                f"the clock has leapt by {ahead / 86400:+,.0f} days, so an expiry may be wrong; "
                "mend the clock or, if it is right, run `watchlist purge --trust-clock`"
            )

    def trust(self) -> None:
        """Believe the wall clock at once."""
        with self._lock:
            self._last = None
