import io

import numpy as np
import pytest
from PIL import Image, ImageFilter, ImageOps

from tests.support import fakes
from watchlist.enrol.enroller import Enroller
from watchlist.enrol.reembed import reembed
from watchlist.enrol.request import Picture, Request
from watchlist.errors import EntryError, ModelError, PhotoError
from watchlist.store import entries, keys, listed_faces
from watchlist.store.models import vectors


@pytest.fixture(scope="module")
def photos(tmp_path_factory, grace, eileen):
    folder, one, other = tmp_path_factory.mktemp("photos"), Image.open(grace), Image.open(eileen)
    images = {
        "grace": one,
        "mirrored": ImageOps.mirror(one),
        "eileen": other,
        "both": Image.fromarray(np.hstack([np.asarray(other), np.asarray(one)[:512]])),
        "tiny": one.reduce(7),
        "blurred": one.filter(ImageFilter.GaussianBlur(9)),
        "soft": one.filter(ImageFilter.GaussianBlur(5)),
        "wall": Image.new("RGB", (300, 300), "grey"),
    }
    exif = Image.Exif()
    exif[0x013B] = "The Photographer"
    for name, image in images.items():
        image.save(folder / f"{name}.jpg", exif=exif)
    return folder


@pytest.fixture
def ask(photos):
    def request(name, *files, face=None):
        pictures = [Picture(photos / f"{file}.jpg", face) for file in files]
        return Request(name, "A test", 4e9, ["default"], False, pictures)

    return request


@pytest.fixture
def enroller(store, encoder):
    return Enroller(store, encoder, "tester")


@pytest.mark.parametrize(
    ("files", "face", "reason"),
    [
        (["wall"], None, "no face found"),
        (["both"], None, "2 faces; choose one"),
        (["both"], 3, "there is no face 3"),
        (["tiny"], None, "too small"),
        (["blurred"], None, "too blurred"),
        (["grace", "eileen"], None, "different people"),
        (["grace", "mirrored", "eileen"], None, r"eileen\.jpg: a different person"),
        (["grace", "missing"], None, "No such file"),
    ],
)
def test_unsafe_photos_are_refused_and_nothing_changes(enroller, store, ask, files, face, reason):
    before = set(store.redis.keys())
    with pytest.raises(PhotoError, match=reason):
        enroller.add(ask("Grace", *files, face=face))
    assert set(store.redis.keys()) == before


@pytest.mark.parametrize("face", [2, "largest", "centre"])
def test_a_face_is_chosen_from_a_group_and_is_then_already_listed(enroller, ask, face):
    enroller.add(ask("Grace", "both", face=face))
    with pytest.raises(EntryError, match="looks like Grace"):
        enroller.add(ask("Someone", "mirrored"))
    with pytest.raises(EntryError, match="already listed"):
        enroller.add(ask("GRACE", "mirrored"))
    assert enroller.add(ask("Twin", "mirrored"), look_alike=True).name == "Twin"


def test_two_people_may_share_a_name(enroller, store, ask):
    first, second = enroller.add(ask("Sam", "grace")), enroller.add(ask("Sam", "eileen"))
    with pytest.raises(EntryError, match="2 people are named Sam; give an id or ref"):
        entries.find(store, "Sam")
    assert [entries.find(store, entry.id) for entry in (first, second)] == [first, second]


def test_merging_adds_only_what_is_new_and_belongs(enroller, store, ask):
    def merge(*files):
        request = ask("Grace", *files)
        prepared = enroller.prepare(request.pictures, enroller.candidates(request))
        before = repr(prepared)
        outcome = enroller.merge(request, prepared)
        assert repr(prepared) == before
        return outcome.action, len(outcome.problems)

    assert merge("wall") == ("refused", 1)
    assert merge("grace", "wall") == ("added", 1)
    assert merge("grace") == ("unchanged", 0)
    assert merge("grace", "mirrored", "eileen") == ("extended", 1)
    assert len(entries.find(store, "Grace").photos) == 2


def test_removing_a_photo_erases_it_and_restores_the_template(enroller, site, store, ask):
    entry = enroller.add(ask("Grace", "grace"))
    model = store.redis.hget(keys.MODELS, entry.id)
    with pytest.raises(PhotoError, match="not the person listed"):
        enroller.add_photos(entry, ask("", "eileen").pictures)
    second = entries.photos(store, enroller.add_photos(entry, ask("", "mirrored").pictures))[1]
    assert store.redis.hget(keys.MODELS, entry.id) != model
    assert enroller.remove_photo(entry, second.id) == entry
    assert store.redis.hget(keys.MODELS, entry.id) == model
    assert second.jpeg not in site.stored_bytes()
    with pytest.raises(EntryError, match="only photo"):
        enroller.remove_photo(entry, entry.photos[0])


def test_only_a_small_crop_without_metadata_is_kept(enroller, site, store, ask):
    (photo,) = entries.photos(store, enroller.add(ask("Grace", "grace")))
    assert Image.open(io.BytesIO(photo.jpeg)).size == (224, 224)
    assert b"Photographer" not in site.stored_bytes()
    assert b"grace.jpg" not in site.stored_bytes()


def test_a_list_from_another_encoder_is_mended_from_its_crops(enroller, store, encoder, ask):
    entry = enroller.add(ask("Grace", "grace"))
    (before,) = vectors(entries.photos(store, entry))
    store.redis.set(keys.ENCODER, "sface-older")
    with pytest.raises(ModelError):
        Enroller(store, encoder, "tester")
    assert reembed(store, encoder, "tester") == 1
    entries.check_encoder(store, encoder.fingerprint)
    # The stored portrait is blanked around the head. 19 in 20 of LFW's stay this alike.
    assert vectors(entries.photos(store, entry))[0] @ before > 0.93


def test_a_soft_photo_is_stored_with_a_shorter_vector(enroller, store, ask):
    listed = enroller.add(ask("Grace", "soft")), enroller.add(ask("Eileen", "eileen"))
    soft, sharp = (np.linalg.norm(vectors(entries.photos(store, entry))) for entry in listed)
    assert 0.94 < soft < 0.98
    assert sharp == pytest.approx(1)


def test_a_look_alike_is_found_anywhere_in_a_long_list(store, encoder, ask, monkeypatch):
    monkeypatch.setattr(listed_faces, "_PAGE", 50)
    Enroller(store, encoder, "tester").add(ask("Grace", "grace"))
    fakes.enlist(store, fakes.vectors(1000))
    with pytest.raises(EntryError, match="looks like Grace"):
        Enroller(store, encoder, "tester").add(ask("Someone", "mirrored"))
    assert Enroller(store, encoder, "tester").add(ask("Eileen", "eileen"))
