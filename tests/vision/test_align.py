import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchlist.vision.align import letterbox, similarity
from watchlist.vision.models.catalogue import FIVE_POINTS

TEMPLATE = np.array(FIVE_POINTS)


@given(st.floats(0.1, 20), st.floats(-3, 3), st.floats(-2000, 2000))
def test_a_turned_and_scaled_face_is_put_back_on_the_template(scale, angle, shift):
    turn = scale * np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    points = TEMPLATE @ turn + shift
    (matrix,) = similarity(points[None], TEMPLATE)
    assert points @ matrix[:, :2].T + matrix[:, 2] == pytest.approx(TEMPLATE, abs=1e-6)


@given(st.integers(1, 5000), st.integers(1, 5000), st.floats(0.01, 1))
def test_a_letterbox_holds_the_whole_picture(height, width, scale):
    _, canvas = letterbox((height, width, 3), scale)
    assert canvas[0] % 32 == canvas[1] % 32 == 0
    assert canvas[0] >= width * scale - 1
    assert canvas[1] >= height * scale - 1
