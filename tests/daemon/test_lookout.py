"""When a sub-stream lets its main stream rest."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from watchlist.daemon.lookout import Lookout

RNG = np.random.default_rng(0)
HALL = cv2.resize(RNG.integers(40, 200, (12, 16)).astype(np.uint8), (200, 150))


def woken_at(changing, seconds=12, following=False, quiet=True):
    """The offsets at which the main stream is woken, while a doorway is `changing`."""
    shown, woken = [], []

    def decode(*_):
        for step in range(seconds * 5):
            picture = HALL.copy()
            if changing(step / 5):
                picture[30:70, 100:130] = cv2.resize(RNG.uniform(0, 220, (4, 3)), (30, 40))
            shown.append(step / 5)
            yield SimpleNamespace(offset_s=step / 5, captured=0, thumbnail=picture.copy)

    demand = SimpleNamespace(wake=lambda _: woken.append(shown[-1]), vouch=lambda _: None)
    plan = SimpleNamespace(sub_stream="sub", source=SimpleNamespace(name="door"))
    reader = SimpleNamespace(plan=plan, on_duty=True, demand=demand, keep_connected=lambda f: f())
    outlet = SimpleNamespace(following=following, quiet=quiet)
    Lookout(reader, outlet).read(SimpleNamespace(decode=decode))
    return woken


def test_a_movement_wakes_it_at_once_and_not_for_long():
    woken = woken_at(lambda at: 2 <= at < 4, quiet=False)
    assert woken[0] == 2
    assert 4 <= woken[-1] < 5


def test_a_face_that_stands_still_keeps_it_awake():
    assert len(woken_at(lambda _: False, following=True)) == 60


@pytest.mark.parametrize(("face_lately", "awake"), [(True, True), (False, False)])
def test_flicker_keeps_it_awake_only_where_faces_keep_coming(face_lately, awake):
    assert (11 in woken_at(lambda _: True, quiet=not face_lately)) == awake
