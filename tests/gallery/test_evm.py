import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import weibull_min

from tests.support.fakes import PROFILE, vectors
from watchlist.errors import DataError
from watchlist.gallery import evm
from watchlist.gallery.profile import MARGIN, Profile
from watchlist.gallery.tail import Tail
from watchlist.gallery.weibull import fit_weibull


@given(st.floats(0.3, 80), st.floats(0.01, 50), st.integers(5, 500), st.integers(0, 99))
def test_the_fit_agrees_with_scipy(shape, scale, size, seed):
    sample = scale * np.random.default_rng(seed).weibull(shape, size)
    (kappa,), (lambda_,) = fit_weibull(sample[None])
    theirs = weibull_min.fit(sample, floc=0)
    assert (kappa, lambda_) == pytest.approx(theirs[::2], rel=5e-3)
    assert weibull_min.nnlf((kappa, 0, lambda_), sample) <= weibull_min.nnlf(theirs, sample) + 1e-7


def test_single_precision_is_enough_and_equal_values_do_no_harm():
    samples = np.vstack([np.random.default_rng(0).weibull(30, (9, 500)), np.full(500, 0.5)])
    single, double = fit_weibull(samples.astype(np.float32)), fit_weibull(samples)
    assert np.array(single) == pytest.approx(np.array(double), rel=1e-4)
    assert double[1][-1] == pytest.approx(0.5)


def test_a_template_is_fitted_to_its_nearest_negatives_of_other_people():
    points, people = vectors(40).astype(float), np.arange(40) // 2
    kappa, lambda_ = evm.fit(points[:1], points, 0.7, 10, (people[:1], people))
    nearest = 0.7 * np.sort(1 - points[2:] @ points[0])[:10]
    assert (kappa[0], lambda_[0]) == pytest.approx(weibull_min.fit(nearest, floc=0)[::2], rel=1e-3)


@given(st.floats(-20, 30), st.floats(5, 60), st.floats(0.3, 0.8))
def test_the_score_is_the_papers_psi_on_another_scale(threshold, kappa, lambda_):
    cosine = 1 - lambda_ * np.exp(-threshold / kappa)
    assert evm.score(cosine, kappa, lambda_) == pytest.approx(threshold, abs=1e-6)
    assert evm.psi(threshold) == pytest.approx(np.exp(-(((1 - cosine) / lambda_) ** kappa)))


@pytest.mark.parametrize("seed", range(5))
def test_the_tail_is_exact_within_the_data_and_safe_beyond(seed):
    tail = Tail.fit(np.random.default_rng(seed).exponential(size=300_000))
    assert tail.score_at(1e-2) == pytest.approx(-np.log(1e-2), abs=0.08)
    assert tail.score_at(1e-9) > -np.log(1e-9) - 0.3
    assert tail.rate_at(tail.score_at(1e-7)) == pytest.approx(1e-7)


def test_the_worst_group_sets_the_tail_beyond_its_own_data_too():
    rng = np.random.default_rng(0)
    groups = [rng.exponential(size=size) + shift for size, shift in ((10**6, 0), (20_000, 2))]
    rates = np.array([1e-1, 1e-2, 1e-4, 1e-6])
    assert Tail.worst_of(groups).score_at(rates) == pytest.approx(2 - np.log(rates), rel=0.08)


def test_a_large_easy_group_does_not_lighten_the_tail_of_hard_ones():
    rng = np.random.default_rng(0)
    groups = [rng.exponential(size=100_000) + 1 for _ in range(3)] + [rng.normal(3, 1, 10**7)]
    assert Tail.worst_of(groups).score_at(1e-7) > 1 - np.log(1e-7) - 1


def test_a_large_group_with_a_light_tail_does_not_outweigh_the_others_that_are_as_hard():
    rng = np.random.default_rng(0)
    groups = [rng.exponential(size=100_000) for _ in range(5)] + [rng.normal(5.5, 0.5, 10**7)]
    assert Tail.worst_of(groups).score_at(1e-7) > -np.log(1e-7) - 1


def test_a_tail_with_few_data_learns_of_rare_look_alikes_from_one_with_more():
    rng = np.random.default_rng(0)
    few, many = rng.exponential(size=20_000), rng.exponential(size=10**6)
    many[:200] += 15
    own, fuller = Tail.fit(few), Tail.fit(many + 3)
    rates = np.array([1e-1, 1e-2, 1e-4])
    rise = own.as_steep_as(fuller).score_at(rates) - own.score_at(rates)
    assert rise[:2] == pytest.approx(0, abs=1e-9)
    assert rise[2] > 5
    assert own.as_steep_as(Tail.fit(many / 100)).score_at(1e-4) == pytest.approx(own.score_at(1e-4))


def test_a_small_groups_rate_is_more_often_below_its_estimate_than_above():
    draws = np.random.default_rng(0).exponential(size=(200, 5000))
    assert np.mean([Tail.worst_of([d]).score_at(0.02) > -np.log(0.02) for d in draws]) > 0.75


@given(st.floats(1e-7, 0.4), st.integers(1, 10**6), st.sampled_from(["stills", "passages"]))
def test_the_threshold_follows_the_list_and_the_target(far, size, kind):
    threshold = PROFILE.threshold(kind, far, size)
    assert (
        PROFILE.threshold(kind, far * 1.2, size)
        < threshold
        < PROFILE.threshold(kind, far, size * 2)
    )
    assert PROFILE.rarity(kind, threshold, size) == pytest.approx(far)
    assert PROFILE.tails[kind].rate_at(threshold) * size == pytest.approx(MARGIN * far)


def test_the_shipped_profile_is_for_the_default_encoder_and_survives_saving(encoder):
    again = Profile.from_bytes(PROFILE.to_bytes())
    assert (again.id, again.encoder) == (PROFILE.id, encoder.fingerprint)
    assert np.array_equal(again.space.centres, PROFILE.space.centres)
    with pytest.raises(DataError, match="not a profile"):
        Profile.from_bytes(PROFILE.to_bytes()[:999])
