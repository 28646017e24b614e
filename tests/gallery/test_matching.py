import time
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.fakes import PROFILE, enlist, vectors
from watchlist.arrays import unit
from watchlist.calibration.pairs import best_scores
from watchlist.calibration.probes import Probes
from watchlist.compute.cpu.backend import CpuBackend
from watchlist.errors import DataError, ModelError
from watchlist.gallery import evm
from watchlist.gallery.crowd import Crowd
from watchlist.gallery.matcher import Matcher
from watchlist.gallery.profile import Space
from watchlist.gallery.roster import Roster
from watchlist.store import entries, keys, profiles
from watchlist.store.mirror import Mirror


def mirror(store):
    return Mirror(store, PROFILE.encoder, PROFILE.rule)


def matcher(roster, far=0.001):
    return Matcher(PROFILE, roster, "passages", far, CpuBackend().product)


def alarms_for(matcher, probes, lists=(), crowd=None):
    matches = (found.best(crowd) for found in matcher.candidates(probes, lists))
    return [match.name if match and match.alarming else None for match in matches]


@given(st.integers(0, 60), st.integers(0, 99))
def test_the_quick_path_decides_as_scoring_everyone_would(size, seed):
    roster = Roster.of(vectors(size, seed), PROFILE.space)
    probes = vectors(60, seed) + np.linspace(0, 4, 60, dtype=np.float32)[:, None] * vectors(60, 100)
    scores = evm.score(
        PROFILE.space.project(probes) @ roster.templates.T, roster.kappa, roster.lambda_
    )
    threshold = PROFILE.threshold("passages", 0.001, size)
    expected = [str(row.argmax()) if size and row.max() >= threshold else None for row in scores]
    assert alarms_for(matcher(roster), probes) == expected


@given(st.integers(0, 99))
def test_the_allowance_for_small_faces_is_the_same_in_calibration_and_in_the_daemon(seed):
    templates, everyone = 0.96 * vectors(5, seed), np.arange(40)
    looks = templates[0] + np.linspace(1, 3, 40, dtype=np.float32)[:, None] * vectors(40, 100)
    probes = Probes(everyone, looks, everyone, everyone % 2 == 0)
    deciding = matcher(Roster.of(templates, PROFILE.space))
    scores = best_scores(PROFILE.space, probes, templates, PROFILE.small_allowance).max(axis=1)
    matches = [
        c.best(small=s) for c, s in zip(deciding.candidates(looks), probes.small, strict=True)
    ]
    assert PROFILE.small_allowance > 0
    assert [bool(m and m.passes) for m in matches] == list(scores >= deciding.scope().threshold)


def test_lists_scope_both_the_matches_and_the_threshold(store):
    people = vectors(3)
    enlist(store, people[:1], ["Ann"], lists=["shop", "yard"])
    enlist(store, people[1:], ["Bo", "Cy"])
    deciding = matcher(mirror(store).roster)
    assert alarms_for(deciding, people) == ["Ann", "Bo", "Cy"]
    assert alarms_for(deciding, people, ("yard",)) == ["Ann", None, None]
    assert deciding.scope(("yard",)).threshold == PROFILE.threshold("passages", 0.001, 1)


def test_staff_who_resemble_someone_listed_raise_no_alarm_on_any_camera(store):
    listed, other = vectors(2)
    staff = unit(listed + other)
    enlist(store, listed[None], ["Listed"], lists=["yard"])
    assert alarms_for(matcher(mirror(store).roster), staff[None]) == ["Listed"]
    enlist(store, staff[None], ["Staff"], ignore=True)
    deciding = matcher(mirror(store).roster)
    assert alarms_for(deciding, np.array([staff, listed]), ("yard",)) == [None, "Listed"]
    assert deciding.scope().size == 1


def test_an_entry_stops_matching_when_it_expires_without_the_store(store, monkeypatch):
    (entry,) = enlist(store, vectors(1), ["Ann"])
    deciding = matcher(mirror(store).roster)
    assert alarms_for(deciding, vectors(1)) == ["Ann"]
    monkeypatch.setattr(time, "time", lambda: entry.expires)
    assert alarms_for(deciding, vectors(1)) == [None]


def test_what_a_camera_adds_to_everyone_stops_counting_as_likeness():
    on_camera = unit(vectors(3000) + 0.35 * vectors(1, seed=1))
    deciding, crowd = matcher(Roster.of(on_camera[:20], PROFILE.space), far=0.01), Crowd()
    for stranger in on_camera[20:60]:
        crowd.add(stranger)
    false = [
        np.mean(np.array(alarms_for(deciding, on_camera[60:], crowd=c), bool))
        for c in (None, crowd)
    ]
    assert false[1] < 0.01 < false[0]
    assert all(alarms_for(deciding, on_camera[:20], crowd=crowd))


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.sampled_from(["add", "rename", "remove", "trim", "flush", "follow"]), max_size=8)
)
def test_a_mirror_that_follows_equals_one_loaded_afresh(store, steps):
    from watchlist.store import erasure

    following = mirror(store)
    for number, step in enumerate(steps):
        first = next(entries.starting_with(store), None)
        if step == "add" or not first:
            enlist(store, vectors(2, number))
        elif step == "rename":
            entries.edit(store, first.id, {"name": f"Name {number}"}, "tester")
        elif step == "remove":
            erasure.remove(store, first.id, "tester")
        elif step == "trim":
            store.redis.xtrim(keys.CHANGES, 1, approximate=False)
        elif step == "flush":
            store.redis.flushall()
        else:
            following.refresh()
    following.refresh()
    one, other = (
        (m.version, sorted(zip(m.roster.ids, m.roster.names, m.roster.kappa, strict=True)))
        for m in (following, mirror(store))
    )
    assert one == other
    assert not following.refresh()


def test_activating_a_profile_refits_the_list_and_can_be_rolled_back(store):
    enlist(store, vectors(3))
    following = mirror(store)
    before = sorted(following.roster.lambda_)
    other = replace(PROFILE, space=Space.fit(vectors(400, 5), []))
    profiles.activate(store, other, "tester")
    assert following.refresh()
    assert following.profile.id == other.id
    assert sorted(following.roster.lambda_) != before
    assert all(
        model.startswith(other.space.id.encode()) for model in store.redis.hvals(keys.MODELS)
    )
    assert profiles.roll_back(store, "tester").id == PROFILE.id
    assert sorted(mirror(store).roster.lambda_) == pytest.approx(before)
    with pytest.raises(DataError, match="none before it"):
        profiles.roll_back(store, "tester")


def test_another_encoder_is_refused_with_the_command_that_mends_it(store):
    with pytest.raises(ModelError, match="watchlist calibrate"):
        Mirror(store, "other", PROFILE.rule)
    enlist(store, vectors(1))
    with pytest.raises(ModelError, match="watchlist models"):
        Mirror(store, "other", PROFILE.rule)
