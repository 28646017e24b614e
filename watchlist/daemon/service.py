"""The daemon's life: starting, the analysis loop, reloading and stopping."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from watchlist.daemon import http, systemd
from watchlist.daemon.components import VITAL_TASKS, Components, Orders
from watchlist.daemon.metrics import Metrics
from watchlist.daemon.plan import EmptyShard
from watchlist.daemon.vitals import Vitals
from watchlist.daemon.workers import Workers
from watchlist.errors import WatchlistError
from watchlist.settings.daemon import MetricsSettings
from watchlist.store.connection import is_away
from watchlist.store.store import Unavailable

log = logging.getLogger(__name__)

T = TypeVar("T")
_REDIS_RETRY_S = 0.5


class Service:
    """`stop` and `reload` only set a flag, so signal handlers may call them at any time."""

    def __init__(self, metrics: Metrics) -> None:
        self.metrics, self.workers = metrics, Workers(metrics)
        self.stop_asked = self._reload_asked = False
        self._vitals = Vitals(self.workers)
        self._metrics_url = ""

    def serve_health(self, settings: MetricsSettings) -> None:
        """Serve the checks and the metrics, which need nothing else to have started."""
        vitals, registry = self._vitals, self.metrics.registry
        self.metrics.ready.set_function(lambda: not vitals.not_ready())
        checks = {"/healthz": vitals.not_alive, "/readyz": vitals.not_ready}
        self._metrics_url = http.serve_monitoring(self.workers, settings, registry, checks)

    def stop(self) -> None:
        """End the run soon."""
        self.stop_asked = True

    def reload(self) -> None:
        """Read the cameras and the target again soon."""
        self._reload_asked = True

    def once_redis_is_there(self, step: Callable[[], T]) -> T:
        """Do a step of start-up, again and again while Redis is away."""
        logged = False
        while True:
            try:
                return step()
            except Unavailable as error:
                if not is_away(error):
                    raise
                if not logged:
                    log.warning("waiting for Redis (%s); metrics at %s", error, self._metrics_url)
                    logged = True
                self._vitals.waiting(f"waiting for Redis: {error}")
            time.sleep(_REDIS_RETRY_S)

    def run(self, components: Components, read_orders: Callable[[], Orders]) -> list[str]:
        """Watch until the files end or `stop` is called. Returns whatever went wrong."""
        components.start(self._metrics_url, self._vitals)
        self._vitals.started(VITAL_TASKS)
        try:
            while not (self.stop_asked or self.workers.stopping.is_set()):
                if not components.analyse():
                    break
                self._vitals.progress()
                if self._reload_asked:
                    self._reload(components, read_orders)
            problems = components.unread_files()
        finally:
            systemd.notify("STOPPING=1")
            components.close()
            self.workers.stopping.set()
        return problems + self.workers.fatal

    def _reload(self, components: Components, read_orders: Callable[[], Orders]) -> None:
        self._reload_asked = False
        try:
            orders = read_orders()
        except EmptyShard as error:
            self.workers.fail(str(error))
        except Exception as error:  # No file is bad enough to stop the watch.
            # The text of an error that nobody foresaw might quote a password.
            cause = error if isinstance(error, WatchlistError | OSError) else type(error).__name__
            log.error("not reloaded, so nothing changes: %s", cause)
        else:
            components.obey(orders)
