from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchlist.errors import DataError
from watchlist.eval.detector.arbiter import Arbiter
from watchlist.eval.detector.hits import Hits, iou
from watchlist.eval.detector.labels import LabelledPicture
from watchlist.eval.detector.merge import both, either, eliminate_overlaps, threshold, vote
from watchlist.eval.detector.score import Tally, match


def squares(*corners, side=20):
    """The first scores best."""
    xy = np.reshape(corners, (-1, 2)).astype(float)
    return Hits(np.hstack([xy, xy + side]), -np.arange(len(xy), dtype=float))


def picture(*corners, crowds=()):
    return LabelledPicture(Path(), "A", squares(*corners).xyxy, squares(*crowds, side=100).xyxy)


any_hits = st.lists(st.tuples(st.integers(0, 45), st.integers(0, 9)), max_size=12).map(
    lambda corners: squares(*corners)
)


def test_threshold_keeps_the_centroid_of_a_dense_place():
    merged = threshold(squares((50, 50), (0, 0), (2, 0), (1, 3)), distance=3, count=2)
    assert merged.xyxy.tolist() == [[1, 1, 21, 21]]
    assert merged.score.tolist() == [3]


@pytest.mark.parametrize(("shift", "steps", "near"), [(2, 0, 1), (3, 0, 0), (0, 2, 1), (0, 3, 0)])
@pytest.mark.parametrize("zoom", [1, 7])
def test_distance_is_in_the_pyramids_steps(shift, steps, near, zoom):
    half = 10 * 1.2**steps
    first = squares((-10 * zoom, -10 * zoom), side=20 * zoom)
    second = squares(((shift - half) * zoom, -half * zoom), side=2 * half * zoom)
    assert len(both([first, second], 2)) == near


def test_and_or_and_voting():
    parts = [squares((0, 0), (50, 0), (99, 0)), squares((0, 0), (50, 0)), squares((0, 0))]
    assert [len(f) for f in (both(parts, 0), vote(parts, 0, 2), either(parts, 0))] == [1, 2, 3]
    assert not len(both([squares((0, 0), (0, 0)), Hits()], 2))


@given(any_hits, any_hits)
def test_at_distance_zero_and_and_or_are_those_of_sets(first, second):
    one, other, shared, joined = (
        sorted({tuple(box) for box in hits.xyxy})
        for hits in (first, second, both([first, second], 0), either([first, second], 0))
    )
    assert shared == sorted({*one} & {*other})
    assert joined == sorted({*one, *other})


@given(any_hits)
def test_a_hit_is_eliminated_only_by_a_better_one_that_stays(hits):
    kept = eliminate_overlaps(hits)
    assert np.allclose(iou(kept.xyxy, kept.xyxy), np.eye(len(kept)))
    covered = (iou(hits.xyxy, kept.xyxy) > 0) & (hits.score[:, None] <= kept.score)
    assert covered.any(axis=1).all()


@pytest.mark.parametrize("hidden", [(), (5,), (5, 5)])
def test_an_arbiter_learns_whom_to_trust(hidden):
    parts = [squares((0, 0)), squares((0, 0), (60, 0)), squares((60, 0), (120, 0))]
    arbiter = Arbiter.fit([parts], [squares((0, 0)).xyxy], hidden)
    moved = [Hits(part.xyxy + 5, part.score) for part in parts]
    assert arbiter(moved).xyxy.tolist() == [[5, 5, 25, 25]]
    assert not len(arbiter([Hits()] * 3))


def test_an_arbiter_needs_mistakes():
    with pytest.raises(DataError, match="both true and false"):
        Arbiter.fit([[squares((0, 0))]], [squares((0, 0)).xyxy], ())


def test_matching():
    hits = squares((10, 0), (1, 0), (111, 0), (220, 20))
    labels = picture((0, 0), (100, 0), crowds=[(200, 0)])
    found, false = match(hits, labels)
    assert found.tolist() == [True, False]
    assert false.tolist() == [False, True, True, False]
    assert match(hits, labels, merged=False)[1].tolist() == [False, False, True, False]


@given(any_hits, any_hits)
def test_each_detection_finds_one_face_or_is_false(hits, faces):
    found, false = match(hits, LabelledPicture(Path(), "A", faces.xyxy))
    assert found.sum() + false.sum() == len(hits)


def test_no_faces_is_no_rate():
    assert Tally(windows=10).json()["detection_rate"] is None
    assert (Tally(4, 3, 1, 10) + Tally(4, 1, 1, 30)).json()["false_per_window"] == 0.05
