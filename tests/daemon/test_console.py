"""Output that may stall, and what the log leaves out."""

import logging
import os

import pytest

from watchlist.daemon import console
from watchlist.daemon.metrics import Metrics
from watchlist.daemon.workers import Workers


@pytest.mark.parametrize("blocking", [True, False])
def test_a_late_reader_gets_whole_lines_in_order_and_the_rest_are_counted(blocking, monkeypatch):
    monkeypatch.setattr(console, "_MOST_WAITING", 50)
    reader, writer = os.pipe()
    os.set_blocking(writer, blocking)
    metrics, lines = Metrics(), [f"{number:03} {'é' * 5000}" for number in range(200)]
    outlet = console.Printer(writer, "stdout", metrics)
    for line in lines:
        outlet.print(line)
    dropped = metrics.registry.get_sample_value(
        "watchlist_dropped_lines_total", {"stream": "stdout"}
    )
    with os.fdopen(reader, encoding="utf-8") as pipe:
        read = [pipe.readline().rstrip() for _ in range(len(lines) - int(dropped))]
        assert outlet.flush(give_up=lambda: False) == dropped > 100
    os.close(writer)
    assert read == sorted(set(read) & set(lines))


@pytest.mark.parametrize("log_json", [True, False])
def test_a_crash_is_logged_with_its_place_but_not_its_text(log_json, capfd, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logging, "captureWarnings", lambda _: None)
    metrics, reason = Metrics(), "Court order"
    output, workers = console.Console(metrics, log_json), Workers(metrics)
    workers.spawn("parsing", lambda: int(reason)).join()
    output.stderr.flush(give_up=lambda: False)
    log = capfd.readouterr().err
    assert "ValueError" in log
    assert "int(reason)" in log
    assert reason not in log
    assert workers.fatal == ["parsing: ValueError"]
