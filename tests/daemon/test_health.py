"""A camera's health, on a made-up clock."""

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
