import gc
import weakref
from dataclasses import dataclass, field, replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import chokepoint
from tests.support.fakes import PROFILE
from watchlist.compute.cpu.video import VideoWriter
from watchlist.gallery.matcher import Match
from watchlist.recognition.fusion import Person, Probe
from watchlist.recognition.passages import Passages, Sighting
from watchlist.recognition.views import View
from watchlist.store import alarms, footfall
from watchlist.vision.track import Track

TRAITS = replace(PROFILE.traits, same_track=0.36, same_face=0.5)


@dataclass
class Face:
    """Someone in one frame. `cosine` is their likeness to the face with a cosine of 1."""

    who: str
    entry: str | None = "ann"
    x: float = 0
    rarity: float = 1e-3
    cosine: float = 1.0
    small: bool = False
    width: float = 60
    track: str | None = None
    y: float = 200
    image: object = field(default_factory=lambda: SimpleNamespace(shape=(600, 4000, 3)))


class Door:
    def __init__(self):
        self.passages, self.people, self.tracks = Passages(gap_s=10, lost_after_s=0.7), {}, {}
        self.alarms, self.improved, self.count = [], [], 0

    def see(self, time, *faces, ended=False, embedded=True):
        people = [self.people.setdefault(f.who, Person(np.ones(2))) for f in faces]
        tracks = [self.tracks.setdefault(f.track or f.who, Track(0, None, 0)) for f in faces]
        sightings, views = [], []
        for face, person, track in zip(faces if embedded else (), people, tracks, strict=False):
            box = np.array([face.x, 0, face.x + face.width, face.width], float)
            points = np.array([[face.x + 500, face.y]])
            view = View(time, box, min(face.width / 72, 1), face.image, points)
            vector = np.array([face.cosine, np.sqrt(1 - face.cosine**2)])
            score = -np.log(face.rarity)
            ignored = face.entry == "staff"
            match = face.entry and Match(face.entry, face.entry, ignored, score, 1, face.rarity)
            sightings.append(Sighting(Probe(person, vector, face.small, view), match))
            views.append(SimpleNamespace(view=view, track=track))
        observation = SimpleNamespace(offset_s=time, tracks=tracks, views=views, ended=ended)
        decision = self.passages.update(observation, people, sightings, TRAITS)
        self.alarms += [time] * len(decision.alarms)
        self.improved += decision.improved
        self.count += decision.passages
        return decision

    def play(self, seconds, scene):
        for step in range(seconds * 5):
            self.see(step / 5, *filter(None, scene(step / 5)))
        self.see(seconds, ended=True)
        return self


def walker(who, time, start, seconds=2, **details):
    return start <= time < start + seconds and Face(who, x=300 + 90 * (time - start), **details)


def alarm_times(*sightings):
    door = Door()
    for time, face in sightings:
        door.see(time, face)
    return door.alarms


def test_a_broken_track_is_one_passage_and_a_return_is_another():
    sightings = [(time, Face(str(time), x=20 * time)) for time in (0, 4, 12, 23)]
    assert alarm_times(*sightings) == [0, 23]


def test_someone_who_stays_is_one_passage_however_seldom_they_match():
    stay = [(t, Face("a", "ann" if t % 30 == 0 else None, x=t)) for t in range(100)]
    assert alarm_times(*stay) == [0]


def test_a_wrong_first_guess_does_not_hide_the_right_one():
    assert alarm_times((0, Face("a")), (1, Face("a", "bo")), (2, Face("a", "bo"))) == [0, 1]


def test_a_look_alikes_false_alarm_does_not_hide_the_listed_person_who_follows():
    rarities = {3: 6e-4, 4: 1e-8, 5: 1e-12}
    closer = [(t, Face("b", rarity=rarity, cosine=0.4)) for t, rarity in rarities.items()]
    assert alarm_times((0, Face("a")), *closer, (6, Face("c"))) == [0, 4]


