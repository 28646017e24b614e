"""Every commit opens whole what release 35c3134 wrote. Those files are in tests/released."""

import json
import shutil
from pathlib import Path

import pytest

from watchlist.config import Config
from watchlist.errors import StoreError
from watchlist.gallery.profile import Profile
from watchlist.settings import Settings
from watchlist.store import alarms, audit, entries, erasure, keys, outbox, profiles, users
from watchlist.store.archive import restore
from watchlist.store.connection import connect

RELEASED = Path(__file__).parents[1] / "released"
PRINTED = json.loads((RELEASED / "printed.json").read_bytes())
CENTURY = {"face_days": 36500, "alarm_days": 36500, "rejected_face_hours": 876000}


@pytest.fixture
def site(new_site):
    return new_site(retention=CENTURY, review={"reviewers": 2})


@pytest.fixture(params=["store files", "export"])
def opened(request, site):
    if request.param == "export":
        restore(site.store(), RELEASED / "export.zip", "tester")
    else:
        shutil.copytree(RELEASED / "home", site.home, dirs_exist_ok=True)
    return site.store()


def holds(now, then):
    """Whether every field that the release printed is still there, unchanged."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def profile(kind):
    return Profile.from_bytes((RELEASED / f"{kind}-profile.npz").read_bytes())


def test_all_of_it_is_there(opened):
    assert holds([entry.public() for entry in entries.starting_with(opened)], PRINTED["list"])
    *cases, of_the_removed = alarms.matching(opened, alarms.Filter())
    assert holds([case.public() for case in cases], PRINTED["alarms"][:-1])
    assert holds(of_the_removed.public(), PRINTED["alarms"][-1] | {"state": "undecidable"})
    assert all(alarms.face(opened, case.alarm) for case in cases)
    assert alarms.pending_count(opened) == 2
    assert holds([vars(user) for user in users.everyone(opened)], PRINTED["users"])
    assert list(audit.read(opened, 0, len(PRINTED["audit"]))) == PRINTED["audit"]
    assert audit.verify(opened, anchor=audit.head_of(PRINTED["audit"][-1]))
    active = [profiles.active_profile(opened, place).id for place in (0, 1)]
    assert active == [profile("footage").id, profile("folder").id]
    assert int(opened.redis.get(keys.FORMAT)) == keys.FORMAT_VERSION


def test_it_can_be_searched_reviewed_and_erased(site, opened):
    (zoe,), _ = entries.search(opened, "zoe")
    assert entries.list_names(opened) == ["default", "yard"]
    half_confirmed = PRINTED["alarms"][2]["id"]
    assert alarms.review(opened, half_confirmed, "confirmed", "night").review.state == "confirmed"
    assert b"face " + half_confirmed.encode() in site.stored_bytes()
    erasure.remove(opened, zoe.id, "tester")
    traces = [b"face " + half_confirmed.encode(), "李".encode(), b"\\u674e", b"spooled face"]
    assert [trace for trace in traces if trace in site.stored_bytes()] == []


@pytest.mark.parts
def test_its_people_are_recognised_under_both_profiles(site, opened, grace, eileen):
    for _ in ("footage", "folder"):
        found = site.json("identify", grace, eileen)
        assert [face["person"] for face in found] == ["Grace Hopper", None]
        profiles.roll_back(opened, "tester")


def test_the_spool_dead_letters_and_passwords_carry_on(site):
    shutil.copytree(RELEASED / "home", site.home, dirs_exist_ok=True)
    erasure.catch_up(store := site.store())
    spooled = alarms.find(store, PRINTED["spooled"]["id"])
    assert holds(spooled.public(), PRINTED["spooled"])
    assert alarms.face(store, spooled.alarm) == b"spooled face"
    assert [letter.error for letter in outbox.dead_letters(store)] == ["HTTP 410"]
    assert outbox.Outbox(store, "hook", 1).backlog() == 5
    assert users.sign_in(store, "desk", "a long password", "192.0.2.1")


def test_a_store_is_not_converted_under_a_running_daemon(site):
    shutil.copytree(RELEASED / "home", site.home, dirs_exist_ok=True)
    redis = connect(Config(Settings(), None, site.home, site.home), timeout_s=30)
    status = {"host": "gate", "pid": 7, "cameras": [], "seen": redis.time()[0] + 3600}
    redis.hset(keys.DAEMONS, "earlier", json.dumps(status))
    with pytest.raises(StoreError, match="process 7 on gate"):
        site.store()
    redis.hset(keys.DAEMONS, "earlier", json.dumps(status | {"seen": 0}))
    assert entries.count(site.store()) == 3


def test_what_the_release_removed_stays_removed(opened):
    done = restore(opened, RELEASED / "export-before-removals.zip", "tester")
    assert (done.entries, +done.removed) == (0, {"entry": 1, "login": 1})


def test_a_persons_export_opens(store):
    assert restore(store, RELEASED / "export-person.zip", "tester").entries == 1
    assert [case.entry.name for case in alarms.history(store)] == ["Grace Hopper"]


def test_a_profile_from_a_users_folder_keeps_its_measurements(site):
    assert "a folder" in site("profile", "activate", RELEASED / "folder-profile.npz").stdout
    assert profiles.active_profile(site.store()).id == profile("folder").id != Profile.shipped().id
    with_footage = profile("folder-and-footage")
    assert "site footage of" in with_footage.origin
    assert with_footage.site_shift == pytest.approx(2.7200, abs=1e-4)


def test_footage_on_the_releases_own_profile_gives_way_to_the_shipped_one():
    assert profile("footage").id == Profile.shipped().id


def test_the_releases_cache_of_face_vectors_is_erased(site, store):
    (cache := site.home / "cache/embeddings").mkdir()
    (cache / "0123456789abcdef.npz").write_bytes(b"vectors of a site's own people")
    erasure.purge(store)
    assert not cache.exists()


def test_the_list_is_refitted_in_the_store_and_not_at_every_start(opened):
    space = profiles.active_profile(opened).space
    assert {model[:16].decode() for model in opened.redis.hvals(keys.MODELS)} == {space.id}


def test_footage_on_the_old_shipped_profile_does_not_go_without_a_word(site):
    said = site("profile", "activate", RELEASED / "footage-profile.npz").stderr
    assert "run `watchlist calibrate --footage` again" in said
