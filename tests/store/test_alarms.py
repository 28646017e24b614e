"""Votes, notes, better pictures, and searching alarms."""

import json
import random
import time
from dataclasses import replace

import pytest

from tests.support.desk import raised, state_of
from tests.support.fakes import alarm, enlist, vectors
from watchlist.errors import EntryError
from watchlist.store import alarms, audit, entries, erasure, keys
from watchlist.store.alarms import ledger

DAY = 86400


@pytest.fixture
def entry(store):
    return enlist(store, vectors(1), ["Zebedee Quux"])[0]


def counted_states(store):
    return sorted(ledger.STATES[state] for state in ledger.rows(store)["state"])


def test_a_correction_keeps_both_votes_and_both_audit_records(store, entry):
    made = raised(store, entry, age_s=4 * DAY)
    with pytest.raises(alarms.ReviewError, match="no decision to correct"):
        alarms.review(store, made.id, "rejected", "ann", correct=True)
    alarms.review(store, made.id, "rejected", "ann")
    with pytest.raises(alarms.ReviewError, match="already rejected by ann"):
        alarms.review(store, made.id, "confirmed", "bo")
    review = alarms.review(store, made.id, "confirmed", "bo", correct=True).review
    assert (review.summary(), len(review.votes)) == ("confirmed by bo", 2)
    assert [(r["action"], r["verdict"]) for r in audit.read(store, -2)] == [
        ("review", "rejected"),
        ("correct", "confirmed"),
    ]
    erasure.purge(store)
    assert alarms.face(store, made) == b"face"  # A rejected one would have gone after three days.
    assert counted_states(store) == ["confirmed"]


def test_a_correction_cannot_confirm_alone_where_two_must(store, entry):
    store.set_reviewers(2, "tester")
    made = raised(store, entry)
    alarms.review(store, made.id, "confirmed", "ann")
    alarms.review(store, made.id, "rejected", "bo")
    assert alarms.review(store, made.id, "confirmed", "ann", correct=True).review.state == "pending"
    assert [alarms.pending_count(store, who) for who in ("ann", "bo")] == [0, 1]
    for correct in (False, True):
        with pytest.raises(alarms.ReviewError, match="second reviewer"):
            alarms.review(store, made.id, "confirmed", "Ann", correct=correct)
    case = alarms.review(store, made.id, "confirmed", "bo")
    assert case.review.summary() == "confirmed by ann and bo"


@pytest.mark.parametrize("loss", ["erased", "picture too old", "never a picture", "erased first"])
def test_an_alarm_that_cannot_be_judged_is_closed(store, entry, loss):
    if loss == "erased first":
        erasure.remove(store, entry.id, "ann")
    face = b"" if loss == "never a picture" else b"face"
    made = raised(store, entry, face, age_s=31 * DAY if loss == "picture too old" else 0)
    if loss == "erased":
        erasure.remove(store, entry.id, "ann")
    erasure.purge(store)
    with pytest.raises(alarms.ReviewError, match="cannot be judged"):
        alarms.review(store, made.id, "confirmed", "ann")
    assert (state_of(store, made), alarms.pending_count(store)) == ("undecidable", 0)
    assert counted_states(store) == ["undecidable"]


def test_erasure_reaches_notes_and_the_audit_log_never_holds_them(site, store, entry):
    (other,) = enlist(store, vectors(1, 1))
    entries.edit(store, entry.id, {"ref": "CASE-77"}, "tester")
    notes = [(entry, "<own>"), (other, "<named> with ZEBEDÉE  quux."), (other, "<ref> case-77")]
    for who, note in [*notes, (other, "<kept> case-770")]:
        alarms.review(store, raised(store, who).id, "confirmed", "ann", note)
    assert "<" not in json.dumps(list(audit.read(store)))
    marks = [b"<own>", b"<named>", b"<ref>", b"<kept>"]
    assert all(mark in site.stored_bytes() for mark in marks)
    erasure.remove(store, entry.id, "ann")
    assert [mark for mark in marks if mark in site.stored_bytes()] == [b"<kept>"]
    kept = [case.review.votes[0].note for case in alarms.history(store)]
    assert kept == [None, None, None, "<kept> case-770"]


