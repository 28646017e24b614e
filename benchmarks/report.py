"""The oversight report's time, for a month of 100,000 alarms on 100,000 entries and 20 cameras."""

import random
import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks.common import cost
from tests.support import fakes
from tests.support.site import Site
from watchlist.eval import oversight
from watchlist.store import alarms
from watchlist.store.footfall import QUARTER_S, Footfall
from watchlist.store.period import Period
from watchlist.store.records import Review, Vote
from watchlist.store.report import Report

_MONTH_S = 30 * 86400


def fill(store, size):
    rng, cameras = random.Random(0), [f"camera {number}" for number in range(20)]
    store.redis.config_set("appendfsync", "no")
    people, cases = [], []
    for start in range(0, size, 1000):
        people += fakes.enlist(store, fakes.vectors(min(size - start, 1000), start))
    for _ in range(size):
        alarm = fakes.alarm(rng.choice(people), rng.uniform(0, _MONTH_S), rng.choice(cameras))
        state = rng.choice(["confirmed", "rejected"])
        review = Review(state, [Vote("ann", alarm.time + 60, state)])
        cases.append((alarm, b"jpeg", review))
    alarms.restore(store, cases)
    footfall = Footfall()
    for age_s in range(0, _MONTH_S, QUARTER_S):
        for camera in cameras:
            footfall.count(camera, time.time() - age_s, 0.001, 900)
    footfall.save(store)


def main(size=100_000):
    with tempfile.TemporaryDirectory() as folder, closing(Site(Path(folder) / "home")) as site:
        store, times = site.store(), []
        fill(store, int(size))
        for _ in range(9):
            started = time.perf_counter(), time.process_time()
            oversight.fragment(Report(store, Period.chosen()), "{}{}".format, {})
            times.append((time.perf_counter() - started[0], time.process_time() - started[1]))
        wall_s, cpu_s = map(statistics.median, zip(*times, strict=True))
        print(f"the admin page's report: {wall_s * 1000:.0f} ms, {cpu_s * 1000:.0f} CPU-ms")
        for options in ([], ["--json"], ["--full"], ["--html", Path(folder) / "report.html"]):
            print("report", *options[:1], cost(site, "report", *options))


if __name__ == "__main__":
    main(*sys.argv[1:])
