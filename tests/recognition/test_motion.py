from itertools import islice

import cv2
import numpy as np
import pytest

from watchlist.compute.cpu.video import decode
from watchlist.compute.source import parse_source
from watchlist.recognition.motion import Motion

RNG = np.random.default_rng(0)
ROOM = RNG.integers(40, 200, (150, 200))
HALL = cv2.resize(RNG.integers(40, 200, (12, 16)).astype(float), (200, 150))
SCREEN = np.s_[30:70, 100:160]


def noisy(picture):
    return (picture + RNG.integers(0, 5, picture.shape)).clip(0, 255).astype(np.uint8)


def looks(motion, pictures, first=0):
    return [motion.worth_a_look(noisy(p), frame / 10) for frame, p in enumerate(pictures, first)]


def test_a_still_scene_is_rarely_looked_at_and_a_slow_small_change_is():
    motion = Motion()
    assert sum(looks(motion, [ROOM] * 300)) < 20
    creeping = ROOM.copy()
    for frame in range(300, 314):
        creeping[70:75, 90:94] += 1
        looked = motion.worth_a_look(noisy(creeping), frame / 10)
    assert looked


@pytest.mark.parametrize("period", [2, 7, 60])
def test_exposure_is_no_movement_and_hides_none(period):
    def exposed(scene, frame):
        swing = np.cos(2 * np.pi * frame / period)
        return 255 * (scene / 255) ** (1 + 0.15 * swing) * (1.1 + 0.3 * swing)

    motion = Motion()
    assert sum(looks(motion, (exposed(HALL, frame) for frame in range(90)))[20:]) == 0
    entered = HALL.copy()
    entered[60:66, 50:55] += 40
    assert looks(motion, [exposed(entered, 90)], 90) == [True]


def test_the_real_hall_is_still_while_its_exposure_falls_until_the_first_step_into_it(data):
    motion, frames = Motion(), islice(decode(parse_source(str(data / "chokepoint.mp4"))), 108)
    looked = [motion.worth_a_look(frame.thumbnail(), frame.offset_s) for frame in frames]
    assert not any(looked[50:100])
    assert looked[-1]


def test_a_screen_in_the_real_hall_does_not_make_its_exposure_look_like_movement(data):
    frames = islice(decode(parse_source(str(data / "chokepoint.mp4"))), 0, 100, 5)
    hall = [frame.thumbnail() for frame in frames]
    motion, rng, moving = Motion(), np.random.default_rng(0), []
    for frame, picture in enumerate((hall + hall[::-1]) * 5):
        shown = picture.copy()
        shown[25:55, 142:192] = cv2.resize(rng.uniform(0, 255, (6, 8)), (50, 30))
        motion.worth_a_look(shown, frame / 10)
        moving.append(motion.moving)
    assert not any(moving[80:])


def test_one_speck_earns_a_look_and_a_speck_that_travels_is_movement():
    motion, specked = Motion(), HALL.copy()
    looks(motion, [HALL] * 30)
    specked[41:43, 41:43] += 50
    assert looks(motion, [specked] * 3, 30) == [True, False, False]
    assert not motion.moving
    specked[41:43, 45:47] += 50
    assert looks(motion, [specked], 33) == [True]
    assert motion.moving


def test_a_first_picture_is_looked_at_but_is_no_movement():
    motion = Motion()
    assert looks(motion, [HALL] * 3) == [True, False, False]
    assert not motion.moving


def test_someone_small_against_a_blown_out_window_is_movement():
    window = HALL.copy()
    window[20:120, 60:140] = 250
    motion, entered = Motion(), window.copy()
    entered[60:70, 100:104] = 120
    assert looks(motion, [window] * 30 + [entered])[-2:] == [False, True]


@pytest.mark.parametrize("frames_a_picture", [1, 3, 10])
def test_a_flickering_screen_is_searched_once_a_second_and_hides_no_walker(frames_a_picture):
    def showing(frame):
        scene, rng = HALL.copy(), np.random.default_rng(frame // frames_a_picture)
        scene[SCREEN] = cv2.resize(rng.uniform(0, 220, (4, 6)), (60, 40))
        return scene

    motion = Motion()
    assert 9 <= sum(looks(motion, map(showing, range(200)))[100:]) <= 11
    assert not motion.moving
    entered = showing(200)
    entered[50:110, 120:135] = 10
    assert looks(motion, [entered], 200) == [True]
    assert motion.moving


def test_a_picture_that_is_full_of_movement_never_rests():
    crowd = (cv2.resize(RNG.uniform(0, 220, (12, 16)), (200, 150)) for _ in range(100))
    assert all(looks(Motion(), crowd))
