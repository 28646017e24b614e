"""Searching only around tracks and change finds what searching everything would."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.frames import frame_of
from watchlist.recognition.observe import CameraFrame, Observer, observe, replay
from watchlist.recognition.search import Search
from watchlist.vision.detect import Detector, frame_scale
from watchlist.vision.photos import read_photo
from watchlist.vision.regions import LONGEST_SIDE, STEP, covering

GRACE_FACE_PX = 180


@pytest.fixture(scope="module")
def head(grace):
    """A head whose face is about so many pixels wide."""
    crop = read_photo(grace).pixels[70:370, 130:400]

    def sized(face_px):
        scale = face_px / GRACE_FACE_PX
        return cv2.resize(crop, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)

    return sized


def hall(width, height, *placed):
    scene = np.full((height, width, 3), 110, np.uint8)
    for pixels, left, top in placed:
        scene[top : top + pixels.shape[0], left : left + pixels.shape[1]] = pixels
    return scene


def faces_in(encoder, scenes, fps=10, **options):
    frames = (frame_of(scene, number / fps) for number, scene in enumerate(scenes))
    return list(replay(encoder, frames, **options))[:-1]


@pytest.fixture
def searched(monkeypatch):
    """The pixels that the detector was shown for each frame."""
    pixels, in_regions = [], Detector.in_regions

    def counting(self, images, regions):
        pixels.extend(sum(region.width * region.height for region in own) for own in regions)
        return in_regions(self, images, regions)

    monkeypatch.setattr(Detector, "in_regions", counting)
    return pixels


@given(st.integers(1, 9000), st.floats(0, 1), st.floats(0, 1), st.floats(0.05, 1))
def test_tiles_cover_their_box_and_overlap_by_a_face(width, one, other, scale):
    left, right = sorted([one * width, other * width])
    tiles = covering(np.array([left, 0, right, 50]), (50, width, 3), scale)
    assert tiles[0].left <= left * scale
    assert tiles[-1].left + tiles[-1].width >= right * scale - 0.5
    for tile, after in zip(tiles, [*tiles[1:], None], strict=True):
        assert tile.left % STEP == tile.width % STEP == 0
        assert tile.left >= 0
        assert tile.width <= LONGEST_SIDE
        assert after is None or tile.left + tile.width - after.left >= 160


def test_no_frame_is_shrunk_more_than_1080p_unless_a_side_is_given():
    shapes = [(600, 800), (720, 1280), (1080, 1920), (1920, 1080), (4320, 7680)]
    assert [frame_scale(shape) for shape in shapes] == [1, 0.75, 0.5, 0.5, 0.5]
    assert frame_scale((4320, 7680), side=960) == 0.125


@pytest.mark.parametrize("size", [(1920, 1080), (4608, 1296), (7680, 1080)])
def test_twenty_small_faces_are_found_in_a_frame_of_any_width(encoder, head, size):
    lefts = np.linspace(0, size[0] - 80, 20).astype(int)
    crowd = hall(*size, *[(head(48), left, 40 * index) for index, left in enumerate(lefts)])
    for scenes in ([crowd], [hall(*size), crowd]):
        seen = faces_in(encoder, scenes)[-1]
        assert (len(seen.faces), len(seen.views)) == (20, 20)


def test_a_face_that_fills_a_4k_frame_is_found_too(encoder, head):
    (seen,) = faces_in(encoder, [hall(3840, 2160, (head(1100), 1200, 100))])
    assert seen.faces.width == pytest.approx([1100], rel=0.15)


@pytest.mark.parametrize("fps", [2, 10, 30])
def test_a_walker_is_followed_in_every_frame_for_a_fraction_of_the_pixels(
    encoder, head, searched, fps
):
    face, lefts = head(60), np.arange(100, 500, 250 / fps).astype(int)
    scenes = [hall(1920, 1080), *(hall(1920, 1080, (face, left, 500)) for left in lefts)]
    seen = [each for each in faces_in(encoder, scenes, fps) if each.offset_s >= 0.1]
    assert [len(each.faces) for each in seen] == [1] * len(seen)
    assert len({each.tracks[0] for each in seen}) == 1
    assert max(searched[1:]) < searched[0] / 8


def test_between_ten_full_looks_a_second_a_glance_keeps_a_face_in_view(encoder, head, searched):
    seen = faces_in(encoder, [hall(800, 600, (head(60), 300, 200))] * 10, fps=30)
    assert [len(each.faces) for each in seen] == [1] * 10
    assert sorted(searched[1:10]) == [64 * 64] * 6 + [96 * 96] * 3


def test_someone_who_stands_still_stays_in_view_and_delays_no_newcomer(encoder, head):
    standing, newcomer = (head(60), 100, 100), (head(30), 600, 300)
    scenes = [hall(800, 600, standing)] * 25 + [hall(800, 600, standing, newcomer)]
    assert [len(each.faces) for each in faces_in(encoder, scenes)] == [1] * 25 + [2]


@pytest.mark.parametrize("stall_s", [0.8, 5])
def test_someone_who_stands_still_is_found_again_straight_after_a_stall(encoder, head, stall_s):
    scene = hall(800, 600, (head(60), 100, 100))
    frames = [frame_of(scene, at) for at in (0, 0.1, 0.1 + stall_s, 0.2 + stall_s)]
    assert [len(seen.faces) for seen in replay(encoder, frames)] == [1, 1, 1, 1, 0]


def test_a_face_of_which_only_a_part_changed_is_found_whole(encoder, head):
    face, observer = head(150), Observer()
    blank, shown = hall(800, 600), hall(800, 600, (face, 300, 150))
    thumbnail = np.zeros((150, 200), np.uint8)
    observe(encoder, [CameraFrame(observer, 0, blank, thumbnail)])
    thumbnail[48:78, 90:116] = 200
    cut, whole = observe(encoder, [CameraFrame(observer, at, shown, thumbnail) for at in (1, 1.1)])
    assert not cut.views
    assert whole.faces.width == pytest.approx([150], rel=0.15)


def test_all_of_a_still_picture_is_searched_now_and_then():
    search, thumbnail = Search(), np.zeros((150, 200), np.uint8)
    plans = [search.regions(second, (600, 800, 3), thumbnail, [], 1) for second in range(25)]
    assert [list(plan) for plan in plans if plan] == [[(1, 0, 0, 800, 608)]] * 3


def test_a_doorway_that_people_keep_coming_through_is_not_taken_for_flicker(encoder, head):
    empty, visit = hall(640, 480), hall(640, 480, (head(40), 300, 200))
    seen = faces_in(encoder, ([visit] * 3 + [empty] * 13) * 8)
    assert [len(each.faces) for each in seen] == ([1] * 3 + [0] * 13) * 8


def test_cameras_that_share_a_batch_each_get_their_own_faces(encoder, head):
    sizes = [(640, 480), (1400, 800), (640, 480), (320, 240)]
    observers = [Observer() for _ in sizes]
    for step in range(3):
        lefts = [50 * camera + 5 * step for camera in range(len(sizes))]
        frames = [
            CameraFrame.of(observer, step / 10, frame_of(hall(*size, (head(60), left, 100))))
            for observer, size, left in zip(observers, sizes, lefts, strict=True)
        ]
        centres = [seen.faces.centre_xy[:, 0].tolist() for seen in observe(encoder, frames)]
        assert centres == [pytest.approx([left + 45], abs=8) for left in lefts]


def test_someone_who_stood_still_in_the_dark_is_found_as_the_light_comes_up(encoder, head):
    scene = hall(800, 600, (head(70), 300, 200))
    scenes = [(scene * light).astype(np.uint8) for light in np.linspace(0.01, 1, 40)]
    assert len(faces_in(encoder, scenes)[-1].faces) == 1
