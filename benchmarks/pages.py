"""How long the review pages take with 100,000 entries, alarms and audit records."""

import random
import statistics
import time

from benchmarks.common import cost, main, row
from tests.support import fakes
from tests.support.desk import Visitor, add_login, app_for
from watchlist.store import alarms, audit, keys
from watchlist.store.records import Review, Vote

COUNT = 100_000
REPEATS = 9


def fill(store):
    """Alarms from the last 29 days, a tenth of them pending. Returns an entry and its alarm."""
    rng, people = random.Random(0), []
    for start in range(0, COUNT, 2000):
        names = [f"Given{n % 997} Family{n}" for n in range(start, start + 2000)]
        people += fakes.enlist(store, fakes.vectors(2000, start), names, expires=time.time() + 3e7)
    head, records, stored = store.redis.get(keys.AUDIT_HEAD).decode(), [], []
    for left in range(COUNT, 0, -1):
        entry = rng.choice(people)
        alarm = fakes.alarm(entry, 29 * 86400 * left / COUNT, f"camera {left % 16}")
        # Rejected pictures go after three days, which would set a purge off during the timing.
        verdict = "rejected" if left < COUNT / 12 and left % 2 else "confirmed"
        review = Review(verdict, [Vote("ann", alarm.time + 20, verdict)])
        stored.append((alarm, b"face", review if left % 10 else Review()))
        details = {"alarm": alarm.id, "entry": entry.id, "verdict": verdict}
        records.append(audit.chained(head, "ann", "review", details))
        head = audit.head_of(records[-1])
    alarms.restore(store, stored)
    audit.append(store.redis, records)
    return entry, alarm


def pages(bench):
    """Milliseconds for a first request, and the median of nine more. CPU includes Redis's."""
    site = bench.site()
    entry, alarm = fill(store := site.store())
    add_login(store, "bo", "admin")
    visitor = Visitor(app_for(site, store), "bo")
    cards = "&".join(f"card={case.alarm.id}:old" for case in alarms.pending(store, 20, "bo"))

    def clocks():
        server = store.redis.info("cpu")
        cpu_s = time.process_time() + server["used_cpu_user"] + server["used_cpu_sys"]
        return time.perf_counter(), cpu_s

    def timed(path):
        before = clocks()
        assert visitor.get(path).status_code == 200
        return [1000 * (end - start) for start, end in zip(before, clocks(), strict=True)]

    # An admin's first request sets the audit log's index building, and this waits for it.
    row("Audit, as the very first page", f"{timed('/audit')[0]:.0f} waited")
    row("Page", "First, waited", "Waited", "CPU")
    for name, path in {
        "Alarms to check": "/",
        "A poll": "/live",
        "A poll in which 20 cards have changed": f"/live?{cards}",
        "One alarm": f"/alarms/{alarm.id}",
        "History": "/history",
        "History, page 1,000": "/history?state=all&page=1000",
        "History, by part of a name": "/history?state=all&person=family123",
        "List": "/list",
        "List, searched, 111 found": "/list?q=family123",
        "List, searched, all found": "/list?q=family",
        "Audit": "/audit",
        "Audit, filtered": "/audit?author=ann&action=review&from=2020-01-01&page=1000",
        "One person": f"/list/{entry.id}",
        "Report": "/report",
        "Checking the audit chain, after its page has shown": "/audit/chain",
    }.items():
        first, *later = (timed(path) for _ in range(1 + REPEATS))
        medians = (statistics.median(column) for column in zip(*later, strict=True))
        row(name, *(f"{ms:.0f}" for ms in (first[0], *medians)))

    for words in (["alarms", "list", "--last", "20"], ["alarms", "list", "--json"]):
        row(f"`{' '.join(words)}`", cost(site, *words))
    row("`alarms confirm PREFIX`", cost(site, "alarms", "confirm", alarm.id[:8], "--correct"))
    row("`audit list --entry NAME`", cost(site, "audit", "list", "--entry", entry.name))


if __name__ == "__main__":
    main(pages)
