"""Background threads that stop together, and whose failure ends the process."""

import logging
import threading
from collections.abc import Callable

from watchlist.errors import WatchlistError
from watchlist.store.store import Unavailable

log = logging.getLogger(__name__)
_OUTAGES = (Unavailable, WatchlistError, OSError)


class Workers:
    """A daemon with a dead thread would look alive, so any unexpected error sets `stopping`."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self.crashed = False
        self.failing: dict[str, str] = {}
        """The repeating jobs whose last try failed, and why."""

    def spawn(self, name: str, work: Callable[[], object]) -> threading.Thread:
        """Run `work` once."""

        def guarded() -> None:
            try:
                work()
            except Exception as error:
                unexpected = not isinstance(error, _OUTAGES)
                log.error("%s failed, so the daemon stops: %s", name, error, exc_info=unexpected)
                self.crashed = True
                self.stopping.set()

        thread = threading.Thread(target=guarded, name=name, daemon=True)
        thread.start()
        return thread

    def repeat(self, name: str, pause_s: float, work: Callable[[], object]) -> threading.Thread:
        """Run `work` again and again. An outage is logged when it starts and when it ends."""

        def loop() -> None:
            while not self.stopping.wait(max(pause_s, 0.2 * (name in self.failing))):
                self.attempt(name, work)

        return self.spawn(name, loop)

    def attempt(self, name: str, work: Callable[[], object]) -> bool:
        """Run `work` now, and say whether it succeeded."""
        try:
            work()
        except _OUTAGES as error:
            if name not in self.failing:
                log.warning("%s: %s; trying again", name, error)
            self.failing[name] = str(error)
            return False
        if self.failing.pop(name, None) is not None:
            log.info("%s: working again", name)
        return True
