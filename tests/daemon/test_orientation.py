"""Looking for a turned picture costs little, and never holds up a live camera."""

import threading

import numpy as np
import pytest

from tests.support.frames import frame_of
from tests.support.site import until
from watchlist.daemon.orientation import Orientation
from watchlist.vision.photos import read_photo


@pytest.fixture
def upside_down(grace):
    return frame_of(np.rot90(read_photo(grace).pixels, 2).copy())


def test_faces_that_the_usual_search_finds_upright_spare_every_look(upside_down):
    orientation = Orientation(detector=None, rotate=0)  # A look would fail.
    for step in range(400):
        orientation.check(upside_down, step / 10, upright=step >= 8)
    assert not orientation.advice


def test_a_live_camera_does_not_wait_for_its_looks_and_is_still_advised(encoder, upside_down):
    let_go, offsets = threading.Event(), iter(np.arange(0, 10_000, 0.5))

    class Slow:
        backend = encoder.backend

        def in_frames(self, images):
            assert let_go.wait(10), "the reader waited"
            return encoder.detector.in_frames(images)

    orientation = Orientation(Slow(), rotate=90)

    def advice():
        orientation.check(upside_down, next(offsets), wait=False)
        return orientation.advice

    assert not any(advice() for _ in range(10))
    let_go.set()
    assert "`rotate: 270`" in until(advice)


@pytest.mark.parametrize("period_s", [0.1, 1.1, 5])
def test_a_camera_is_advised_at_any_frame_rate(encoder, upside_down, period_s):
    orientation = Orientation(encoder.detector, rotate=0)
    for step in range(20):
        orientation.check(upside_down, step * period_s)
    assert "`rotate: 180`" in orientation.advice
