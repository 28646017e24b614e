import io
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.fakes import PROFILE, alarm, enlist, vectors
from watchlist.enrol.enroller import Enroller
from watchlist.errors import DataError
from watchlist.store import (
    alarms,
    audit,
    entries,
    erasure,
    footfall,
    gaps,
    keys,
    profiles,
    tokens,
    users,
)
from watchlist.store.archive import export, restore
from watchlist.store.models import model_of
from watchlist.store.records import StoredPhoto


@pytest.fixture
def filled(store):
    people = enlist(store, vectors(2), ["Ann", "李 =1+1"], lists=["yard"])
    enlist(store, vectors(1, 1), ["Staff"], ignore=True)
    for person in people:
        alarms.record(store, made := alarm(person), person.name.encode())
    alarms.review(store, made.id, "rejected", "bo", note="A beard")
    tokens.add(store, "doors", tokens.READ_ONLY, "tester")
    passages = footfall.Footfall()
    passages.count("door", time.time(), 0.001, 7)
    passages.save(store)
    gaps.add(store, store.redis, "door", time.time() - 60, time.time())
    users.save(store, "bo", "admin", "a long password", "tester", new=True)
    profiles.activate(store, replace(PROFILE, site_shift=1.0), "tester")
    return store


def contents(store):
    listed, cases = list(entries.starting_with(store)), list(alarms.history(store))
    return (
        [(entry, entries.photos(store, entry)) for entry in listed],
        [(case, alarms.face(store, case.alarm)) for case in cases],
        store.redis.zrange(keys.PENDING, 0, -1, withscores=True),
        [
            store.redis.zscore(keys.FACE_EXPIRY, f"{c.entry.id}/{c.alarm.id}")
            for c in cases
            if c.entry
        ],
        (
            users.everyone(store),
            profiles.active_profile(store).id,
            store.redis.smembers(keys.IGNORED),
            tokens.everything(store),
            list(footfall.between(store)),
            gaps.totals(store, 0, 1e10),
        ),
    )


def test_everything_survives_export_and_restore_even_twice(filled, new_site, tmp_path):
    export(filled, tmp_path / "all.zip", "tester")
    other = new_site().store()
    assert [restore(other, tmp_path / "all.zip", "tester").entries for _ in range(2)] == [3, 0]
    assert contents(other) == contents(filled)
    assert audit.verify(other, anchor=audit.verify(filled))


@pytest.mark.parametrize("damage", [lambda b: b[:-200], lambda b: b.replace(b"jpeg", b"jpXg")])
def test_a_damaged_export_changes_nothing(filled, new_site, tmp_path, damage):
    export(filled, path := tmp_path / "all.zip", "tester")
    path.write_bytes(damage(path.read_bytes()))
    other = new_site().store()
    with pytest.raises(DataError, match="not a whole file"):
        restore(other, path, "tester")
    assert set(other.redis.keys()) == {keys.FORMAT.encode(), keys.CLOCKS.encode()}


def test_an_export_that_was_unpacked_and_packed_again_opens(filled, new_site, tmp_path):
    export(filled, tmp_path / "all.zip", "tester")
    shutil.unpack_archive(tmp_path / "all.zip", tmp_path / "backup")
    (tmp_path / "backup/profiles/.DS_Store").write_bytes(b"a Mac was here")
    again = shutil.make_archive(tmp_path / "again", "zip", tmp_path, "backup")
    restore(other := new_site().store(), Path(again), "tester")
    assert contents(other) == contents(filled)


def test_what_was_removed_stays_removed_and_the_command_says_so(site, filled, tmp_path):
    export(filled, path := tmp_path / "all.zip", "tester")
    erasure.remove(filled, entries.find(filled, "Ann").id, "tester")
    users.remove(filled, "BO", "tester")
    tokens.revoke(filled, "Doors", "tester")
    before = contents(filled)
    assert site("restore", path).stdout.splitlines() == [
        "Restored 0 entries.",
        "Left out, as removed since the export: 1 login, 1 token, 1 entry.",
    ]
    assert contents(filled) == before
    assert b"Ann" not in site.stored_bytes()


@pytest.mark.parametrize("order", [("old", "new"), ("new", "old")])
def test_two_exports_give_the_later_state_in_either_order(filled, new_site, tmp_path, order):
    export(filled, tmp_path / "old", "tester")
    erasure.remove(filled, entries.find(filled, "Ann").id, "tester")
    entries.edit(filled, entries.find(filled, "Staff").id, {"name": "Guard"}, "tester")
    users.save(filled, "bo", "reviewer", "another password", "tester", new=False)
    tokens.revoke(filled, "Doors", "tester")
    export(filled, tmp_path / "new", "tester")
    other = new_site().store()
    for name in order:
        restore(other, tmp_path / name, "tester")
    assert contents(other) == contents(filled)
    assert audit.verify(other, anchor=audit.verify(filled))


