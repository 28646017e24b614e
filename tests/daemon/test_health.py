"""A camera's health, on a made-up clock."""

import subprocess
import sys

import cv2
import numpy as np
import pytest

from watchlist.daemon.health import FeedHealth

RNG = np.random.default_rng(0)
ROOM = cv2.resize(RNG.integers(40, 200, (15, 20), np.uint8), (200, 150))
BLACK = np.full_like(ROOM, 16)


def noisy(picture):
    return picture + RNG.integers(0, 2, picture.shape, np.uint8)


def stamped(picture, second):
    clock = f"2027-01-04 10:{second // 60 % 60:02}:{second % 60:02}"
    return cv2.putText(picture.copy(), clock, (4, 10), cv2.FONT_HERSHEY_SIMPLEX, 0.3, 250)


def states(picture, seconds=60, health=None, start=0):
    """The state in each second. `picture` gives None for no frame, or text for a failure."""
    health, found = health or FeedHealth(0), []
    for second in range(start, start + seconds):
        if isinstance(shown := picture(second), str):
            health.failed(shown)
        elif shown is not None:
            health.saw(shown, second)
            health.watched(second)
        found.append(health.judge(second + 0.5).state)
    return found


LOOP = [noisy(ROOM) for _ in range(4)]
BLIND = {
    "no frame decodes": (lambda _: None, {"down"}),
    "covered, under a clock": (lambda s: stamped(noisy(BLACK), s), {"blank"}),
    "frozen, under a clock": (lambda s: stamped(ROOM, s), {"frozen"}),
    "a short loop": (lambda s: LOOP[s % 4], {"frozen"}),
    "black, reconnecting": (lambda s: BLACK if s % 4 else "ended", {"blank", "down"}),
    "frozen, reconnecting": (lambda s: ROOM if s % 4 else "ended", {"frozen", "down"}),
}


@pytest.mark.parametrize("fault", BLIND)
@pytest.mark.parametrize("healthy_s", [0, 20])
def test_a_blind_camera_is_reported_within_30_seconds_and_until_it_sees_again(fault, healthy_s):
    picture, expected = BLIND[fault]
    health = FeedHealth(0)
    states(lambda _: noisy(ROOM), healthy_s, health)
    assert set(states(picture, 90, health, healthy_s)[30:]) == expected
    assert states(lambda _: noisy(ROOM), 2, health, healthy_s + 90) == ["ok", "ok"]


@pytest.mark.parametrize("fault", ["no frame decodes", "black, reconnecting"])
def test_a_camera_that_has_never_seen_is_never_ok(fault):
    assert "ok" not in states(BLIND[fault][0])


def test_an_empty_hour_is_ok_though_mostly_masked_and_renewed_only_by_key_frames():
    def picture(second):
        noise = np.random.default_rng(second // 10).integers(0, 2, ROOM.shape, np.uint8)
        return stamped(np.where(np.arange(200) < 150, BLACK, ROOM + noise), second)

    assert set(states(picture, 3600)) == {"ok"}


def test_a_moment_of_darkness_is_no_fault():
    assert set(states(lambda s: BLACK if 10 <= s < 13 else noisy(ROOM), 20)) == {"ok"}


def test_frames_that_nobody_analyses_are_not_ok():
    health = FeedHealth(0)
    assert states(lambda _: noisy(ROOM), 5, health)[-1] == "ok"
    for second in range(5, 12):
        health.saw(noisy(ROOM), second)
    assert health.judge(11) == ("down", "its frames are not being analysed")


HALL = cv2.resize(RNG.integers(40, 200, (40, 50), np.uint8), (200, 150))
VIGNETTE = cv2.resize(
    np.uint8([[20, 30, 20], [30, 60, 30], [20, 30, 20]]), (200, 150), interpolation=cv2.INTER_CUBIC
)
SPOILED = {
    "dark, with gain": lambda: (28 + RNG.normal(0, 8, HALL.shape)).clip(0).astype(np.uint8),
    "under a cloth": lambda: noisy(VIGNETTE),
    "sprayed": lambda: noisy(cv2.GaussianBlur(ROOM, (0, 0), 12)),
}


@pytest.mark.parametrize("fault", SPOILED)
def test_a_lens_that_has_lost_its_detail_is_blank_for_as_long_as_that_lasts(fault):
    found = states(lambda s: SPOILED[fault]() if 20 <= s < 500 else noisy(HALL), 505)
    assert (set(found[:20]), set(found[26:500]), found[-1]) == ({"ok"}, {"blank"}, "ok")


def test_dimmed_lights_and_a_plain_wall_that_someone_has_left_are_ok():
    assert set(states(lambda s: noisy(HALL // (1 if s < 20 else 4)))) == {"ok"}
    visited = np.where(np.arange(200) < 50, HALL, VIGNETTE)
    assert set(states(lambda s: noisy(visited if s < 30 else VIGNETTE))) == {"ok"}


_FIRST_LOOK = """
import sys, numpy as np
from watchlist.daemon.lookout import FeedHealth, Motion
before, motion = set(sys.modules), Motion()
for second in range(3):
    picture = (np.arange(30_000).reshape(150, 200) * (second + 1) % 251).astype(np.uint8)
    FeedHealth(0).saw(picture, second), motion.worth_a_look(picture, second)
print(sorted(set(sys.modules) - before))
"""


def test_a_first_look_imports_nothing_since_every_camera_takes_its_own_at_once():
    assert subprocess.check_output([sys.executable, "-c", _FIRST_LOOK], text=True) == "[]\n"
