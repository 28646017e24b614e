"""A leap in time erases nothing until it has lasted."""

from dataclasses import replace

import pytest

from tests.support.fakes import alarm, enlist, vectors
from watchlist.daemon.follower import Follower
from watchlist.daemon.metrics import Metrics
from watchlist.errors import StoreError
from watchlist.store import alarms, entries, erasure
from watchlist.store.clock import HOLD_S, Reading

DAY = 86400
NOTHING, EVERYTHING = erasure.Purged(0, 0, 0), erasure.Purged(entries=1, faces=0, alarms=1)


@pytest.fixture
def entry(store):
    (entry,) = enlist(store, vectors(1))
    alarms.record(store, alarm(entry), b"face")
    return entry


def test_a_brief_leap_hides_and_erases_nobody(site, store, entry, clocks, encoder):
    follower = Follower(store, encoder, 0.001, Metrics())
    clocks.leap(400 * DAY)
    for opened in (site.store(), store):  # A command run during the leap, then a daemon.
        assert erasure.purge(opened) == NOTHING
        assert (entries.count(opened), list(entries.starting_with(opened))) == (1, [entry])
    follower.follow()
    assert follower.matcher.scope().size == 1
    clocks.passes(8)
    clocks.leap(-400 * DAY)
    clocks.passes(2 * HOLD_S)
    assert erasure.purge(store) == erasure.purge(site.store()) == NOTHING


def test_a_leap_that_lasts_is_believed_even_between_commands(site, entry, clocks):
    clocks.leap(400 * DAY)
    assert erasure.purge(site.store()) == NOTHING
    clocks.passes(HOLD_S - 100)
    assert erasure.purge(site.store()) == NOTHING
    clocks.passes(100)
    assert erasure.purge(site.store()).entries == 1


def test_time_that_really_passes_erases_at_once_but_reading_does_not(site, entry, clocks):
    clocks.passes(400 * DAY)
    store = site.store()
    assert (entries.count(store), entries.by_ids(store, [entry.id])) == (0, {})
    assert entries.including_expired(store, [entry.id])
    assert erasure.purge(store) == EVERYTHING


@pytest.mark.parametrize(("off_s", "held"), [(3 * DAY, False), (400 * DAY, True)])
def test_after_a_restart_only_a_long_gap_is_doubted(off_s, held):
    before = Reading("one boot", uptime=5000, wall=1e9)
    after = Reading("another", uptime=30, wall=1e9 + off_s).after(before)
    assert after.believed == (1e9 + 30 if held else after.wall)


def test_the_return_from_a_leap_back_is_not_doubted():
    back = Reading("boot", 10, 1e9 - 400 * DAY).after(Reading("boot", 9, 1e9))
    returned = Reading("boot", 18, 1e9 + 9).after(back)
    assert (back.believed, returned.believed) == (back.wall, returned.wall)


def test_an_alarm_raised_during_a_leap_back_is_not_erased_on_the_return(store, entry, clocks):
    clocks.leap(-400 * DAY)
    raised = alarm(entry)
    alarms.record(store, replace(raised, time=store.clock.mended(raised.time)), b"face")
    clocks.leap(400 * DAY)
    assert erasure.purge(store) == NOTHING


@pytest.mark.parametrize("days", [400, -400])
def test_no_expiry_is_counted_from_a_clock_that_has_just_leapt(store, entry, clocks, days):
    clocks.leap(days * DAY)
    with pytest.raises(StoreError, match="the clock has leapt"):
        entries.edit(store, entry.id, {"expires": entry.expires + DAY}, "tester")
    assert entries.edit(store, entry.id, {"reason": "Another"}, "tester").reason == "Another"
