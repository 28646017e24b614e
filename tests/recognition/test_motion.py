import numpy as np

from watchlist.recognition.motion import Motion

RNG = np.random.default_rng(0)
ROOM = RNG.integers(40, 200, (150, 200))


def noisy(picture):
    return (picture + RNG.integers(0, 5, picture.shape)).astype(np.uint8)


def test_a_still_scene_is_rarely_looked_at_and_a_slow_small_change_is():
    motion = Motion()
    assert sum(motion.worth_a_look(noisy(ROOM), frame / 10) for frame in range(300)) < 20
    creeping = ROOM.copy()
    for frame in range(300, 314):
        creeping[70:75, 90:94] += 1
        looked = motion.worth_a_look(noisy(creeping), frame / 10)
    assert looked
