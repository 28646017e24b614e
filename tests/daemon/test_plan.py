import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchlist.daemon.plan import EmptyShard, plan_cameras
from watchlist.settings import Settings


@given(st.integers(1, 20), st.integers(1, 6))
def test_shards_cover_every_camera_once(cameras, shards):
    names = [f"camera {number}" for number in range(cameras)]
    settings = Settings(cameras=[{"name": name, "url": "rtsp://127.0.0.1/a"} for name in names])
    filled = range(min(shards, cameras))
    plans = [plan for index in filled for plan in plan_cameras(settings, shard=(index, shards))]
    for index in range(cameras, shards):
        with pytest.raises(EmptyShard, match=f"shard {index}/{shards} is empty"):
            plan_cameras(settings, shard=(index, shards))
    assert sorted(plan.source.name for plan in plans) == sorted(names)
