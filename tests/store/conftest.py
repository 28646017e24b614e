import time

import pytest

from watchlist.store import clock


class Time:
    """Moves this process's clocks."""

    def __init__(self, monkeypatch):
        self._wall = self._uptime = 0.0
        wall, uptime = time.time, clock.uptime
        monkeypatch.setattr(time, "time", lambda: wall() + self._wall)
        monkeypatch.setattr(clock, "uptime", lambda: uptime() + self._uptime)

    def leap(self, seconds):
        self._wall += seconds

    def passes(self, seconds):
        self._wall += seconds
        self._uptime += seconds


@pytest.fixture
def clocks(monkeypatch):
    return Time(monkeypatch)