@pytest.mark.parametrize(
    "sightings",
    [
        [(0, Face("a")), (4, Face("b", rarity=1e-8, cosine=0.6))],
        [(0, Face("a")), (1, Face("a", rarity=1e-8, cosine=0.4))],
        [(0, Face("a", small=True)), (4, Face("b", rarity=1e-8, cosine=0.4))],
        [(0, Face("a")), (1, Face("a", rarity=1e-7)), (4, Face("b", rarity=1e-8, cosine=0.4))],
        [(0, Face("a", rarity=8e-6)), (2, Face("b", rarity=1e-11, cosine=0.4))],
    ],
    ids=[
        "the same face",
        "the same track",
        "too small to tell apart",
        "no better than their best",
        "sure already",
    ],
)
def test_a_better_view_of_the_same_person_is_no_second_alarm(sightings):
    assert alarm_times(*sightings) == [0]


def test_new_settings_do_not_make_someone_in_view_alarm_again():
    door = Door()
    door.see(0, Face("a"))
    door.passages.retime(30, 1.5)
    door.see(20, Face("b"))
    assert door.alarms == [0]


@pytest.mark.parametrize("visits", [(3, 20), (15, 40)])
def test_a_poster_alarms_once_and_hides_no_visit(visits):
    def scene(t):
        return Face("poster", rarity=1e-9), *(walker(f"v{start}", t, start) for start in visits)

    assert Door().play(45, scene).alarms == [0, *visits]


def test_a_poster_that_is_covered_or_dark_for_a_while_does_not_alarm_again():
    def scene(t):
        spell, within = divmod(t, 40)
        return within < 12 and Face(f"poster {spell}", x=10 * (spell % 2)), walker("v", t, 100)

    assert Door().play(160, scene).alarms == [0, 100]


def test_someone_who_appears_just_where_the_poster_was_alarms_once_they_move():
    def scene(t):
        return [t < 12 and Face("poster", x=300), walker("v", t, 30)]

    assert Door().play(35, scene).alarms == [0, 30.4]


def test_someone_who_walks_up_and_waits_is_no_poster():
    def scene(t):
        return [t < 20 and Face("a", x=min(t, 2) * 100), t >= 50 and Face("b", x=200)]

    assert Door().play(52, scene).alarms == [0, 50]


def test_one_face_walking_in_two_places_is_two_passages_but_a_brief_reflection_is_not():
    def second(width):
        return lambda t: [walker("a", t, 0), t < 2 and Face("b", x=-40 * t, width=width)]

    assert Door().play(3, second(60)).alarms == [0, 1]
    assert Door().play(3, second(40)).alarms == [0]


def test_an_alarm_comes_at_once_and_then_takes_the_best_picture_and_score():
    door = Door()
    for time, width, rarity in [(0, 30, 1e-3), (1, 70, 1e-6), (2, 72, 1e-9), (3, 50, 1e-7)]:
        door.see(time, Face("a", width=width, rarity=rarity))
    assert door.alarms == [0]
    shown = [(e.view and e.view.width, e.match.rarity) for e in door.improved]
    assert shown == [(70, 1e-6), (None, 1e-9)]


def test_a_head_that_is_leaving_the_picture_does_not_replace_a_whole_one():
    door = Door()
    door.see(0, Face("a", width=70))
    door.see(1, Face("a", width=150, y=550))
    assert door.improved == []


def test_a_face_on_another_track_takes_the_picture_only_if_it_is_alike_and_fits_better():
    door = Door()
    door.see(0, Face("a", width=40, rarity=1e-6))
    door.see(2, Face("b", width=90, rarity=1e-4, cosine=0.6))
    door.see(4, Face("c", width=90, rarity=1e-7, cosine=-0.5))
    assert (door.alarms, door.improved) == ([0], [])


def test_a_track_that_may_have_jumped_is_not_named_until_it_is_checked():
    door = Door()
    assert door.see(0, Face("a")).named
    door.tracks["a"].shaky = True
    assert not door.see(0.1, Face("a"), embedded=False).named
    assert door.see(0.2, Face("a")).named


@given(st.lists(st.sampled_from([0.2, 1.0, 2.0]), max_size=4))
def test_one_walker_is_counted_once_however_their_track_breaks(breaks):
    starts = np.cumsum([0, *(1 + pause for pause in breaks)]).round(1)

    def scene(t):
        return [walker(str(start), t, start, 1, entry=None) for start in starts]

    assert Door().play(15, scene).count == 1