def test_a_note_that_is_refused_decides_nothing(store, entry):
    made = raised(store, entry)
    for note in ("x" * 501, "\x1b[2J"):
        with pytest.raises(EntryError, match="the note"):
            alarms.review(store, made.id, "confirmed", "ann", note)
    assert state_of(store, made) == "pending"


def test_a_picture_improves_only_until_the_decision_and_is_announced_once(store, entry):
    made = alarm(entry)
    better = replace(made, psi=1.0, box=[0, 0, 90, 90])
    assert not alarms.improve(store, better, b"too early")
    alarms.record(store, made, b"far")
    assert alarms.improve(store, better, b"close")
    alarms.record(store, made, b"far")
    alarms.review(store, made.id, "rejected", "ann")
    assert not alarms.improve(store, made, b"too late")
    assert (alarms.find(store, made.id).alarm, alarms.face(store, made)) == (better, b"close")
    assert store.redis.xlen(keys.ALARMS) == 1


def test_an_alarms_public_form_has_ref_and_lists_only_while_its_entry_does(store, entry):
    entries.edit(store, entry.id, {"ref": "CASE-77", "lists": ["bar"]}, "tester")
    made = raised(store, entry)
    line = alarms.find(store, made.id).public()
    assert (line["ref"], line["lists"]) == ("CASE-77", ["bar"])
    erasure.remove(store, entry.id, "ann")
    line = alarms.find(store, made.id).public()
    assert (line["person"], line["ref"], line["lists"]) == (None, None, None)


def test_a_prefix_must_name_one_alarm(store, entry):
    for id_ in ("ffff0" + "0" * 11, "ffff1" + "0" * 11):
        alarms.record(store, replace(alarm(entry), id=id_), b"face")
    assert alarms.find(store, " FFFF1").alarm.id == id_
    for text, problem in [("ffff", "2 alarms"), ("f", "at least"), ("0000", "no"), ("é", "no")]:
        with pytest.raises(EntryError, match=problem):
            alarms.find(store, text)


def test_search_by_cursor_agrees_with_reading_every_alarm(store):
    rng, people, now = random.Random(0), enlist(store, vectors(4)), time.time()
    moments = [now - rng.uniform(0, 5 * DAY) for _ in range(15)]  # Few, so that many alarms tie.
    for _ in range(60):
        made = alarm(rng.choice(people), camera=rng.choice("ab"))
        alarms.record(store, replace(made, time=rng.choice(moments)), b"face")
        if verdict := rng.choice([None, "confirmed", "rejected"]):
            alarms.review(store, made.id, verdict, "ann")
    erasure.remove(store, people[0].id, "ann")
    every = sorted(alarms.history(store), key=lambda c: (c.alarm.time, c.alarm.id), reverse=True)
    for _ in range(40):
        state, camera = rng.choice([None, *ledger.STATES]), rng.choice([None, "a"])
        ids = rng.choice([None, [person.id for person in rng.sample(people, 2)]])
        since, until = sorted(rng.sample(moments, 2))
        expected = [
            case
            for case in every
            if state in (None, case.review.state)
            and camera in (None, case.alarm.camera)
            and (ids is None or case.alarm.entry in ids)
            and since <= case.alarm.time < until
        ]
        wanted = alarms.Filter(state, camera, ids, since, until)
        pages = [alarms.search(store, wanted, count=3)]
        while pages[-1].cursor:
            pages.append(alarms.search(store, wanted, pages[-1].cursor, 3))
        assert [case for page in pages for case in page.cases] == expected
        assert pages[0].total == len(expected)


def test_dropping_alarms_leaves_no_key_of_theirs(store, entry):
    store.set_reviewers(2, "tester")
    before = set(store.redis.keys())
    made = [raised(store, entry, age_s=age) for age in (0, 3 * DAY)]
    alarms.improve(store, made[0], b"close")
    alarms.review(store, made[0].id, "confirmed", "ann", "A note")
    pipe = store.redis.pipeline()
    alarms.drop(pipe, alarms.older_than(store, time.time() + 1, 10))
    pipe.execute()
    assert set(store.redis.keys()) - before == {keys.ALARMS.encode(), b"watchlist:ledger-cameras"}
    assert list(alarms.history(store)) == []
