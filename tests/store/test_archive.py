import json
import zipfile
from dataclasses import replace

import pytest

from tests.support.fakes import PROFILE, alarm, enlist, vectors
from watchlist.errors import DataError
from watchlist.store import alarms, audit, entries, keys, profiles, users
from watchlist.store.archive import export, restore


@pytest.fixture
def filled(store):
    people = enlist(store, vectors(2), ["Ann", "李 =1+1"], lists=["yard"])
    enlist(store, vectors(1, 1), ["Staff"], ignore=True)
    for person in people:
        alarms.record(store, made := alarm(person), person.name.encode())
    alarms.review(store, made.id, "rejected", "bo")
    users.save(store, "bo", "admin", "a long password", "tester", new=True)
    profiles.activate(store, replace(PROFILE, site_shift=1.0), "tester")
    return store


def contents(store):
    listed, cases = list(entries.starting_with(store)), list(alarms.history(store))
    return (
        [(entry, entries.photos(store, entry)) for entry in listed],
        [(case, alarms.face(store, case.alarm)) for case in cases],
        [store.redis.zrange(k, 0, -1, withscores=True) for k in (keys.PENDING, keys.FACE_EXPIRY)],
        (
            users.everyone(store),
            profiles.active_profile(store).id,
            store.redis.smembers(keys.IGNORED),
        ),
    )


def test_everything_survives_export_and_restore_even_twice(filled, new_site, tmp_path):
    export(filled, tmp_path / "all.zip", "tester")
    other = new_site().store()
    assert [restore(other, tmp_path / "all.zip", "tester") for _ in range(2)] == [3, 0]
    assert contents(other) == contents(filled)
    assert audit.verify(other, anchor=audit.verify(filled))


def test_a_persons_export_holds_all_of_theirs_and_nobody_elses(filled, tmp_path):
    ann = entries.find(filled, "Ann")
    export(filled, tmp_path / "ann.zip", "tester", ann)
    with zipfile.ZipFile(tmp_path / "ann.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert json.loads(files["entries.jsonl"])["entry"]["name"] == "Ann"
    assert [content for name, content in files.items() if ".jpg" in name] == [b"jpeg", b"Ann"]
    assert not any(word.encode() in b"".join(files.values()) for word in ("李", "Staff", "scrypt"))


@pytest.mark.parametrize("damage", [lambda b: b[:-200], lambda b: b.replace(b"jpeg", b"jpXg")])
def test_a_damaged_export_changes_nothing(filled, new_site, tmp_path, damage):
    export(filled, path := tmp_path / "all.zip", "tester")
    path.write_bytes(damage(path.read_bytes()))
    other = new_site().store()
    with pytest.raises(DataError, match="not a whole file"):
        restore(other, path, "tester")
    assert set(other.redis.keys()) == {keys.FORMAT.encode(), keys.CLOCKS.encode()}
