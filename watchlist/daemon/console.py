"""A daemon's stdout and stderr. Whoever reads them may stall or leave, and nothing else waits."""

import json
import logging
import os
import select
import threading
import time
import traceback
from collections.abc import Callable
from queue import Full, Queue
from typing import Any

from watchlist.daemon.metrics import Metrics
from watchlist.text import iso

log = logging.getLogger(__name__)

_MOST_WAITING = 100_000  # About 40 MB of alarms. The store has every alarm in any case.
_LAST_LINES_S = 1.0  # Even a daemon that must stop waits this long for its readers.
_POLL_S = 0.01


class Printer:
    """Writes lines to a file descriptor from a thread of its own. Drops those it cannot keep."""

    def __init__(self, descriptor: int, name: str, metrics: Metrics) -> None:
        self._descriptor, self._name = descriptor, name
        self._lines: Queue[str] = Queue(_MOST_WAITING)
        self._dropped, self._dropped_total = 0, metrics.dropped_lines.labels(name)
        metrics.unprinted.labels(name).set_function(lambda: self._lines.unfinished_tasks)
        threading.Thread(target=self._write_lines, name=name, daemon=True).start()

    def print(self, line: str) -> None:
        """Returns at once."""
        try:
            self._lines.put_nowait(line)
        except Full:
            self._drop("nothing reads it")

    def flush(self, give_up: Callable[[], bool]) -> int:
        """Wait for the reader: a moment, then until `give_up`. Returns how many lines it lacks."""
        earliest = time.monotonic() + _LAST_LINES_S
        while self._lines.unfinished_tasks and not (time.monotonic() > earliest and give_up()):
            time.sleep(_POLL_S)
        return self._dropped + self._lines.unfinished_tasks

    def _write_lines(self) -> None:
        while True:
            try:
                self._write(f"{self._lines.get()}\n".encode(errors="backslashreplace"))
            except OSError as error:
                self._drop(error.strerror)
            self._lines.task_done()

    def _write(self, data: bytes) -> None:
        # Not through `sys.stdout`, whose lock a stalled write would hold against everyone else.
        while data:
            select.select([], [self._descriptor], [])  # The reader may have made it non-blocking.
            data = data[os.write(self._descriptor, data) :]

    def _drop(self, cause: str | None) -> None:
        self._dropped += 1
        self._dropped_total.inc()
        if self._dropped == 1:
            log.warning("lines for %s are dropped: %s", self._name, cause)


class Console:
    """Once it is made, all logging and Python's warnings go through `stderr`."""

    def __init__(self, metrics: Metrics, log_json: bool) -> None:
        self.stdout, self.stderr = Printer(1, "stdout", metrics), Printer(2, "stderr", metrics)
        handler = _OutletHandler(self.stderr)
        plain = _Formatter("%(asctime)s %(levelname)s %(message)s", "%H:%M:%S")
        handler.setFormatter(_JsonFormatter() if log_json else plain)
        logging.basicConfig(handlers=[handler], force=True)
        logging.captureWarnings(True)
        logging.getLogger("watchlist").setLevel(logging.INFO)
        for chatty in ("waitress.queue", "urllib3"):  # The second would quote a webhook's URL.
            logging.getLogger(chatty).setLevel(logging.ERROR)

    def close(self) -> None:
        """Give the log's reader a moment to take the last lines."""
        self.stderr.flush(give_up=lambda: True)


class _OutletHandler(logging.Handler):
    def __init__(self, outlet: Printer) -> None:
        super().__init__()
        self._outlet = outlet

    def emit(self, record: logging.LogRecord) -> None:
        self._outlet.print(self.format(record))


class _Formatter(logging.Formatter):
    def formatException(self, exc_info: Any) -> str:
        """Where it happened and its type. Its text might quote an entry or a secret."""
        kind, _, stack = exc_info
        return "".join(["Traceback:\n", *traceback.format_tb(stack), kind.__name__ if kind else ""])


class _JsonFormatter(_Formatter):
    def format(self, record: logging.LogRecord) -> str:
        level, message = record.levelname.lower(), super().format(record)
        return json.dumps({"time": iso(record.created), "level": level, "message": message})
