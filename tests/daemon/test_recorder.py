"""From the analysis loop to the store, and from the store to the site's metrics."""

import math
import time
from dataclasses import replace

from tests.support.fakes import alarm, enlist, vectors
from watchlist.daemon import gauges
from watchlist.daemon.metrics import Metrics
from watchlist.daemon.recorder import Recorder
from watchlist.daemon.workers import Workers
from watchlist.store import alarms
from watchlist.store.footfall import Footfall


def test_an_improvement_reaches_the_stored_alarm_and_is_not_announced(store):
    (entry,), metrics, announced = enlist(store, vectors(1)), Metrics(), []
    workers = Workers(metrics)
    recorder = Recorder(store, 1, workers, metrics, lambda made, _: announced.append(made))
    first = [alarm(entry) for _ in range(20)]
    better = [replace(made, psi=0.999) for made in first]
    recorder.start()
    for made, improved in zip(first, better, strict=True):
        recorder.submit(made, entry.name, b"first")
        recorder.improve(improved, b"better")
    recorder.close()
    workers.stopping.set()
    assert announced == first
    assert [case.alarm for case in alarms.history(store)] == better
    assert {alarms.face(store, made) for made in first} == {b"better"}


def test_the_rate_of_rejected_alarms_is_unknown_until_someone_has_passed(store):
    (entry,), metrics = enlist(store, vectors(1)), Metrics()

    def rates():
        gauges.read_false_alarms(store, metrics)
        names = ("watchlist_realised_false_alarm_rate", "watchlist_realised_false_alarm_rate_low")
        return [metrics.registry.get_sample_value(name) for name in names]

    assert all(map(math.isnan, rates()))
    footfall = Footfall()
    footfall.count("door", time.time() - 1, 0.001, 100)
    footfall.save(store)
    for _ in range(5):
        alarms.record(store, made := alarm(entry, age_s=1), b"face")
        alarms.review(store, made.id, "rejected", "ann")
    rate, low = rates()
    assert (rate, round(low, 4)) == (0.05, 0.0164)
