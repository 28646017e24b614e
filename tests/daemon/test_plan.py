from hypothesis import given
from hypothesis import strategies as st

from watchlist.daemon.plan import plan_cameras
from watchlist.settings import Settings


@given(st.integers(1, 20), st.integers(1, 6))
def test_shards_cover_every_camera_once(cameras, shards):
    names = [f"camera {number}" for number in range(cameras)]
    settings = Settings(cameras=[{"name": name, "url": "rtsp://127.0.0.1/a"} for name in names])
    plans = [p for index in range(shards) for p in plan_cameras(settings, shard=(index, shards))]
    assert sorted(plan.source.name for plan in plans) == sorted(names)
