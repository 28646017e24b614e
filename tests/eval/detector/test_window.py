import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

from watchlist.eval.detector.window import (
    OVAL,
    TEMPLATE,
    contrast,
    count_windows,
    flatten,
    preprocess,
    pyramid,
    window_on,
)

seeds = st.integers(0, 2**32 - 1)
Y, X = np.indices((20, 20)).reshape(2, -1)


def noise(seed):
    return np.random.default_rng(seed).uniform(-90, 90, (5, 400)).astype(np.float32)


@given(seeds)
def test_flatten_leaves_the_least_squares_residual(seed):
    windows = noise(seed)
    plane = np.stack([np.ones(400), X, Y], axis=1)[OVAL]
    fitted = plane @ np.linalg.lstsq(plane, windows[:, OVAL].T)[0]
    assert np.allclose(flatten(windows)[:, OVAL], windows[:, OVAL] - fitted.T, atol=1e-3)
    assert np.allclose(contrast(windows)[:, 0], flatten(windows)[:, OVAL].std(axis=1), atol=0.1)


@given(seeds)
def test_equalising_ranks_each_windows_own_pixels(seed):
    windows = noise(seed)
    ranks = rankdata(np.floor(flatten(windows)[:, OVAL] + 0.5), axis=1)
    assert np.allclose(preprocess(windows), (2 * ranks - 1) / OVAL.sum() - 1, atol=0.03)


@given(seeds, st.floats(-3, 3), st.floats(-3, 3))
def test_sloping_light_and_the_corners_change_nothing(seed, across, down):
    windows = noise(seed)
    lit = np.where(OVAL, windows + across * X + down * Y, 77).astype(np.float32)
    assert np.allclose(preprocess(lit), preprocess(windows), atol=0.03)


def test_a_blank_window_is_neutral():
    assert np.allclose(preprocess(np.full((1, 400), 127, np.float32)), 0)


@given(st.integers(1, 90), st.integers(1, 90))
def test_the_count_is_that_of_the_pyramid(height, width):
    levels = pyramid(np.zeros((height, width), np.uint8))
    assert count_windows((height, width)) == sum(np.prod(level.shape[:2]) for level, _ in levels)


def test_the_window_follows_the_landmarks():
    assert np.allclose(window_on(TEMPLATE[None] * 3 + (7, 9)), [[7, 9, 67, 69]])
