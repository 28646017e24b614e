"""Fitting and checking, on made-up people whose groups differ in how alike they are."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support.fakes import PROFILE, vectors
from tests.support.samples import HELD, NARROW, made_up, population, seen
from watchlist.arrays import unit
from watchlist.calibration import gate
from watchlist.calibration.fit import fit_profile
from watchlist.calibration.footage import Visit, calibrate_site
from watchlist.calibration.rates import Rates, measure
from watchlist.errors import DataError
from watchlist.gallery.profile import Profile
from watchlist.store.profiles import active_profile


@pytest.fixture(scope="module")
def sample():
    return made_up(population())


@pytest.fixture(scope="module")
def profile(sample):
    return fit_profile(sample, ~HELD)


def times_target(rates, **wanted):
    return [r.realised / r.target for r in rates if wanted.items() <= vars(r).items()]


def test_the_worst_group_sets_the_threshold_and_meets_the_target(sample, profile):
    rates = measure(profile, sample, HELD)
    narrow, wide = (
        times_target(rates, group=g, target=0.01, list_size=1) for g in ("narrow", "wide")
    )
    assert len(narrow) == len(wide) == profile.groups == 2
    assert all(0.5 < times < 1.2 for times in narrow)
    assert max(wide) < 0.4
    assert all(0 <= r.interval[0] <= r.realised <= r.interval[1] <= 1 for r in rates)
    assert min(r.found for r in rates) > 0.9
    assert gate.shortfall(rates) is None


def test_a_profile_that_one_group_breaks_is_not_activated(sample, profile, store):
    blind = fit_profile(sample, ~HELD & ~NARROW)
    rates = measure(blind, sample, HELD)
    assert "narrow" in str(gate.shortfall(rates))
    assert not gate.admit(store, blind, rates, "tester")
    assert not gate.admit(store, profile, Rates([], [], []), "tester")
    assert active_profile(store).id == PROFILE.id
    assert gate.admit(store, profile, measure(profile, sample, HELD), "tester")
    assert active_profile(store).id == profile.id


def test_held_out_people_and_known_repeats_do_not_reach_the_profile(profile):
    people = population()
    people[HELD] = vectors(HELD.sum(), 7)
    assert fit_profile(made_up(people), ~HELD).id == profile.id
    pairs = np.flatnonzero(~HELD & NARROW)[:100].reshape(-1, 2)
    people[pairs[:, 0]] = people[pairs[:, 1]]
    told, untold = (fit_profile(made_up(people, r), ~HELD) for r in (pairs, ()))
    assert told.traits.listed == pytest.approx(profile.traits.listed, abs=0.1)
    assert untold.traits.listed > told.traits.listed + 0.2


def test_a_profile_survives_its_file_and_knows_how_many_it_finds(profile):
    again = Profile.from_bytes(profile.to_bytes())
    assert (again.id, again.traits, again.found) == (profile.id, profile.traits, profile.found)
    assert again.share_found(0.01, 10, 56) > 0.9
    assert again.share_found(0.01, 10, 20) is None


def filmed(people, camera, seed=0):
    shared = camera * unit(np.resize(np.float32([1, -1]), 128))
    probes = [unit(seen(people, seed + n) + shared) for n in range(1, 5)]
    return [Visit(list(own[1:]), [False] * 3, 1, own[0]) for own in zip(*probes, strict=True)]


def test_footage_raises_the_threshold_for_passages_and_repeat_visitors_do_not():
    people = vectors(150, 50)
    once = filmed(people, camera=0.55)
    site, rates = calibrate_site(PROFILE, once)
    assert site.site_shift > 2
    assert rates.rates[0].realised < rates.rates[0].target
    assert site.threshold("stills", 0.01, 9) == PROFILE.threshold("stills", 0.01, 9)
    assert site.threshold("passages", 0.01, 9) > PROFILE.threshold("passages", 0.01, 9) + 2
    assert replace(site, site_shift=0.0, origin=PROFILE.origin).id == PROFILE.id

    regulars = filmed(people[:10].repeat(30, axis=0), camera=0.55, seed=10)
    with_regulars = calibrate_site(PROFILE, once + regulars)[0]
    assert with_regulars.site_shift == pytest.approx(site.site_shift, abs=0.3)
    with pytest.raises(DataError, match="10 different people"):
        calibrate_site(PROFILE, regulars)


def test_an_easier_camera_does_not_lower_what_a_harder_one_raised():
    hard, _ = calibrate_site(PROFILE, filmed(vectors(150, 50), camera=0.55))
    assert calibrate_site(hard, filmed(vectors(150, 60), camera=0))[0].id == hard.id


def test_small_faces_get_an_allowance_and_still_meet_the_target():
    sample = made_up(population())
    small = sample.views.owner % 16 >= 4
    # What blur does: it adds a direction that no photo has, so strangers score lower.
    blurred = unit(
        sample.views.embeddings + small[:, None] * unit(np.resize(np.float32([1, -1]), 128))
    )
    sample = replace(sample, views=replace(sample.views, glimpsed=small, embeddings=blurred))
    profile = fit_profile(sample, ~HELD)
    assert profile.small_allowance > 0.5
    rates = measure(profile, sample, HELD, sizes=[1])
    (times,) = times_target(rates, group="narrow", kind="passages", target=0.01)
    assert 0.5 < times < 1
