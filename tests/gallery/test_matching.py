import time
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support import fakes
from tests.support.fakes import PROFILE, enlist, vectors
from watchlist.arrays import unit
from watchlist.calibration.appearances import Appearances
from watchlist.calibration.contest import Contest
from watchlist.compute.cpu.backend import CpuBackend
from watchlist.errors import DataError, ModelError
from watchlist.gallery.evm import psi
from watchlist.gallery.matcher import Matcher
from watchlist.gallery.profile import Profile
from watchlist.store import entries, keys, profiles
from watchlist.store.mirror import Mirror


def mirror(store):
    return Mirror(store, PROFILE.encoder, PROFILE.rule)


def matcher(roster, now=time.time):
    return Matcher(PROFILE, roster, "passages", 0.001, CpuBackend().product, now)


def alarms_for(matcher, probes, lists=()):
    may_pass = matcher.screen(probes, [False] * len(probes), lists)
    matches = [
        may and matcher.judge(p, lists=lists) for p, may in zip(probes, may_pass, strict=True)
    ]
    return [match.name if match and match.alarming else None for match in matches]


def near(templates, count, seed=100):
    """Probes that range from being the templates to being strangers."""
    noise = np.linspace(0, 4, count, dtype=np.float32)[:, None] * vectors(count, seed)
    return unit(np.resize(templates, noise.shape) + noise)


@given(st.integers(1, 60), st.integers(0, 99))
def test_screening_rules_out_nobody_who_passes(size, seed):
    deciding = fakes.matcher(vectors(size, seed))
    probes, small = near(vectors(size, seed), 60), [row % 2 == 0 for row in range(60)]
    matches, may_pass = list(map(deciding.judge, probes, small)), deciding.screen(probes, small)
    assert all(may for may, match in zip(may_pass, matches, strict=True) if match.passes)
    assert matches[0].passes
    assert not deciding.screen(vectors(60, 300), small).all()


def test_an_empty_list_matches_nobody():
    deciding = fakes.matcher(vectors(0))
    assert (alarms_for(deciding, vectors(2)), deciding.judge(vectors(1)[0])) == ([None] * 2, None)


@pytest.mark.parametrize("kind", ["stills", "passages"])
@given(st.integers(1, 40), st.integers(0, 99), st.sampled_from([0, 0.4, 0.7]))
def test_calibration_decides_as_the_daemon_does(kind, size, seed, shared):
    templates = unit(vectors(size, seed) + shared * vectors(1, 200))
    probes = unit(near(templates, 80) + shared * vectors(1, 200))
    everyone, listed, nowhere = np.arange(80), np.arange(size), (np.array([], int),) * 2
    passing = Appearances(everyone, probes, everyone, everyone % 2 == 0)
    contest = Contest.of(PROFILE, kind, passing, listed, templates, nowhere)
    raised, _, named = contest.alarms(listed[None], 0.01)
    matches = map(fakes.matcher(templates, 0.01, kind).judge, probes, passing.small)
    expected = {row: int(m.entry) for row, m in enumerate(matches) if m and m.passes}
    assert dict(zip(raised, named, strict=True)) == expected


def test_psi_reaches_the_threshold_exactly_when_a_match_passes():
    deciding = fakes.matcher(vectors(5))
    matches = list(map(deciding.judge, near(vectors(5), 200)))
    assert all(m.passes == (psi(m.score) >= psi(m.threshold)) for m in matches)
    assert all(m.passes == (m.rarity <= deciding.far) for m in matches)
    assert 0.5 < psi(matches[0].threshold) < 1


def test_one_entry_can_be_scored_although_another_fits_better():
    deciding = fakes.matcher(vectors(3))
    asked, best = (deciding.judge(vectors(3)[1], entry=entry) for entry in ("2", None))
    assert (asked.entry, asked.passes, best.entry, best.passes) == ("2", False, "1", True)
    assert deciding.judge(vectors(3)[1], entry="9") is None


def test_a_likeness_counts_for_less_where_people_are_dense_on_either_side():
    space = PROFILE.space
    dense, sparse = space.room(np.array([space.centres[0], unit(np.ones(128, np.float32))]))
    lambdas = space.lambda_ * np.array([dense, sparse])
    scores = space.score(np.full((2, 2), 0.5), np.array([dense, sparse]), lambdas)
    assert scores[0, 0] < scores[0, 1] < scores[1, 1]
    assert scores[0, 1] == pytest.approx(scores[1, 0], abs=1e-4)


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


def test_an_entry_stops_matching_when_it_expires_without_the_store(store):
    (entry,) = enlist(store, vectors(1), ["Ann"])
    now = [time.time()]
    deciding = matcher(mirror(store).roster, now=lambda: now[0])
    assert alarms_for(deciding, vectors(1)) == ["Ann"]
    now[0] = entry.expires
    assert alarms_for(deciding, vectors(1)) == [None]
    now[0] -= 60
    assert alarms_for(deciding, vectors(1)) == ["Ann"]


def test_what_a_list_shares_with_strangers_stops_counting_as_likeness():
    masked = unit(vectors(3050) + 0.7 * unit(np.resize(np.float32([1, -1]), 128)))
    deciding = fakes.matcher(masked[:50], far=0.01)
    uncorrected = PROFILE.space.scores(masked[50:], masked[:50]).max(axis=1)
    assert np.mean(uncorrected >= deciding.scope().threshold) > 0.2
    assert np.mean(np.array(alarms_for(deciding, masked[50:]), bool)) < 0.01
    assert all(alarms_for(deciding, unit(masked[:50] + 0.3 * vectors(50, 1))))


@pytest.mark.parametrize("others", [0, 9, 200])
@pytest.mark.parametrize("copies", [2, 6])
def test_twins_or_one_person_listed_again_do_not_hide_each_other(others, copies):
    person, strangers = vectors(1), vectors(others + copies, 1)
    probe = unit(person + 0.9 * vectors(1, 2))[0]
    alone = fakes.matcher(np.vstack([person, strangers[1:]])).judge(probe)
    twins = fakes.matcher(np.vstack([*[person] * copies, strangers[copies:]])).judge(probe)
    assert alone.passes
    assert twins.passes


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(["add", "rename", "remove", "trim", "follow"]), max_size=8))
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
        else:
            following.refresh()
    following.refresh()
    one, other = (
        (m.version, sorted(zip(m.roster.ids, m.roster.names, m.roster.lambda_, strict=True)))
        for m in (following, mirror(store))
    )
    assert one == other
    assert not following.refresh()


def test_activating_a_profile_refits_the_list_and_can_be_rolled_back(store):
    enlist(store, vectors(3))
    following = mirror(store)
    before = sorted(following.roster.lambda_)
    other = replace(PROFILE, space=replace(PROFILE.space, weights=PROFILE.space.weights / 2))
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


def test_a_mirror_refuses_an_entry_of_another_encoder(store):
    enlist(store, vectors(1, 1))
    following = mirror(store)
    enlist(store, vectors(1))
    store.redis.set(keys.ENCODER, "other-123")
    with pytest.raises(ModelError, match="watchlist models"):
        following.refresh()


def test_a_store_with_no_profile_gets_the_one_shipped_for_its_embedder(store):
    shipped = Profile.shipped("mobilefacenet-0")
    store.redis.set(keys.ENCODER, shipped.encoder)
    assert profiles.active_profile(store).id == shipped.id != PROFILE.id
