"""Alarms, reviews, retention, erasure and the audit log."""

import json
import shutil
import time

import pytest

from tests.support.fakes import alarm, enlist, vectors
from watchlist.errors import DataError, EntryError
from watchlist.store import alarms, audit, erasure, keys, outbox, stamps
from watchlist.store.alarms.layout import IMPROVED

HOUR, DAY = 3600, 86400


@pytest.fixture
def entry(store):
    return enlist(store, vectors(1), ["Zebedee Quux"], jpeg=b"listed-photo")[0]


def raised(store, entry, face=b"face", **details):
    alarms.record(store, made := alarm(entry, **details), face)
    return made


def test_an_alarm_stored_twice_is_there_once(store, entry):
    made = raised(store, entry)
    store.spool.put(made, b"face")
    assert list(alarms.drain_spool(store)) == [made]
    assert [case.alarm for case in alarms.history(store)] == [made]
    assert store.spool.waiting() == []


def test_two_reviewers_must_be_different_people(new_site):
    store = new_site(review={"reviewers": 2}).store()
    (entry,) = enlist(store, vectors(1))
    first, second = raised(store, entry), raised(store, entry)
    assert alarms.review(store, first.id, "confirmed", "ann").review.state == "pending"
    with pytest.raises(EntryError, match="second reviewer"):
        alarms.review(store, first.id, "confirmed", "Ann")
    assert alarms.review(store, first.id, "confirmed", "bo").review.state == "confirmed"
    with pytest.raises(EntryError, match="already confirmed"):
        alarms.review(store, first.id, "rejected", "cy")
    assert alarms.review(store, second.id, "rejected", "ann").review.state == "rejected"
    assert alarms.pending_count(store) == 0


def test_faces_and_alarms_are_kept_only_for_their_time(site, store, entry):
    ages = {
        "ancient": 366 * DAY,
        "old": 31 * DAY,
        "kept": 29 * DAY,
        "wrong": 73 * HOUR,
        "new": 71 * HOUR,
    }
    made = {
        name: raised(store, entry, f"<{name}>".encode(), age_s=age) for name, age in ages.items()
    }
    for name in ("wrong", "new"):
        alarms.review(store, made[name].id, "rejected", "ann")
    assert erasure.purge(store) == erasure.Purged(entries=0, faces=3, alarms=1)
    assert [name for name in ages if f"<{name}>".encode() in site.stored_bytes()] == ["kept", "new"]
    assert len(list(alarms.history(store))) == 4


@pytest.mark.parametrize("how", ["remove", "expire"])
def test_erasure_leaves_no_byte_of_the_person(site, store, entry, how, monkeypatch):
    enlist(store, vectors(1, seed=1), ["Someone Else"])
    raised(store, entry, b"camera-face")
    box = outbox.Outbox(store, "desk", 1)
    box.subscribe("0")
    box.give_up(next(box.due()), "refused-by-desk")
    store.spool.put(alarm(entry), b"spooled-face")
    traces = [b"Zebedee", b"zebedee", vectors(1).tobytes(), b"listed-photo", b"camera-face"]
    traces += [b"spooled-face"]
    assert all(trace in site.stored_bytes() for trace in traces)

    if how == "remove":
        erasure.remove(store, entry.id, "ann")
    else:
        monkeypatch.setattr(time, "time", lambda: entry.expires)
        store.clock.trust()
        erasure.purge(store)
    alarms.record(store, alarm(entry), b"late-face")

    assert [trace for trace in [*traces, b"late-face"] if trace in site.stored_bytes()] == []
    assert b"Someone Else" in site.stored_bytes()
    assert [case.public()["person"] for case in alarms.history(store)] == [None] * 3
    assert outbox.dead_letter_count(store) == 1
    assert [r["action"] for r in audit.about(store, [entry.id])] == [
        "add",
        how,
    ]
    assert audit.verify(store).startswith("3:")


def test_an_erased_entrys_id_stays_only_where_it_must(store):
    (entry,) = enlist(store, vectors(1), ["Zebedee Quux"], ref="C-77", ignore=True, lists=["yard"])
    stamps.put(store, {entry.id: "digest"})
    alarms.improve(store, made := raised(store, entry), b"better face")
    alarms.review(store, made.id, "confirmed", "ann", note="A beard")
    store.redis.config_set("rdbcompression", "no")

    def holders():
        return {
            key.decode()
            for key in store.redis.scan_iter()
            if entry.id.encode() in key + store.redis.dump(key)
        }

    anonymous = {keys.ALARMS, IMPROVED, keys.AUDIT, keys.CHANGES, keys.FACE_EXPIRY}
    assert len(holders() - anonymous) >= 12
    erasure.remove(store, entry.id, "ann")
    assert holders() - anonymous == {keys.FORMER_REFS}


TAMPERINGS = {
    "edited": lambda r: r.lset(
        keys.AUDIT, 1, r.lindex(keys.AUDIT, 1).replace(b"tester", b"nobody")
    ),
    "garbled": lambda r: r.lset(keys.AUDIT, 1, "{"),
    "first removed": lambda r: r.lpop(keys.AUDIT),
    "last removed": lambda r: r.rpop(keys.AUDIT),
    "reordered": lambda r: r.rpoplpush(keys.AUDIT, keys.AUDIT),
    "deleted": lambda r: r.delete(keys.AUDIT, keys.AUDIT_HEAD),
}


@pytest.mark.parametrize("tampering", TAMPERINGS)
def test_a_changed_audit_log_fails_verification(store, tampering):
    for seed in range(3):
        enlist(store, vectors(1, seed))
    audit.verify(store)
    TAMPERINGS[tampering](store.redis)
    with pytest.raises(DataError):
        audit.verify(store)


def test_only_an_anchor_exposes_a_log_whose_head_was_also_cut_back(site, store, entry):
    enlist(store, vectors(1, 1))
    anchor = audit.verify(store)
    store.redis.rpop(keys.AUDIT)
    store.redis.set(keys.AUDIT_HEAD, audit.head_of(json.loads(store.redis.lindex(keys.AUDIT, 0))))
    shutil.rmtree(site.home / "witness")
    store = site.store()
    audit.verify(store)
    with pytest.raises(DataError, match="anchor"):
        audit.verify(store, anchor)


def test_spooled_alarms_are_stored_in_the_order_raised_whenever_captured(store, entry):
    raised = [alarm(entry, age_s) for age_s in (0, 2, 1, 3)]
    for each in raised:
        store.spool.put(each, b"face")
    assert list(alarms.drain_spool(store)) == raised
    assert [case.alarm for case in alarms.history(store)] == raised
