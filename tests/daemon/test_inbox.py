from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchlist.daemon.inbox import Inbox


@given(st.integers(1, 40))
def test_under_overload_every_camera_is_served_alike_with_its_newest_frame(cameras):
    inbox, served = Inbox(8), Counter()
    for frame in range(50):
        for camera in range(cameras):
            inbox.replace(camera, (camera, frame))
        batch = inbox.take(0)
        assert [taken for _, taken in batch] == [frame] * min(cameras, 8)
        served.update(camera for camera, _ in batch)
    assert len(served) == cameras
    assert max(served.values()) - min(served.values()) <= 1


def test_under_overload_cameras_with_a_face_go_first_and_the_others_still_get_turns():
    inbox, served = Inbox(8), Counter()
    for _ in range(100):
        for camera in range(24):
            inbox.replace(camera, camera, urgent=camera >= 20)
        served.update(inbox.take(0))
    assert [served[camera] for camera in range(20, 24)] == pytest.approx([100] * 4, abs=10)
    assert min(served[camera] for camera in range(20)) >= 15
