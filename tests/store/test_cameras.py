"""Who watches each camera, and for how long nobody did, on a made-up clock."""

import json
import os
import subprocess

import pytest
from redis.client import Pipeline

from watchlist.errors import ConfigError
from watchlist.store import daemons, gaps, outbox

START = 1_800_000_000


@pytest.fixture
def at(monkeypatch):
    """Sets the server's time, in seconds from START."""
    now = [START]
    monkeypatch.setattr(Pipeline, "time", lambda pipe: pipe.eval("return {%d, 0}" % now[0], 0))  # noqa: UP031
    return lambda seconds: now.__setitem__(0, START + seconds)


def beat(store, daemon, state="ok", name="door", facts=None, **place):
    camera = {"name": name, "state": state, "problem": "", **place}
    return daemons.publish(store, daemon, {"cameras": [camera], **(facts or {})})


def states(store, *configured):
    return [(camera.name, camera.state) for camera in daemons.cameras(store, configured)]


def test_a_dead_daemons_camera_is_unwatched_until_it_is_retired(store, at):
    beat(store, "one")
    with pytest.raises(ConfigError, match="a daemon is watching door"):
        daemons.retire(store, "door", "tester")
    at(100)
    assert (states(store), daemons.running(store)) == ([("door", "unwatched")], [])
    beat(store, "two", name="yard")
    assert states(store, "door", "gate") == [
        ("door", "unwatched"),
        ("gate", "unwatched"),
        ("yard", "ok"),
    ]
    daemons.retire(store, "DOOR", "tester")
    assert states(store, "door") == [("yard", "ok")]
    at(105)
    assert daemons.unwatched(store, START, START + 200) == {"door": 100, "yard": 0}
    with pytest.raises(ConfigError, match="there is no camera door"):
        daemons.retire(store, "door", "tester")


def test_a_death_on_this_machine_shows_at_once(store):
    with subprocess.Popen(["true"]) as gone:
        pass
    beat(store, "dead", facts={"pid": gone.pid})
    assert states(store) == [("door", "unwatched")]
    assert beat(store, "new", facts={"pid": os.getpid()}) == set()
    assert states(store) == [("door", "ok")]


@pytest.mark.parametrize(
    ("place", "left"),
    [
        ({"origin": "config"}, [("door", "unwatched")]),
        ({"origin": "command line"}, []),
        ({"origin": "config", "address": None}, []),
    ],
)
def test_a_deliberate_stop_leaves_only_configured_live_cameras(store, place, left):
    beat(store, "one", **place)
    daemons.withdraw(store, "one")
    assert states(store, "door") == left


@pytest.mark.parametrize(("origin", "left"), [("config", []), ("shard", [("door", "unwatched")])])
def test_a_reload_retires_a_camera_unless_it_may_belong_to_another_shard(store, origin, left):
    beat(store, "one", origin=origin)
    beat(store, "one", name="yard", origin=origin)
    assert states(store) == [*left, ("yard", "ok")]


def test_a_configured_camera_has_one_watcher_who_keeps_it_through_an_outage(store, at):
    assert (beat(store, "one"), beat(store, "two")) == (set(), {"door"})
    at(60)
    assert (beat(store, "two", "standby"), beat(store, "one")) == ({"door"}, set())
    at(66)
    assert beat(store, "two", "standby") == {"door"}
    at(70)
    assert beat(store, "two", "standby") == set()
    assert beat(store, "one") == {"door"}
    assert states(store) == [("door", "connecting")]


def test_namesakes_at_two_addresses_are_both_watched_and_a_moved_camera_is_one(store):
    assert beat(store, "one", address="a") == beat(store, "two", "down", address="b") == set()
    assert states(store) == [("door", "ok"), ("door", "down")]
    daemons.withdraw(store, "two")
    beat(store, "three", address="c")
    assert states(store) == [("door", "ok"), ("door", "ok")]


def test_unwatched_time_adds_up_faults_and_absences_and_not_off_hours(store, at):
    script = {0: "connecting", 2: "ok", 6: "down", 8: "blank", 11: "off-hours", 15: "ok"}
    for second, state in script.items():
        at(second)
        beat(store, "one", state)
    at(1015)
    beat(store, "two")
    assert daemons.unwatched(store, START, START + 2000) == {"door": 2 + 5 + 1000}
    assert daemons.unwatched(store, START + 115, START + 215) == {"door": 100}


def test_a_flapping_camera_floods_neither_receivers_nor_the_store(store, at):
    outbox.Outbox(store, "desk", 1).subscribe()
    for second in range(0, 120, 2):
        at(second)
        beat(store, "one", "down" if second % 4 and second < 100 else "ok")
    daemons.withdraw(store, "one")
    events = [json.loads(fields[b"event"]) for _, fields in store.redis.xrange(outbox.EVENTS)]
    assert [event["state"] for event in events] == ["ok", "down", "ok", "unwatched"]
    assert store.redis.zcard(gaps.GAPS) == 1
    assert daemons.unwatched(store, START, START + 110) == {"door": 50}
