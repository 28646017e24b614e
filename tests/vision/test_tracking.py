import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchlist.arrays import unit
from watchlist.compute.source import parse_source
from watchlist.vision.evidence import Evidence
from watchlist.vision.faces import Faces
from watchlist.vision.observe import Shot, Viewpoint, observe
from watchlist.vision.photos import read_photo
from watchlist.vision.track import Tracker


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


def test_someone_who_stands_still_is_embedded_about_once_a_second():
    evidence, views = Evidence(), 0
    for time in np.arange(0, 60, 1 / 30):
        if evidence.wants(time, 0.5, shaky=False):
            evidence.take(time, 0.5)
            views += 1
    assert 55 < views < 70


def test_evidence_resumes_after_someone_else_held_the_track():
    mine, other, evidence = *np.eye(128, dtype=np.float32)[:2], Evidence()
    results = [evidence.add(view, 1) for view in (mine, mine, other, mine)]
    assert [changed for _, changed in results] == [True, False, True, True]
    assert [float(vector @ mine) for vector, _ in results] == [1, 1, 0, 1]


def test_how_frames_are_batched_changes_nothing(encoder, clip):
    frames = list(encoder.backend.decode(parse_source(str(clip))))

    def looks(size):
        viewpoint = Viewpoint()
        shots = [Shot(viewpoint, frame.offset_s, frame.image()) for frame in frames]
        batches = (observe(encoder, shots[i : i + size]) for i in range(0, len(shots), size))
        return np.array([look.vector for batch in batches for s in batch for look in s.looks])

    assert looks(1) == pytest.approx(looks(7), abs=1e-5)


@pytest.fixture(scope="module")
def heads(grace, eileen):
    crops = read_photo(grace).pixels[70:370, 130:400], read_photo(eileen).pixels[45:195, 155:290]
    return [cv2.resize(crop, (72, 80), interpolation=cv2.INTER_AREA) for crop in crops]


@pytest.mark.parametrize("turn_back", [False, True])
def test_the_evidence_of_two_people_who_cross_does_not_mix(encoder, heads, turn_back):
    people = [
        unit(encoder.embed(encoder.crops([head], encoder.detector.in_photo(head).points_xy)))[0]
        for head in heads
    ]
    viewpoint, late = Viewpoint(), set()
    for step in range(41):
        travelled = 10 * (20 - abs(20 - step) if turn_back else step)
        places, image = (travelled, 400 - travelled), np.full((96, 480, 3), 110, np.uint8)
        for head, x in zip(heads, places, strict=True):
            image[8:88, x : x + 72] = head
        (sight,) = observe(encoder, [Shot(viewpoint, step / 10, image)])
        for look in sight.looks if abs(places[0] - places[1]) > 80 else []:
            who = np.abs(np.array(places) + 36 - sight.faces.centre_xy[look.face, 0]).argmin()
            assert look.vector @ people[who] > 0.8
            assert look.vector @ people[1 - who] < 0.3
            late |= {who} if step > 20 else set()
    assert late == {0, 1}


def test_zones_and_the_size_limit_keep_faces_from_being_embedded(encoder, heads):
    image = np.hstack([heads[0], np.zeros((80, 100, 3), np.uint8), heads[1]])

    def looked_at(**limits):
        (sight,) = observe(encoder, [Shot(Viewpoint(**limits), 0, image)])
        return sorted(int(sight.faces.centre_xy[look.face, 0] > 120) for look in sight.looks)

    assert looked_at() == [0, 1]
    assert looked_at(ignore=[(0, 0, 0.5, 1)]) == [1]
    assert looked_at(min_face_px=70) == []


def test_a_crowd_is_embedded_in_turns(encoder, heads):
    image, viewpoint = np.tile(cv2.resize(heads[1], (45, 50)), (10, 20, 1)), Viewpoint()
    sights = [observe(encoder, [Shot(viewpoint, step / 10, image)])[0] for step in range(7)]
    assert len(sights[0].faces) == 200
    assert max(len(sight.looks) for sight in sights) == 32
    assert len({sight.tracks[look.face] for sight in sights for look in sight.looks}) == 200
