"""Whether a daemon is alive, and whether it is ready, for `/healthz`, `/readyz` and systemd."""

import time
from collections.abc import Collection

from watchlist.daemon import systemd
from watchlist.daemon.workers import Workers

_STUCK_AFTER_S = 30  # Far longer than the slowest batch. The systemd unit's watchdog agrees.
_NOTIFY_EVERY_S = 0.5


class Vitals:
    """Each check returns what is wrong."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._starting = "starting"
        self._vital_tasks: Collection[str] = ()
        self._progress = time.monotonic()

    def waiting(self, cause: str) -> None:
        """Start-up is held up by something that a restart would not mend."""
        self._starting = cause
        systemd.notify(f"EXTEND_TIMEOUT_USEC={systemd.START_ALLOWANCE_US}")

    def started(self, vital_tasks: Collection[str]) -> None:
        """From now on the daemon is ready unless one of these tasks is failing."""
        self._progress, self._vital_tasks, self._starting = time.monotonic(), vital_tasks, ""
        systemd.notify("READY=1")

    def progress(self) -> None:
        """The analysis loop has gone round."""
        if time.monotonic() - self._progress > _NOTIFY_EVERY_S:
            self._progress = time.monotonic()
            systemd.notify("WATCHDOG=1")

    def not_alive(self) -> list[str]:
        """What a restart would mend."""
        stuck = not self._starting and time.monotonic() - self._progress > _STUCK_AFTER_S
        return ["analysis is stuck"] if stuck else []

    def not_ready(self) -> list[str]:
        """What keeps an alarm on the current list from reaching a reviewer."""
        return [self._starting] if self._starting else self.problems(self._vital_tasks)

    def problems(self, tasks: Collection[str]) -> list[str]:
        """What is wrong with analysis, and with these tasks."""
        failing = dict(self._workers.failing)
        return self.not_alive() + [f"{task}: {failing[task]}" for task in tasks if task in failing]
