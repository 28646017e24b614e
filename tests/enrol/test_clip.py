import io
from contextlib import closing, suppress

import cv2
import numpy as np
import pytest
from PIL import Image

from tests.support import chokepoint
from watchlist.compute.cpu.video import VideoWriter
from watchlist.enrol import clip as clips
from watchlist.enrol.enroller import Enroller
from watchlist.enrol.photo import faces_in, prepare
from watchlist.enrol.preview import numbered
from watchlist.enrol.refusals import SeveralFacesError
from watchlist.enrol.request import Picture
from watchlist.errors import EntryError, PhotoError
from watchlist.store.models import vectors
from watchlist.vision.photos import decode_photo
from watchlist.vision.portrait import portrait


@pytest.fixture
def views(store, encoder):
    return Enroller(store, encoder, "tester").views


def test_a_time_gives_later_and_larger_views_of_that_person_only(views, encoder, clip, grace):
    found = views(Picture(clip), "0:04")
    assert len(found) == 3
    assert all(float(str(view.path).split()[-2]) > 4 for view in found)
    known, *others = vectors([prepare(encoder, view) for view in (Picture(grace), *found)])
    assert min(others @ known) > 0.7


@pytest.mark.parametrize(("at", "message"), [("1:00:00", "ends before"), ("soon", "cannot read")])
def test_a_time_that_shows_nobody_is_refused(views, clip, at, message):
    with pytest.raises((PhotoError, EntryError), match=message):
        views(Picture(clip), at)


def test_a_time_in_a_pause_of_the_recording_means_the_frame_before_it(views, encoder, clip, eileen):
    known, *others = vectors(
        [prepare(encoder, p) for p in (Picture(eileen), *views(Picture(clip), "3"))]
    )
    assert min(others @ known) > 0.7


def test_someone_who_takes_over_the_track_is_left_out(views, encoder, grace, eileen, tmp_path):
    with closing(VideoWriter(tmp_path / "cut.mp4")) as video:
        for part, photo in enumerate([eileen, grace]):
            image, faces = faces_in(encoder, Picture(photo))
            pixels = portrait(encoder.detector, image, faces.points_xy[0])
            for tenth in range(4):
                video.write(pixels, 0.4 * part + tenth / 10)
    found = views(Picture(tmp_path / "cut.mp4"), "0.1")
    assert all(float(str(view.path).split()[-2]) < 0.4 for view in found)


def where(view, encoder, video):
    """The view's time, and a small box around its middle in the frame."""
    at_s = float(str(view.path).split()[-2])
    frame = decode_photo(clips.still(encoder, Picture(video), at_s).content, "").pixels
    patch = decode_photo(view.content, "").pixels
    middle, reach = len(patch) // 2, len(patch) // 8
    face = patch[middle - reach : middle + reach, middle - reach : middle + reach]
    left, top = cv2.minMaxLoc(cv2.matchTemplate(frame, face, cv2.TM_SQDIFF))[2]
    return at_s, [left, top, left + 2 * reach, top + 2 * reach]


@pytest.mark.parts
def test_in_a_crowd_a_previews_number_gives_one_published_identity(views, encoder, data):
    video, at_s = data / "chokepoint.mp4", 15
    labels, still = chokepoint.labels(video), clips.still(encoder, Picture(video), at_s)
    with pytest.raises(SeveralFacesError):
        views(Picture(video), str(at_s))
    boxes = faces_in(encoder, still)[1].xyxy
    assert numbered(encoder, still).faces == len(boxes)
    followed = 0
    for number, box in enumerate(boxes, 1):
        if meant := labels.who(at_s, box):
            with suppress(PhotoError):
                found = views(Picture(video, number), str(at_s))
                assert {labels.who(*where(view, encoder, video)) for view in found} == {meant}
                followed += 1
    assert followed >= 4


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