@pytest.mark.parametrize(
    ("second", "count"),
    [
        ({"cosine": 0.1}, 2),
        ({"cosine": 0.1, "track": "a"}, 2),
        ({"cosine": 0.1, "track": "a", "seconds": 0.3}, 1),
        ({"cosine": 0.1, "seconds": 0.3}, 1),
        ({"cosine": 0.1, "entry": "staff"}, 1),
        ({"cosine": 0.4}, 2),
        ({"cosine": 0.4, "width": 30}, 1),
    ],
    ids=[
        "another",
        "took the track",
        "a poor view",
        "a scrap",
        "staff",
        "a look-alike",
        "a small twin",
    ],
)
def test_who_counts_as_a_second_passage(second, count):
    def scene(t):
        return walker("a", t, 0, entry=None), walker("b", t, 2, **{"entry": None} | second)

    assert Door().play(6, scene).count == count


def test_someone_who_stays_is_counted_before_they_leave_and_not_again():
    door = Door()
    for step in range(60):
        door.see(step / 5, Face("a", None))
    assert door.count == 1
    door.see(12, ended=True)
    assert door.count == 1


@pytest.mark.parametrize("after", ["deserted", "busy", "ended"])
def test_nothing_of_a_passer_by_outlives_their_passage(after):
    door = Door()
    (sighting,) = door.see(0, Face("a", None)).sightings
    traces = [weakref.ref(sighting.probe.vector), weakref.ref(door.people.pop("a"))]
    del sighting
    if after == "busy":
        door.see(5.1, Face("b", None, cosine=0))
    else:
        door.see(2.5 if after == "deserted" else 0, ended=after == "ended")
    gc.collect(0)
    assert [trace() for trace in traces] == [None, None]


def test_an_alarms_frame_is_not_kept_since_it_shows_others_too():
    door, frame = Door(), np.zeros((9, 9, 3))
    kept = weakref.ref(frame)
    assert door.see(0, Face("a", image=frame)).alarms
    del frame
    assert kept() is None


@pytest.mark.parts
def test_a_filmed_poster_alarms_once_and_both_visits_alarm(site, grace, tmp_path):
    site.add("Grace", grace)
    head = cv2.imread(str(grace))[40:400, 110:430]
    video, rng = VideoWriter(tmp_path / "hall.mp4"), np.random.default_rng(0)
    for step in range(5 * 42):
        t, frame = step / 5, np.full((240, 640, 3), 110, np.uint8)
        if not 25 <= t < 39:
            frame[20:155, 20:140] = cv2.resize(head, (120, 135))
        for start in (4, 19):
            if 0 <= t - start < 2:
                x = int(240 + 100 * (t - start))
                frame[50:230, x : x + 160] = cv2.resize(head, (160, 180))
        video.write(cv2.add(frame, rng.integers(0, 6, frame.shape, np.uint8)), t)
    video.close()
    raised = site.json("run", tmp_path / "hall.mp4")
    assert [round(alarm["offset_s"]) for alarm in raised] == [0, 4, 19]


@pytest.mark.parts
def test_a_real_crowd_is_counted_and_each_alarm_ends_with_a_close_view(site, data, tmp_path):
    clip = data / "chokepoint.mp4"
    seen = chokepoint.cut_out(clip, tmp_path / "people", range(len(chokepoint.PEOPLE)))
    site("import", tmp_path / "people", "--reason", "A test")
    raised = site.json("run", clip)
    chokepoint.assert_one_alarm_each(raised, seen)
    store = site.store()
    counted = sum(sum(day.passages) for day in footfall.between(store))
    assert counted == pytest.approx(len(seen), rel=0.15)
    stored = [alarms.find(store, alarm["id"]).alarm for alarm in raised]
    assert all(now.psi >= first["psi"] for now, first in zip(stored, raised, strict=True))
    assert min(alarm.box[2] - alarm.box[0] for alarm in stored) > 44
    assert np.median([alarm.box[2] - alarm.box[0] for alarm in stored]) > 65
