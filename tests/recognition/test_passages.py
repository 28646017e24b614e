import weakref
from types import SimpleNamespace

import numpy as np
import pytest

from watchlist.gallery.matcher import Match
from watchlist.gallery.traits import Traits
from watchlist.recognition.fusion import Probe
from watchlist.recognition.passages import Passages, Sighting


def alarm_times(sightings):
    """Each sighting is a time, a track, the entry that it matches, and perhaps how it looks."""
    passages, times = Passages(gap_s=10, lost_after_s=1.5), []

    def see(time, track, entry, rarity=1e-3, cosine=1.0, small=False):
        match = entry and Match(entry, entry, False, 5, 1, rarity)
        vector = np.array([cosine, np.sqrt(1 - cosine**2)])
        probe = Probe(track, vector, small, SimpleNamespace(offset_s=time))
        return passages.update(probe.view, [track], [Sighting(probe, match)], Traits()).alarms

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


def test_an_alarms_frame_is_not_kept_since_it_shows_others_too():
    passages, frame = Passages(gap_s=10, lost_after_s=1.5), np.zeros((9, 9, 3))
    kept, match = weakref.ref(frame), Match("ann", "ann", False, 5, 1, 1e-3)
    probe = Probe("a", np.ones(2), False, SimpleNamespace(offset_s=0, image=frame))
    assert passages.update(probe.view, ["a"], [Sighting(probe, match)], Traits()).alarms
    del frame, probe
    assert kept() is None
