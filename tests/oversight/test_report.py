"""The oversight report, against events whose right counts are known."""

import csv
import io
import random
import time
from collections import Counter
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from tests.support import fakes
from watchlist.errors import DataError
from watchlist.eval import oversight
from watchlist.store import alarms, entries, erasure, gaps
from watchlist.store.footfall import Footfall
from watchlist.store.period import Period
from watchlist.store.rate import SiteRate, interval
from watchlist.store.records import Review, Vote
from watchlist.store.report import Report

STATES = ("confirmed", "rejected", "pending", "undecidable")
NASTY = "<b>=Zoë</b>"


def happened(store, entry, when, state="pending", camera="door", wait_s=60):
    alarm = replace(fakes.alarm(entry, camera=camera), time=when)
    votes = [Vote("ann", when + wait_s, state)] if state in STATES[:2] else []
    face = b"" if state == "undecidable" else b"jpeg"
    alarms.restore(store, [(alarm, face, Review(state, votes))])


def passed(store, when, count, camera="door", far=0.001):
    footfall = Footfall()
    footfall.count(camera, when, far, count)
    footfall.save(store)


def month_of_a_clock_change(zone, back):
    """The latest whole month in which the clocks went back, or forward."""
    today = datetime.now(zone)
    for number in range(12 * today.year + today.month - 2, 0, -1):
        start, end = (datetime(n // 12, n % 12 + 1, 1, tzinfo=zone) for n in (number, number + 1))
        if start.utcoffset() != end.utcoffset() and (start.utcoffset() > end.utcoffset()) == back:
            return start, end
    raise AssertionError


@pytest.mark.parametrize(
    ("zone", "back"), [("Europe/Berlin", True), ("Australia/Adelaide", False)], ids=["25 h", "23 h"]
)
def test_a_seeded_month_is_reported_exactly_across_a_clock_change(new_site, zone, back):
    site = new_site(timezone=zone, retention={"alarm_days": 800})
    store, zone, rng = site.store(), ZoneInfo(zone), random.Random(7)
    people = fakes.enlist(store, fakes.vectors(3), ["Ann", "Bo", "Cy"])
    opening, closing = month_of_a_clock_change(zone, back)
    start, end = opening.timestamp(), closing.timestamp()
    local = [opening.replace(day=day) for day in range(1, 29)] + [closing]
    moments = [day.timestamp() + step for day in local for step in (-1, 0)]
    moments += [rng.uniform(start - 86400, end + 86400) for _ in range(150)]

    known, waits, footfall = Counter(), [], Footfall()
    for when in moments:
        camera, entry, state = rng.choice(["door", "yard"]), rng.choice(people), rng.choice(STATES)
        count, wait_s = rng.randrange(1, 2000), rng.randrange(5, 900)
        happened(store, entry, when, state, camera, wait_s)
        footfall.count(camera, when, 0.001, count)
        if start <= when < end:
            for group in ("all", str(datetime.fromtimestamp(when, zone).date()), camera, entry.id):
                known.update({(group, "alarms"): 1, (group, state): 1, (group, "passages"): count})
            waits += [wait_s] if state in STATES[:2] else []
    footfall.save(store)
    footfall.save(store)
    pipe = store.redis.pipeline()
    gaps.add(store, pipe, "yard", start - 600, start + 7200)
    pipe.execute()

    (report,) = site.json("report", "--month", f"{opening:%Y-%m}", "--full")
    assert (end - start) % 86400 == (3600 if back else 82800)
    assert len(report["days"]) == round((end - start) / 86400)
    groups = [("all", report["totals"])]
    for table, key in (("days", "day"), ("cameras", "name"), ("entries", "entry")):
        groups += [(row[key], row) for row in report[table]]
        assert sum(row["alarms"] for row in report[table]) == known["all", "alarms"]
    for group, row in groups:
        counts = {field: row[field] for field in ("passages", "alarms", *STATES) if field in row}
        assert counts == {field: known[group, field] for field in counts}, group

    rate, strangers = (
        report["false_alarm_rate"],
        known["all", "passages"] - known["all", "confirmed"],
    )
    exact = binomtest(known["all", "rejected"], strangers).proportion_ci()
    assert (rate["rate"], rate["target"]) == (known["all", "rejected"] / strangers, 0.001)
    assert (rate["low"], rate["high"]) == pytest.approx(exact, rel=1e-5)
    assert rate["undecided"] == known["all", "pending"] + known["all", "undecidable"]
    assert report["review"]["median_s"] == np.median(waits)
    assert {row["name"]: row["unwatched_s"] for row in report["cameras"]}["yard"] == 7200


@given(st.integers(0, 50), st.integers(1, 10**6))
def test_the_interval_is_the_exact_one(events, more):
    exact = binomtest(events, events + more).proportion_ci()
    assert interval(events, events + more) == pytest.approx(exact, rel=1e-4, abs=1e-11)


@pytest.mark.parametrize(
    ("passages", "rejected", "undecided", "verdict"),
    [
        (10_000, 30, 0, "above"),
        (10_000, 12, 0, "unsure"),
        (10_000, 2, 0, "within"),
        (10_000, 2, 20, "unsure"),
        (100, 0, 0, "unsure"),
        (0, 5, 0, "unknown"),
    ],
)
def test_the_verdict_claims_only_what_the_counts_show(passages, rejected, undecided, verdict):
    assert SiteRate(passages, 0, rejected, undecided, 0.001).verdict == verdict


def test_the_rate_covers_only_the_time_with_both_passages_and_alarms(store):
    (entry,), now = fakes.enlist(store, fakes.vectors(1)), time.time()
    for days in (20, 5):
        happened(store, entry, now - days * 86400, "rejected")
    passed(store, now - 10 * 86400, 300, far=0.001)
    passed(store, now - 86400, 100, far=0.005)
    report = Report(store, Period.chosen())
    assert (report.totals()["rejected"], report.rate) == (2, SiteRate(400, 0, 1, 0, 0.002))
    assert "leaves out 1 alarm and 0 passages" in oversight.document(report).render()
    passed(store, now - 400 * 86400, 9000)
    assert Report(store, Period.chosen(days=1e9)).rate.passages == 400


def test_the_list_is_reported_with_what_needs_attention(store):
    vectors = fakes.vectors(4)
    (soon,) = fakes.enlist(store, vectors[:1], ["Soon"])
    later = {"expires": time.time() + 1e7}
    (soft,) = fakes.enlist(store, 0.95 * vectors[1:2], ["Soft"], **later)
    twin, gone = fakes.enlist(store, vectors[2:], ["Twin", "Gone"], **later)
    for entry in (twin, twin, twin, soon):
        happened(store, entry, time.time() - 100, "rejected")
    assert Report(store, Period.chosen()).changes()["added"] == 4
    entries.edit(store, twin.id, {"reason": "Another"}, "ann")
    erasure.remove(store, gone.id, "ann")
    report = Report(store, Period.chosen()).public()
    named = [
        [row["name"] for row in report[t]] for t in ("expiring", "poor_photos", "often_rejected")
    ]
    assert named == [["Soon"], ["Soft"], ["Twin"]]
    assert +Counter(report["changes"]) == {"added": 4, "edited": 1, "removed": 1}
    assert not any(Report(store, Period.chosen(last="2020-01-01")).changes().values())
    erasure.remove(store, soft.id, "ann")
    assert Report(store, Period.chosen()).poor_photos().total == 0


def test_scripts_get_a_line_for_each_camera_and_entry_and_names_stay_text(site, store, tmp_path):
    (entry,) = fakes.enlist(store, fakes.vectors(1), [NASTY])
    for camera, state in [("yard", "confirmed"), ("door", "rejected"), ("door", "pending")]:
        happened(store, entry, time.time() - 100, state, camera)
    happened(store, entry, time.time() - 3 * 86400, "rejected")
    passed(store, time.time(), 5, "quiet")
    fields = ["by", "name", "entry", "alarms", "confirmed", "rejected", "pending", "rejected_share"]
    lines = site.json("report", "--days", "1.5", "--html", tmp_path / "report.html")
    assert [[line[field] for field in fields] for line in lines] == [
        ["camera", "door", None, 2, 0, 1, 1, 1],
        ["camera", "yard", None, 1, 1, 0, 0, 0],
        ["entry", NASTY, entry.id, 3, 1, 1, 1, 0.5],
    ]
    headings, *rows = csv.reader(io.StringIO(site("report", "--csv").stdout[1:]))
    assert (headings[:8], len(rows)) == (fields, 3)
    page = (tmp_path / "report.html").read_text()
    assert "&lt;b&gt;=Zoë" in page
    assert NASTY not in page


def test_the_admins_tables_are_paged_and_searched(store):
    people = fakes.enlist(store, fakes.vectors(60), [*(f"Person {n}" for n in range(59)), NASTY])
    for entry in people:
        happened(store, entry, time.time() - 100)
    report = Report(store, Period.chosen())

    def by_entry(pages, search=""):
        html = oversight.fragment(report, "?{}={}".format, pages, search)
        return html[html.index('id="entries"') :]

    assert "Rows 1 to 50 of 60" in by_entry({})
    assert 'href="?entries=2#entries"' in by_entry({})
    assert by_entry({"entries": 99}).count('data-label="Name"') == 10
    assert by_entry({}, "zoe").count('data-label="Name"') == 1
    assert "&lt;b&gt;=Zoë" in by_entry({}, "zoe")


@pytest.mark.parametrize(
    "choice",
    [
        {"month": "2026-13"},
        {"month": "9999-12"},
        {"month": "0001-01"},
        {"first": "01/02/2026"},
        {"first": "2026-02-02", "last": "2026-02-01"},
        {"first": "9000-01-01"},
        {"month": "2026-01", "days": 3},
        {"days": float("nan")},
    ],
    ids=str,
)
def test_a_period_that_makes_no_sense_is_refused(choice):
    with pytest.raises(DataError):
        Period.chosen(**choice)


@pytest.mark.parametrize(
    "choice", [{"days": 0}, {"days": float("inf")}, {"last": "9999-12-30"}, {"month": "2999-01"}]
)
def test_an_empty_store_has_a_report_for_any_period(store, choice):
    report = Report(store, Period.chosen(**choice))
    assert (len(report.days()), report.rate.verdict) == (1, "unknown")
    assert "There is no rate" in oversight.document(report).render()


def test_on_a_short_list_it_takes_more_rejections_to_stand_out(store):
    fakes.enlist(store, fakes.vectors(2))
    assert Report(store, Period.chosen()).many_rejections() == 3
    passed(store, time.time(), 50_000)
    assert Report(store, Period.chosen()).many_rejections() == 40
