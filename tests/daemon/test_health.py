import numpy as np

from watchlist.daemon.health import FeedHealth

RNG = np.random.default_rng(0)
ROOM = RNG.integers(40, 200, (150, 200))


def noisy(picture):
    return (picture + RNG.integers(0, 5, picture.shape)).astype(np.uint8)


def test_a_blind_camera_does_not_look_like_a_quiet_one():
    def after_a_minute(picture):
        health = FeedHealth()
        return [health.judge(picture(second), second) for second in range(60)][-1]

    clock, loop = np.zeros_like(ROOM), [noisy(ROOM) for _ in range(4)]
    clock[:6, :60] = 250
    assert after_a_minute(lambda _: noisy(ROOM)) == "ok"
    assert after_a_minute(lambda _: noisy(clock)) == "blank"
    assert after_a_minute(lambda second: loop[second % 4]) == "frozen"
