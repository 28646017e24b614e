"""Timing a command, and running a benchmark's sections in throw-away sites."""

import compileall
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tests.support import chokepoint, models
from tests.support.parts import ROOT, Parts
from tests.support.site import Site, until


@dataclass
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float
    output: str

    def __str__(self):
        return f"{self.wall_s:.2f} s, {self.cpu_s:.2f} CPU-s, {self.peak_mb:.0f} MB"


# A child's peak memory starts at its parent's, so commands start from this small process.
_TIMER = """
import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, os.waitstatus_to_exitcode(status))
"""


def measure(command, env=None, statuses=(0,)):
    """The whole process, start-up included."""
    started = time.perf_counter()
    words = [sys.executable, "-S", "-c", _TIMER, *map(str, command)]
    done = subprocess.run(words, env=env, capture_output=True, text=True, check=True)
    output, _, last = done.stdout.rstrip().rpartition("\n")
    cpu_s, peak_mb, status = map(float, last.split())
    assert status in statuses, done.stderr
    return Cost(time.perf_counter() - started, cpu_s, peak_mb, output)


def cost(site, *words, repeats=1, **options):
    """The run with the median CPU time."""
    runs = [measure([*site.command, *words], site.env, **options) for _ in range(repeats)]
    return sorted(runs, key=lambda run: run.cpu_s)[repeats // 2]


def peak_mb(daemon):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) // 1024


def seconds_until(condition, limit=60):
    started = time.perf_counter()
    until(condition, limit)
    return time.perf_counter() - started


def row(what, *figures):
    print(f"| {what} | {' | '.join(map(str, figures))} |", flush=True)


def needed(variable):
    if not os.environ.get(variable):
        sys.exit(f"set {variable}; see docs/performance.md")
    return Path(os.environ[variable]).resolve()


class Bench:
    """What one section needs, cleaned up after it."""

    def __init__(self, stack):
        self.stack = stack
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.parts = stack.enter_context(closing(Parts(self.folder)))

    def site(self, under=None, **settings):
        home = Path(tempfile.mkdtemp(dir=under or self.folder)) / "home"
        return self.stack.enter_context(closing(Site(home, **settings)))

    @cached_property
    def crowd(self):
        return needed("WATCHLIST_DATA") / "chokepoint.mp4"

    def crowd_site(self, people=chokepoint.FIVE, **settings):
        """A site with people from the ChokePoint clip listed. Their photos are in `people`."""
        site = self.site(**settings)
        site.people = site.home.with_name("people")
        chokepoint.cut_out(self.crowd, site.people, people)
        site("import", site.people, "--reason", "Benchmark")
        return site


def main(*sections):
    """Run the sections named on the command line, or all."""
    known = {section.__name__: section for section in sections}
    if unknown := set(sys.argv[1:]) - set(known):
        sys.exit(f"no section {unknown}; there are {', '.join(known)}")
    models.fetch()
    compileall.compile_dir(ROOT / "watchlist", quiet=1)  # As installing does.
    for name in sys.argv[1:] or known:
        print(f"\n{name}: {known[name].__doc__}", flush=True)
        with ExitStack() as stack:
            known[name](Bench(stack))
