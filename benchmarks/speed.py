"""Times every interface, on small and large inputs: python -m benchmarks.speed [SECTION...]"""

import shutil
import time

from benchmarks.common import cost, main, needed, peak_mb, row, seconds_until
from benchmarks.peers import opencv, peers
from tests.support import fakes
from watchlist.calibration.simulate import Scene
from watchlist.eval.portraits import film_walk, portrait
from watchlist.store import entries

GRACE = portrait("Grace Hopper")


def commands(bench):
    """Each command on a list of five, with the server running."""
    site = bench.crowd_site()
    row("add", cost(site, "add", "Grace", GRACE, "--reason", "Benchmark"))
    quick = ["--help", "list", "show Grace", "alarms list", "audit verify", "status", "models"]
    for words in quick:
        row(words, cost(site, *words.split(), repeats=5))
    row("identify", cost(site, "identify", GRACE, repeats=5))
    row("remove", cost(site, "remove", "Grace", "--yes"))
    film_walk(["Grace Hopper"], glimpse := bench.folder / "glimpse.mp4", Scene(90, 90, frames=1))
    row("run, on one frame", cost(site, "run", glimpse, repeats=5))


def photos(bench):
    """LFW photos."""
    files = sorted(needed("WATCHLIST_LFW").glob("*/*.jpg"))
    for count in (10, 10_000):
        folder, site = bench.folder / str(count), bench.site()
        for file in files[:count]:
            (folder / file.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.copy(file, folder / file.parent.name)
        words = ["import", folder, "--reason", "Benchmark", "--face", "centre"]
        for label in ("import", "import again"):
            spent = cost(site, *words, statuses=(0, 1))
            row(f"{label}, {count:,} photos", spent, spent.output)
    row("identify, 1,000 photos", cost(site, "identify", *files[-1000:]))


def lists(bench, sizes=(10, 100_000)):
    """The ChokePoint clip and the list's commands, as made-up entries fill the list."""
    site = bench.crowd_site()
    store = site.store()
    film_walk(["Grace Hopper"], glimpse := bench.folder / "glimpse.mp4", Scene(90, 90, frames=1))
    for size in sizes:
        while (missing := size - entries.count(store)) > 0:
            fakes.enlist(store, fakes.vectors(min(missing, 2000), seed=size + missing))
        seconds_until(lambda: not store.redis.info("persistence")["aof_rewrite_in_progress"], 300)
        row(f"{size:,}: run, on one frame", cost(site, "run", glimpse))
        row(f"{size:,}: run --fps 0", cost(site, "run", bench.crowd, "--fps", 0))
        daemon = site.start(f"rtsp://127.0.0.1:{bench.parts.rtsp_server().port}/none")
        row(f"{size:,}: add", _add_grace(site, store))
        delay = seconds_until(lambda d=daemon, n=size: d.metric("list_entries") > n)
        row(f"{size:,}: the daemon has it after", f"{delay:.2f} s, {peak_mb(daemon)} MB")
        daemon.stop()
        row(f"{size:,}: list", cost(site, "list", "--json"))
        row(f"{size:,}: remove", cost(site, "remove", "Grace", "--yes"))


def _add_grace(site, store):
    """The median of five. She is dropped between them, without the rewrite that erasure does."""
    runs = []
    for _ in range(5):
        if gone := entries.named(store, "Grace"):
            store.commit(
                "tester", "remove", lambda pipe, e=gone: entries.drop(pipe, e) or {"entries": []}
            )
        time.sleep(1)  # The daemon would still be taking in the last change.
        runs.append(cost(site, "add", "Grace", GRACE, "--reason", "Benchmark"))
    return sorted(runs, key=lambda run: run.wall_s)[2]


def million(bench):
    """The same with a million entries. It takes several minutes."""
    lists(bench, [1_000_000])


def offline(bench):
    """The whole of LFW."""
    site, lfw = bench.site(), needed("WATCHLIST_LFW")
    row("eval lfw, cold", cost(site, "eval", "lfw", lfw))
    row("eval lfw, cached", cost(site, "eval", "lfw", lfw))
    row("calibrate --footage", cost(site, "calibrate", "--footage", bench.crowd))
    spent = cost(site, "calibrate", lfw)
    row("calibrate, cold", spent, spent.output.splitlines()[-1])


if __name__ == "__main__":
    main(opencv, peers, commands, photos, lists, million, offline)
