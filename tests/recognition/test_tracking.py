import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.fakes import PROFILE
from tests.support.frames import frame_of
from watchlist.arrays import unit
from watchlist.calibration.simulate import Scene
from watchlist.compute.source import parse_source
from watchlist.eval.portraits import film_walk
from watchlist.recognition.fusion import Fusion
from watchlist.recognition.observe import CameraFrame, EmbeddedView, Observer, observe, replay
from watchlist.recognition.views import View, ViewChooser
from watchlist.recognition.watcher import probes_in
from watchlist.vision.faces import Faces
from watchlist.vision.photos import read_photo
from watchlist.vision.track import Tracker


def looks_in(encoder, frames, **options):
    return probes_in(replay(encoder, frames, **options), PROFILE.traits)


def faces_at(*xs):
    xyxy = np.array([[x, 0, x + 40, 50] for x in xs], float).reshape(-1, 4)
    return Faces(xyxy, np.zeros((len(xs), 5, 2)), np.ones(len(xs)))


@given(st.lists(st.integers(1, 6), min_size=3, max_size=30))
def test_two_walkers_keep_their_tracks_whichever_frames_are_dropped(steps):
    tracker = Tracker()
    first = tracker.update(0, faces_at(0, 200))
    for time in np.cumsum(steps) / 30:
        assert tracker.update(time, faces_at(200 + 150 * time, 150 * time)) == first[::-1]


def test_the_next_person_in_the_same_place_gets_a_track_of_their_own():
    tracker = Tracker()
    assert tracker.update(0, faces_at(0)) != tracker.update(1.2, faces_at(0))


def embedded(promises, small, shaky_at=None):
    """The batches of frame numbers that a track at 10 frames a second has embedded."""
    schedule, batches = ViewChooser(), []
    for frame, worth in enumerate(promises):
        if schedule.wants(frame / 10, worth, small, frame == shaky_at):
            batches.append(
                schedule.offer(View(frame / 10, None, worth, None, None), small, frame == shaky_at)
            )
    return [
        [round(view.offset_s * 10) for view in views]
        for views in [*batches, schedule.release()]
        if views
    ]


def test_someone_who_stands_still_is_looked_at_every_second_or_two():
    assert 55 < len(embedded([0.5] * 600, small=False)) < 70
    assert 25 < len(embedded([0.01] * 600, small=True)) < 32


def test_a_better_view_shortens_the_wait_but_never_ends_it():
    assert embedded([2.0**frame for frame in range(10)], small=False) == [[0], [3], [6], [9]]
    steady, better = (embedded([1] * 44 + [worth] * 5, small=False) for worth in (1, 2))
    assert better == [*steady, [44]]


def test_a_small_face_gets_one_look_from_its_best_views_unless_the_track_may_have_jumped():
    assert embedded([1, 2, 9, 3, 8, 7, 6, 1], small=True) == [[2, 4, 5, 6]]
    assert embedded([1, 2, 9, 3, 8, 7, 6, 1], small=True, shaky_at=2) == [[0, 1], [2, 4, 5, 6]]


def test_evidence_resumes_after_someone_else_held_the_track():
    mine, other, fusion = *np.eye(128, dtype=np.float32)[:2], Fusion()
    (track,), view = Tracker().update(0, faces_at(0)), View(0, None, 1, None, None)
    people = [
        fusion.add([EmbeddedView(track, view, False, embedding)], PROFILE.traits)[0].person
        for embedding in (mine, mine, other, mine)
    ]
    assert [person is people[0] for person in people] == [True, True, False, True]
    assert [float(person.vector @ mine) for person in people] == [1, 1, 0, 1]


def centre_x(look):
    return look.view.xyxy[::2].mean()


def test_how_frames_are_batched_changes_nothing(encoder, clip):
    frames = list(encoder.backend.decode(parse_source(str(clip))))

    def looks(size):
        observer = Observer()
        shots = [CameraFrame.of(observer, frame.offset_s, frame) for frame in frames]
        batches = (observe(encoder, shots[i : i + size]) for i in range(0, len(shots), size))
        return np.array([v.embedding for batch in batches for s in batch for v in s.views])

    assert looks(1) == pytest.approx(looks(7), abs=1e-5)


@pytest.fixture(scope="module")
def heads(grace, eileen):
    crops = read_photo(grace).pixels[70:370, 130:400], read_photo(eileen).pixels[45:195, 155:290]
    return [cv2.resize(crop, (72, 80), interpolation=cv2.INTER_AREA) for crop in crops]


@pytest.mark.parametrize("turn_back", [False, True])
@pytest.mark.parametrize("shrink", [1, 0.7])
def test_the_evidence_of_two_people_who_cross_does_not_mix(encoder, heads, turn_back, shrink):
    people = [
        unit(encoder.embed(encoder.crops([head], encoder.detector.in_photo(head).points_xy)))[0]
        for head in heads
    ]
    travelled = [10 * (20 - abs(20 - step) if turn_back else step) for step in range(41)]
    places = np.array([(x, 400 - x) for x in travelled])

    def frame(step):
        image = np.full((96, 480, 3), 110, np.uint8)
        for head, x in zip(heads, places[step], strict=True):
            image[8:88, x : x + 72] = head
        image = cv2.resize(image, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        return frame_of(image, step / 10)

    seen = set()
    for look in looks_in(encoder, map(frame, range(41))):
        step = round(look.view.offset_s * 10)
        if np.ptp(places[step]) > 80:
            who = np.abs(places[step] + 36 - centre_x(look) / shrink).argmin()
            assert look.vector @ people[who] > 0.75
            assert look.vector @ people[1 - who] < 0.3
        seen.add((np.argmax(people @ look.vector), step > 20))
    assert {(0, True), (1, True)} <= seen


def test_zones_and_the_size_limit_keep_faces_from_being_embedded(encoder, heads):
    image = np.hstack([heads[0], np.zeros((80, 100, 3), np.uint8), heads[1]])

    def looked_at(**limits):
        (sight,) = observe(encoder, [CameraFrame(Observer(**limits), 0, image)])
        return sorted(int(centre_x(look) > 120) for look in sight.views)

    assert looked_at() == [0, 1]
    assert looked_at(ignore=[(0, 0, 0.5, 1)]) == [1]
    assert looked_at(min_face_px=70) == []


def test_a_crowd_is_embedded_in_turns(encoder, heads):
    image, observer = np.tile(heads[1], (10, 20, 1)), Observer()
    sights = [observe(encoder, [CameraFrame(observer, step / 10, image)])[0] for step in range(7)]
    assert max(len(sight.views) for sight in sights) == 32
    assert len({view.track for sight in sights for view in sight.views}) == 200


def test_a_small_face_that_lingers_has_the_lower_threshold_only_at_first(encoder, tmp_path):
    film_walk(["Grace Hopper"], clip := tmp_path / "wait.mp4", Scene(30, 30, frames=65))
    looks = looks_in(encoder, encoder.backend.decode(parse_source(str(clip))))
    assert [look.small for look in looks] == [True, False, False, False]


def test_at_one_frame_a_second_a_walker_is_still_one_person(encoder, clip):
    looks = looks_in(encoder, encoder.backend.decode(parse_source(str(clip))), fps=1)
    people = [look.person for look in looks if look.view.offset_s < 2.5]
    assert people == [people[0]] * 3
