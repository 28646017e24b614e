import io

import numpy as np
import pytest
from PIL import Image

from watchlist.enrol import clip as clips
from watchlist.enrol.enroller import Enroller
from watchlist.enrol.photo import faces_in, prepare
from watchlist.enrol.preview import numbered
from watchlist.enrol.refusals import SeveralFacesError
from watchlist.enrol.request import Picture
from watchlist.errors import EntryError, PhotoError
from watchlist.store.models import vectors


@pytest.fixture
def views(store, encoder):
    return Enroller(store, encoder, "tester").views


def test_a_time_gives_later_and_larger_views_of_that_person_only(views, encoder, clip, grace):
    found = views(Picture(clip), "0:04")
    assert len(found) == 3
    assert all(float(str(view.path).split()[-2]) > 4 for view in found)
    known, *others = vectors([prepare(encoder, view) for view in (Picture(grace), *found)])
    assert min(others @ known) > 0.7


@pytest.mark.parametrize(
    ("at", "message"), [("3", "no face found"), ("1:00:00", "ends before"), ("soon", "cannot read")]
)
def test_a_time_that_shows_nobody_is_refused(views, clip, at, message):
    with pytest.raises((PhotoError, EntryError), match=message):
        views(Picture(clip), at)


@pytest.mark.parts
def test_in_a_crowd_the_previews_number_picks_one_person(views, encoder, data):
    video = data / "chokepoint.mp4"
    with pytest.raises(SeveralFacesError):
        views(Picture(video), "12")
    still = clips.still(encoder, Picture(video), 12)
    assert numbered(encoder, still).faces == len(faces_in(encoder, still)[1]) > 3
    for number in (2, 3, 5):
        meant = vectors([prepare(encoder, Picture(video, number, still.content))])[0]
        found = vectors([prepare(encoder, view) for view in views(Picture(video, number), "12")])
        assert min(found @ meant) > 0.4


def test_a_sideways_group_is_previewed_upright_and_numbered_from_the_left(encoder, grace, eileen):
    both = np.hstack([np.asarray(Image.open(eileen)), np.asarray(Image.open(grace))[:512]])
    Image.fromarray(np.rot90(both)).save(sideways := io.BytesIO(), "JPEG")
    preview = numbered(encoder, Picture(grace, content=sideways.getvalue()))
    assert (preview.faces, Image.open(io.BytesIO(preview.jpeg)).size) == (2, (1200, 600))
    pictures = Picture(grace), Picture(grace, 2, sideways.getvalue())
    known, second = vectors([prepare(encoder, picture) for picture in pictures])
    assert known @ second > 0.85


@pytest.mark.parts
def test_someone_added_from_a_clip_is_found_in_a_photo(site, clip, eileen, tmp_path):
    assert "--at" in site.refuses("add", "Eileen", clip, "--reason", "x")
    assert (
        "1 numbered face" in site("photos", "preview", clip, tmp_path / "p.jpg", "--at", 2).stdout
    )
    site.add("Eileen", clip, "--at", "2")
    assert site.json("identify", eileen)[0]["person"] == "Eileen"