def test_another_sites_export_takes_no_login_away_and_both_logs_verify(filled, new_site, tmp_path):
    other = new_site().store()
    users.save(other, "bo", "admin", "their own password", "tester", new=True)
    users.remove(filled, "bo", "tester")
    anchors = [audit.verify(filled), audit.verify(other)]
    for _ in range(2):
        export(filled, path := tmp_path / f"{len(anchors)}.zip", "tester")
        restore(other, path, "tester")
        anchors.append(audit.verify(other))
    assert users.get(other, "bo")
    assert all(audit.verify(other, anchor) for anchor in anchors)
    assert len(audit.with_actions(other, ["remove-user"])) == 1


def test_a_removed_photo_stays_removed(site, store, encoder, tmp_path):
    (ann,) = enlist(store, vectors(1), ["Ann"], jpeg=b"unwanted photo")
    photos = [*entries.photos(store, ann), StoredPhoto("f" * 16, b"kept", vectors(1).tobytes())]
    entries.put(store.redis, both := replace(ann, photos=[photo.id for photo in photos]), ann)
    entries.put_face(store.redis, ann.id, photos, model_of(photos, PROFILE.space), PROFILE.encoder)
    export(store, path := tmp_path / "all.zip", "tester")
    Enroller(store, encoder, "tester").remove_photo(both, ann.photos[0])
    store.redis.flushall()
    assert +restore(store, path, "tester").removed == {"photo": 1}
    assert entries.photos(store, entries.find(store, "Ann")) == photos[1:]
    assert b"unwanted photo" not in site.stored_bytes()


def test_an_expiry_that_was_brought_forward_holds(store, tmp_path, clocks):
    (ann,) = enlist(store, vectors(1))
    export(store, path := tmp_path / "all.zip", "tester")
    entries.edit(store, ann.id, {"expires": time.time() + 100}, "tester")
    clocks.passes(200)
    erasure.purge(store)
    done = restore(store, path, "tester")
    assert (done.entries, done.expired) == (0, 1)


def test_someone_listed_again_is_not_listed_twice(store, new_site, tmp_path):
    enlist(store, vectors(1), ["Ann"], ref="7")
    export(store, path := tmp_path / "all.zip", "tester")
    enlist(other := new_site().store(), vectors(1), ["Ann Ode"], ref="7")
    assert (restore(other, path, "tester").listed_again, entries.count(other)) == (1, 1)


def test_retention_goes_by_the_alarms_own_time(store, new_site, tmp_path):
    (ann,) = enlist(store, vectors(1))
    alarms.record(store, alarm(ann, age_s=400 * 86400), b"face")
    export(store, path := tmp_path / "all.zip", "tester")
    other = new_site().store()
    alarms.record(other, newer := alarm(enlist(other, vectors(1, 1))[0]), b"face")
    restore(other, path, "tester")
    assert [case.alarm for case in alarms.history(other)] == [newer]


@pytest.mark.parametrize(
    ("member", "megabytes", "method", "refusal"),
    [
        ("entries.jsonl", 40, zipfile.ZIP_DEFLATED, "would unpack to 40 MB"),
        ("entries.jsonl", 5, zipfile.ZIP_DEFLATED, "a line of entries.jsonl is over 4 MB"),
        ("entries.jsonl", 1, zipfile.ZIP_BZIP2, "not a whole file"),
        ("profiles/000.npz", 20, zipfile.ZIP_DEFLATED, "would unpack to 20 MB"),
    ],
)
def test_a_zip_bomb_is_refused(store, tmp_path, member, megabytes, method, refusal):
    content = bytes(megabytes << 20)
    if member.endswith(".npz"):
        with zipfile.ZipFile(inner := io.BytesIO(), "w", method) as arrays:
            arrays.writestr("header.npy", content)
        content = inner.getvalue()
    files = {f"{name}.jsonl": b"" for name in ("entries", "alarms", "audit", "users")}
    files |= {"manifest.jsonl": '{"format": 1, "encoder": "", "whole": true}', member: content}
    with zipfile.ZipFile(path := tmp_path / "bomb.zip", "w", method) as archive:
        for name, each in files.items():
            archive.writestr(name, each)
    with pytest.raises(DataError, match=refusal):
        restore(store, path, "tester")


@pytest.mark.parametrize(
    ("writer", "stop"), [("creating", "SIGKILL"), ("creating", "SIGTERM"), ("replacing", "SIGTERM")]
)
def test_a_writer_that_is_stopped_leaves_nothing(tmp_path, writer, stop):
    script = f"""
import os, pathlib, sys
from watchlist.files import {writer}
with {writer}(pathlib.Path(sys.argv[1])) as draft:
    (draft.write if hasattr(draft, "write") else draft.write_bytes)(b"face" * 100_000)
    os.kill(os.getpid(), {getattr(signal, stop).value})
"""
    done = subprocess.run([sys.executable, "-c", script, tmp_path / "all.zip"], capture_output=True)
    assert done.returncode in (-getattr(signal, stop), 128 + getattr(signal, stop))
    assert list(tmp_path.iterdir()) == []
