"""What `doctor` says of a camera."""

import cv2
import numpy as np
import pytest

from tests.support.webcams import noisy, room
from watchlist.arrays import unit
from watchlist.compute.cpu.video import VideoWriter, decode
from watchlist.compute.source import parse_source
from watchlist.daemon.checkup import Checkup
from watchlist.daemon.plan import plan_cameras
from watchlist.settings import Settings


@pytest.fixture(scope="module")
def walk(clip):
    frames = [frame for frame in decode(parse_source(str(clip))) if frame.offset_s > 4.3]
    return [cv2.resize(frame.image(), None, fx=0.5, fy=0.5) for frame in frames[:16:5]]


@pytest.fixture
def checkup(encoder, tmp_path):
    def make(pictures=(), **camera):
        writer = VideoWriter(tmp_path / "door.mp4")
        for number, picture in enumerate(pictures):
            writer.write(np.ascontiguousarray(picture), number / 2)
        writer.close()
        camera = {"name": "door", "url": str(tmp_path / "door.mp4")} | camera
        (plan,) = plan_cameras(Settings(cameras=[camera]))
        return Checkup(plan, encoder, None)

    return make


def said(checkup, seconds=5):
    return "\n".join(f"{f.verdict}: {f.detail}" for f in checkup.run(seconds, None))


@pytest.mark.parametrize(("turns", "rotate", "right"), [(1, 0, 90), (2, 0, 180), (3, 90, 270)])
def test_a_turned_picture_fails_and_the_right_setting_is_named(checkup, walk, turns, rotate, right):
    turned = [np.rot90(picture, turns) for picture in walk]
    verdict = said(checkup(turned, rotate=rotate))
    assert verdict.startswith("failed")
    assert f"`rotate: {right}`" in verdict
    assert said(checkup(turned, rotate=right)).startswith("ok")


def test_a_picture_of_half_its_width_is_noticed_with_or_without_a_face(checkup, walk):
    wide = [cv2.resize(picture, (360, 360)) for picture in walk]
    wide = [np.pad(picture, [(0, 0), (140, 140), (0, 0)], "edge") for picture in wide]
    halved = [picture[:, ::2] for picture in wide]
    assert '`aspect: "16:9"`' in said(checkup(halved))
    assert '`aspect: "16:9"`' in said(checkup([room(320, 360)]))
    assert said(checkup(halved, aspect="16:9")).startswith("ok: 640x360")


def test_faces_that_are_all_ignored_are_a_warning_and_the_snapshot_shows_only_the_zone(
    checkup, walk, encoder
):
    door = checkup(walk, ignore_zones=[[0, 0, 0.9, 1]])
    assert "none compared" in said(door)
    snapshot = door.snapshot().astype(int)
    redness = snapshot[..., 2] - snapshot[..., 0]
    assert redness[:, : len(snapshot) // 2].mean() > redness[:, -5:].mean() + 50
    pictures = [walk[-1], door.snapshot()]
    points = encoder.detector.in_frames(pictures[:1])[0].points_xy[[0, 0]]
    before, after = unit(encoder.embed(encoder.align(pictures, points)))
    assert before @ after < 0.3


def test_a_large_camera_is_told_of_motion_url_which_is_then_checked(checkup, parts):
    large, small = (f"{parts.webcam(p).url}/mjpeg" for p in (lambda: noisy(room(1440, 810)), None))
    assert "set `motion_url`" in said(checkup(url=large), 0)
    assert said(checkup(url=large, motion_url=small), 0).endswith("again\nok: 320x240")
    assert "404" in said(checkup(url=large, motion_url=f"{small}x"), 0)
