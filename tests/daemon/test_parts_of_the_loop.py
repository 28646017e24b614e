"""The daemon's small decisions, without any video."""

import weakref
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchlist.daemon.encounters import Encounters
from watchlist.daemon.inbox import Inbox
from watchlist.daemon.picture import Motion, Sightedness
from watchlist.daemon.plan import plan_cameras
from watchlist.gallery.matcher import Match
from watchlist.settings import Settings
from watchlist.vision.observe import Look, Sight


def alarm_times(sightings):
    """Each sighting is a time, a track, the entry that it matches, and perhaps how it looks."""
    encounters, times = Encounters(gap_s=10, lost_after_s=1.5), []

    def see(time, track, entry, rarity=1e-3, cosine=1.0, small=False):
        match = entry and Match(entry, entry, False, 5, 1, rarity)
        vector = np.array([cosine, np.sqrt(1 - cosine**2)])
        sight = Sight(None, [track], [Look(track, vector, small, SimpleNamespace(offset_s=time))])
        return encounters.update(time, sight, [SimpleNamespace(best=lambda *_: match)])

    for sighting in sightings:
        times += [sighting[0]] * len(see(*sighting))
    return times


def test_a_broken_track_is_one_passage_and_a_return_is_another():
    assert alarm_times([(0, "a", "ann"), (4, "b", "ann"), (12, "c", "ann"), (23, "d", "ann")]) == [
        0,
        23,
    ]


def test_someone_who_stays_is_one_passage_however_seldom_they_match():
    assert alarm_times([(t, "a", "ann" if t % 30 == 0 else None) for t in range(100)]) == [0]


def test_a_wrong_first_guess_does_not_hide_the_right_one():
    assert alarm_times([(0, "a", "ann"), (1, "a", "bo"), (2, "a", "bo")]) == [0, 1]


def test_a_look_alikes_false_alarm_does_not_hide_the_listed_person_who_follows():
    closer = [(3, "b", "ann", 5e-4, 0.4), (4, "b", "ann", 1e-8, 0.4), (5, "b", "ann", 1e-12, 0.4)]
    assert alarm_times([(0, "a", "ann"), *closer, (6, "c", "ann")]) == [0, 4]


@pytest.mark.parametrize(
    "sightings",
    [
        [(0, "a", "ann"), (4, "b", "ann", 1e-8, 0.6)],
        [(0, "a", "ann"), (1, "a", "ann", 1e-8, 0.4)],
        [(0, "a", "ann", 1e-3, 1, True), (4, "b", "ann", 1e-8, 0.4)],
        [(0, "a", "ann"), (1, "a", "ann", 1e-7), (4, "b", "ann", 1e-8, 0.4)],
    ],
    ids=["the same face", "the same track", "too small to tell apart", "no better than their best"],
)
def test_a_better_view_of_the_same_person_is_no_second_alarm(sightings):
    assert alarm_times(sightings) == [0]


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


@given(st.integers(1, 20), st.integers(1, 6))
def test_shards_cover_every_camera_once(cameras, shards):
    names = [f"camera {number}" for number in range(cameras)]
    settings = Settings(cameras=[{"name": name, "url": "rtsp://127.0.0.1/a"} for name in names])
    plans = [p for index in range(shards) for p in plan_cameras(settings, shard=(index, shards))]
    assert sorted(plan.source.name for plan in plans) == sorted(names)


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


def test_a_blind_camera_does_not_look_like_a_quiet_one():
    def after_a_minute(picture):
        sightedness = Sightedness()
        return [sightedness.judge(picture(second), second) for second in range(60)][-1]

    clock, loop = np.zeros_like(ROOM), [noisy(ROOM) for _ in range(4)]
    clock[:6, :60] = 250
    assert after_a_minute(lambda _: noisy(ROOM)) == "ok"
    assert after_a_minute(lambda _: noisy(clock)) == "blank"
    assert after_a_minute(lambda second: loop[second % 4]) == "frozen"


def test_an_alarms_frame_is_not_kept_since_it_shows_others_too():
    encounters, frame = Encounters(gap_s=10, lost_after_s=1.5), np.zeros((9, 9, 3))
    kept, match = weakref.ref(frame), Match("ann", "ann", False, 5, 1, 1e-3)
    look = Look("a", np.ones(2), False, SimpleNamespace(offset_s=0, image=frame))
    assert encounters.update(
        0, Sight(None, ["a"], [look]), [SimpleNamespace(best=lambda *_: match)]
    )
    del frame, look
    assert kept() is None
