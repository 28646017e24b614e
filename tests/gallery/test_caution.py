import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import fakes
from tests.support.fakes import vectors
from watchlist.arrays import unit
from watchlist.gallery.caution import SHORT_LIST, Caution, counts_as
from watchlist.gallery.crowd import Crowd


def after(faces, near_misses):
    caution = Caution()
    for near_miss in near_misses:
        caution.add(faces, near_miss)
    return caution


@given(st.integers(1, SHORT_LIST - 1), st.lists(st.booleans(), max_size=300))
def test_a_camera_is_never_bolder_than_the_profile_nor_more_careful_than_at_first(size, misses):
    faces = set(range(size))
    assert size <= after(faces, misses).list_size(faces) <= counts_as(size) <= SHORT_LIST


def test_twice_the_near_misses_keep_a_list_about_eight_times_as_long():
    caution = after({"Ann"}, [turn % 10 == 0 for turn in range(10_000)])
    assert caution.list_size({"Ann"}) == pytest.approx(8, rel=0.05)


def test_a_new_face_or_photo_starts_the_caution_again_and_a_removal_does_not():
    people, crowd = vectors(3), Crowd()
    for stranger in vectors(400, 9):
        fakes.matcher(people[:2]).add_stranger(crowd, stranger[None], np.zeros(1, bool))

    def lowered(templates):
        deciding = fakes.matcher(templates)
        return deciding.judge(people[0]).score - deciding.judge(people[0], crowd=crowd).score

    new_photo = np.array([people[0], unit(people[1] + people[2])])
    assert max(lowered(people[:2]), lowered(people[:1])) < 0.1
    assert min(lowered(people), lowered(new_photo)) > 1.1


def test_a_long_list_needs_no_caution():
    deciding, probe = fakes.matcher(vectors(SHORT_LIST)), vectors(SHORT_LIST)[0]
    assert deciding.judge(probe, crowd=Crowd()) == deciding.judge(probe)


def test_for_photos_a_short_list_of_look_alikes_counts_as_longer():
    def size(templates, kind="stills"):
        return fakes.matcher(templates, kind=kind).scope().counts_as

    apart = np.eye(5, 128, dtype=np.float32) + fakes.PROFILE.space.mean
    alike = unit(vectors(5) + 0.8 * vectors(1, 200))
    assert size(alike) == counts_as(5)
    assert size(apart) == size(apart.repeat(2, axis=0)) / 2 == size(alike, "passages") == 5
