import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from watchlist.vision.detect import non_maxima_suppressed
from watchlist.vision.faces import overlap


def test_overlap_is_the_share_of_the_smaller_box():
    boxes = np.array([[0, 0, 10, 10], [5, 0, 25, 40], [2, 2, 4, 4], [30, 50, 40, 60.0]])
    assert overlap(boxes[:2], boxes).tolist() == [[1, 0.5, 1, 0], [0.5, 1, 0, 0]]


@given(st.integers(0, 300), st.integers(0, 99))
def test_a_box_stays_exactly_if_no_better_one_that_stays_covers_it(count, seed):
    rng = np.random.default_rng(seed)
    corners, score = rng.uniform(0, 300, (count, 2)), rng.random(count)
    boxes = np.c_[corners, corners + rng.uniform(10, 60, (count, 2))]
    shares, expected = overlap(boxes, boxes), []
    for box in np.argsort(-score):
        if (shares[box, expected] <= 0.55).all():
            expected.append(box)
    assert non_maxima_suppressed(boxes, score, 0.55).tolist() == expected
