"""No stored or sent picture shows a bystander, whether or not the detector finds them."""

from dataclasses import dataclass

import cv2
import numpy as np
import pytest

from watchlist.arrays import unit
from watchlist.compute.cpu.video import decode
from watchlist.compute.source import parse_source
from watchlist.daemon.annotate import Annotator
from watchlist.gallery.matcher import Match
from watchlist.vision.align import similarity
from watchlist.vision.blanking import blanked
from watchlist.vision.detect import Detector
from watchlist.vision.faces import Faces
from watchlist.vision.portrait import PORTRAIT_POINTS, portrait


@dataclass(frozen=True)
class Blind(Detector):
    def in_frames(self, images, *_):
        return [faces[:0] for faces in super().in_frames(images)]


@pytest.fixture(params=["found", "missed"])
def detector(request, encoder):
    seeing = encoder.detector
    return seeing if request.param == "found" else Blind(seeing.backend, seeing.network)


def shoulder_to_shoulder(encoder, front, behind, apart):
    """A picture of two heads, `apart` face widths from each other, and their landmarks."""
    picture, points = np.full((480, 800, 3), 110, np.uint8), []
    for path, x in ((behind, 400 + 80 * apart), (front, 400)):
        photo = cv2.imread(str(path))
        faces = encoder.detector.in_photo(photo)
        own = (PORTRAIT_POINTS - 112) * 0.8 + (x, 240)
        matrix = similarity(faces.points_xy[[faces.score.argmax()]], own)[0]
        head = cv2.ellipse(np.zeros((480, 800), np.uint8), ((x, 236), (92, 128), 0), 1, -1) > 0
        picture[head] = cv2.warpAffine(photo, matrix, (800, 480))[head]
        points.insert(0, own)
    return picture, np.array(points)


def likeness(encoder, before, after, points):
    one, other = unit(encoder.embed(encoder.align([before, after], np.array([points] * 2))))
    return one @ other


@pytest.mark.parametrize("apart", [0.7, 1.0, -0.85], ids=["half hidden", "beside", "other side"])
def test_a_portrait_keeps_its_subject_and_loses_the_face_at_their_shoulder(
    encoder, detector, grace, eileen, apart
):
    picture, (own, other) = shoulder_to_shoulder(encoder, grace, eileen, apart)
    matrix = similarity(own[None], PORTRAIT_POINTS)[0]
    plain, stored = cv2.warpAffine(picture, matrix, (224, 224)), portrait(detector, picture, own)
    assert np.abs(plain.astype(int) - stored)[75:160, 80:144].max() <= 2
    assert likeness(encoder, plain, stored, PORTRAIT_POINTS) > 0.9

    def like_eileen(image):
        alone, (points, _) = shoulder_to_shoulder(encoder, eileen, grace, 4)
        there = other @ matrix[:, :2].T + matrix[:, 2]
        one, two = unit(encoder.embed(encoder.align([alone, image], np.array([points, there]))))
        return one @ two

    assert like_eileen(stored) < 0.3 < like_eileen(plain)


def test_the_annotated_video_shows_only_the_named_face(encoder, detector, grace, eileen, tmp_path):
    picture, (own, other) = shoulder_to_shoulder(encoder, grace, eileen, 2.5)
    (faces,) = encoder.detector.in_frames([picture])
    annotator = Annotator(tmp_path / "out.mp4", detector)
    only_grace = faces[[int(faces.centre_xy[:, 0].argmin())]]
    annotator.add(0, picture, only_grace, {0: Match("id", "Grace", False, 5, 1, 1e-4)})
    annotator.close()
    (written,) = (frame.image() for frame in decode(parse_source(str(tmp_path / "out.mp4"))))
    assert likeness(encoder, picture, written, own) > 0.8
    assert likeness(encoder, picture, written, other) < 0.3


def test_a_known_bystander_is_blanked_right_up_to_the_subjects_own_face():
    noise = np.random.default_rng(0).integers(0, 256, (224, 224, 3), np.uint8)
    subject = Faces(np.array([[62.0, 45, 162, 180]]), PORTRAIT_POINTS[None], np.ones(1))
    bystander = np.array([[140.0, 60, 220, 170]])
    own, beside = np.s_[100:125, 140:150], np.s_[100:125, 160:170]
    alone, shared = (blanked(noise, subject, others, 4) for others in (bystander[:0], bystander))
    assert (shared[own] == noise[own]).all()
    assert shared[beside].std() < 5 < alone[beside].std()
