"""Background threads that stop together, and whose failure ends the process."""

import logging
import threading
from collections.abc import Callable

from watchlist.daemon.metrics import Metrics
from watchlist.errors import ModelError, WatchlistError
from watchlist.store.store import Unavailable

log = logging.getLogger(__name__)

_OUTAGES = (Unavailable, WatchlistError, OSError)
_RETRY_S = 0.2  # The least pause after a failure, so that one that fails at once does not spin.


class Workers:
    """A daemon with a dead thread would look alive, so any unexpected error sets `stopping`."""

    def __init__(self, metrics: Metrics) -> None:
        self.stopping = threading.Event()
        self.fatal: list[str] = []
        """What made the daemon stop."""
        self._kinds: dict[str, type] = {}
        self.failing: dict[str, str] = {}
        """The repeating tasks whose last try failed, and why."""
        self._gauge = metrics.failing

    def fail(self, cause: str) -> None:
        """End the run with an error."""
        self.fatal.append(cause)
        self.stopping.set()

    def spawn(self, name: str, work: Callable[[], object]) -> threading.Thread:
        """Run `work` once."""

        def guarded() -> None:
            try:
                work()
            except Exception as error:
                unexpected = not isinstance(error, _OUTAGES)
                log.error("%s failed, so the daemon stops", name, exc_info=unexpected)
                self.fail(f"{name}: {type(error).__name__ if unexpected else error}")

        thread = threading.Thread(target=guarded, name=name, daemon=True)
        thread.start()
        return thread

    def repeat(self, name: str, pause_s: float, work: Callable[[], object]) -> threading.Thread:
        """Run `work` after each pause. An outage is logged when it starts and when it ends."""

        def loop() -> None:
            wait_s = pause_s
            while not self.stopping.wait(wait_s):
                wait_s = pause_s if self.attempt(name, work) else max(pause_s, _RETRY_S)

        return self.spawn(name, loop)

    def attempt(self, name: str, work: Callable[[], object]) -> bool:
        """Run `work` now, and say whether it succeeded."""
        try:
            work()
        except ModelError:
            raise  # Only a restart loads another model.
        except _OUTAGES as error:
            if name not in self.failing or type(error) is not self._kinds.get(name):
                log.warning("%s: %s; trying again", name, error)
            self._kinds[name] = type(error)
            self.failing[name] = str(error)
            self._gauge.labels(name).set(1)
            return False
        if self.failing.pop(name, None) is not None:
            log.info("%s: working again", name)
            self._gauge.labels(name).set(0)
        return True

    def attempt_aside(self, name: str, work: Callable[[], object]) -> threading.Thread:
        """Try `work` once on a thread of its own, so that the caller need not wait for Redis."""
        return self.spawn(name, lambda: self.attempt(name, work))
