"""The oversight report: how long it takes, and how well passages are counted."""

import random
import statistics
import time

from benchmarks.common import cost, main, needed, row
from tests.support import chokepoint, fakes, models
from watchlist.calibration.simulate import Scene, Walker, film
from watchlist.compute.cpu.backend import CpuBackend
from watchlist.compute.source import parse_source
from watchlist.daemon.plan import CameraPlan
from watchlist.eval import oversight
from watchlist.gallery.matcher import Matcher
from watchlist.gallery.profile import Profile
from watchlist.gallery.roster import Roster
from watchlist.recognition.observe import MIN_FACE_PX, replay
from watchlist.recognition.watcher import decide
from watchlist.store import alarms
from watchlist.store.footfall import QUARTER_S, Footfall
from watchlist.store.period import Period
from watchlist.store.records import Review, Vote
from watchlist.store.report import Report
from watchlist.vision.encoder import Encoder
from watchlist.vision.photos import read_photo

_MONTH_S = 30 * 86400


def _fill(store, size):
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


def speed(bench):
    """A month of 100,000 alarms, on 100,000 entries and 20 cameras."""
    site = bench.site()
    store, times = site.store(), []
    _fill(store, 100_000)
    for _ in range(9):
        started = time.perf_counter(), time.process_time()
        oversight.fragment(Report(store, Period.chosen()), "{}{}".format, {})
        times.append((time.perf_counter() - started[0], time.process_time() - started[1]))
    wall_s, cpu_s = map(statistics.median, zip(*times, strict=True))
    row("the admin page's tables", f"{wall_s * 1000:.0f} ms, {cpu_s * 1000:.0f} CPU-ms")
    for options in ([], ["--json"], ["--full"], ["--html", bench.folder / "report.html"]):
        row(" ".join(["report", *options[:1]]), cost(site, "report", *options))


def _count(encoder, clip, fps):
    plan = CameraPlan(parse_source(str(clip)), fps, MIN_FACE_PX, passage_gap_s=10)
    (observer, watcher), profile = plan.recognisers(), Profile.shipped()
    nobody = Roster.of(fakes.vectors(1), profile.space)
    matcher = Matcher(profile, nobody, "passages", 0.001, encoder.backend.product)
    observations = replay(encoder, encoder.backend.decode(plan.source), None, fps, observer)
    return sum(decide(matcher, [(watcher, seen)])[0].passages for seen in observations)


def counting(bench):
    """People who passed, and passages counted."""
    encoder, walkers = Encoder(CpuBackend(), models.FILES), []
    for fps in (2, 5, 10, 30):
        row(f"ChokePoint at {fps} fps", len(chokepoint.PEOPLE), _count(encoder, bench.crowd, fps))
    for person in sorted((needed("WATCHLIST_DATA") / "lfw-sample").glob("*/"))[::3]:
        pixels = read_photo(min(person.iterdir())).pixels
        if len(faces := encoder.detector.in_photo(pixels)) == 1:
            walkers.append(Walker(pixels, faces.xyxy[0]))
    for scene in (Scene(22, 36), Scene(40, 80)):
        film(walkers[:100], scene, bench.folder / "walk.mp4", seed=5)
        row(scene, len(walkers[:100]), _count(encoder, bench.folder / "walk.mp4", 10))


if __name__ == "__main__":
    main(speed, counting)
