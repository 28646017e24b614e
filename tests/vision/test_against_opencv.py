"""OpenCV's own detector and recogniser, on the same weights, are the reference."""

import cv2
import numpy as np
import pytest

from tests.support.models import FILES, FOLDER
from watchlist.arrays import unit
from watchlist.vision.models.catalogue import SFACE, YUNET
from watchlist.vision.photos import read_photo


@pytest.fixture(params=["grace", "eileen"])
def picture(request):
    image = cv2.resize(read_photo(request.getfixturevalue(request.param)).pixels[:512], (320, 320))
    detector = cv2.FaceDetectorYN.create(str(FOLDER / YUNET.file), "", (320, 320), 0.8)
    (row,) = detector.detect(image)[1]
    return image, row.astype(float)


def test_the_detector_agrees(encoder, picture):
    image, row = picture
    (faces,) = encoder.detector.in_frames([image])
    # Neighbouring cells score almost alike, and bf16 may let another of them win.
    assert faces.xyxy[0] == pytest.approx([*row[:2], *(row[:2] + row[2:4])], abs=0.03 * row[2])
    assert faces.points_xy[0].ravel() == pytest.approx(row[4:14], abs=0.03 * row[2])
    assert faces.score.tolist() == pytest.approx([row[14]], abs=0.01)


def test_alignment_and_the_embedder_agree(encoder, picture):
    image, row = picture
    # OpenCV 5 cannot load the published file, so the next test covers the step from it to this one.
    recogniser = cv2.FaceRecognizerSF.create(str(FILES.graphs([SFACE])[0]), "")
    expected = recogniser.alignCrop(image, row.astype(np.float32))
    theirs = unit(recogniser.feature(expected)[0])
    assert unit(encoder.embed(expected[None])[0]) @ theirs > 0.9995
    assert unit(encoder.embed(expected[None, ..., ::-1].copy())[0]) @ theirs < 0.98
    ours = encoder.align([image], row[4:14].reshape(1, 5, 2))
    assert unit(encoder.embed(ours)[0]) @ theirs > 0.9995


def test_the_folded_weights_give_what_opencv_4_gets_from_the_published_file(encoder):
    blocks = np.random.RandomState(0).randint(0, 256, (1, 7, 7, 3)).astype(np.uint8)
    expected = [0.035, 0.174, 0.061, 0.167, -0.228, 0.382, -0.266, -0.329, 0.013, -0.208, -0.137]
    embedding = encoder.embed(blocks.repeat(16, 1).repeat(16, 2))[0]
    assert embedding[: len(expected)] == pytest.approx(expected, abs=0.03)
