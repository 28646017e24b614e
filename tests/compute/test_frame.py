import av
import cv2
import numpy as np
import pytest

from watchlist.compute.cpu.backend import CpuBackend
from watchlist.compute.cpu.frame import DecodedFrame, LazyImage

BT709 = 1


def stored(width, height, layout="yuv420p"):
    coarse = np.random.default_rng(0).integers(0, 256, (9, 16, 3), np.uint8)
    pixels = cv2.resize(coarse, (width, height))
    raw = av.VideoFrame.from_ndarray(pixels, "bgr24").reformat(format=layout)
    raw.colorspace = BT709
    return raw


@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
def test_the_image_and_its_thumbnail_are_stretched_and_then_turned_clockwise(rotate):
    raw = stored(480, 540)
    frame, plain = DecodedFrame(0, 0, 0, raw, 2, rotate), DecodedFrame(0, 0, 0, raw, 1)
    expected = np.rot90(cv2.resize(plain.image(), (960, 540)), -rotate // 90)
    assert cv2.absdiff(frame.image(), expected).mean() < 2
    grey = cv2.resize(cv2.cvtColor(expected, cv2.COLOR_BGR2GRAY), None, fx=0.25, fy=0.25)
    assert frame.thumbnail().shape == grey.shape
    assert np.corrcoef(frame.thumbnail().ravel(), grey.ravel())[0, 1] > 0.95


@pytest.mark.parametrize("layout", ["yuv420p", "yuvj420p"])
@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
def test_a_lazy_image_gives_the_pixels_of_the_whole_conversion(layout, rotate):
    frame = DecodedFrame(0, 0, 0, stored(1400, 790, layout), 1, rotate)
    lazy, whole, backend = frame.lazy_image(), frame.image(), CpuBackend()
    assert isinstance(lazy, LazyImage)
    np.testing.assert_array_equal(backend.pixels(lazy), whole)
    rng = np.random.default_rng(rotate)
    for scale in np.geomspace(0.2, 3, 20):
        matrix = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), scale)
        matrix[:, 2] = -matrix[:, :2] @ rng.uniform(-100, 1000, 2)
        part, expected = backend.warp([lazy, whole], np.array([matrix] * 2), (64, 48))
        assert cv2.absdiff(part, expected).max() <= 1
