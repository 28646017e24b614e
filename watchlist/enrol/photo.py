"""Turns one photo file into what is stored, or refuses it with the reason."""

import hashlib
from collections.abc import Container

from watchlist.arrays import Pixels
from watchlist.enrol.request import Picture
from watchlist.errors import PhotoError
from watchlist.store.records import StoredPhoto
from watchlist.vision.encoder import Encoder
from watchlist.vision.faces import Faces
from watchlist.vision.photos import decode_photo, jpeg, read_file
from watchlist.vision.portrait import PORTRAIT_POINTS, portrait
from watchlist.vision.quality import CLEAR_SCORE, ENROL_MIN_PX, ENROL_MIN_SHARPNESS, sharpness


def content_of(picture: Picture) -> bytes:
    """The photo's bytes, from its file unless they were given."""
    return read_file(picture.path) if picture.content is None else picture.content


def prepare(encoder: Encoder, picture: Picture, known: Container[str] = ()) -> StoredPhoto | str:
    """The photo as it is stored, or just its id if that is among the `known` ones."""
    content = content_of(picture)
    choice = str(picture.face) if isinstance(picture.face, int) else ""
    photo_id = hashlib.sha256(content + choice.encode()).hexdigest()[:12]
    if photo_id in known:
        return photo_id
    image = decode_photo(content, picture.path).pixels
    face = _chosen(encoder.detector.in_photo(image), picture, image)
    if face.width[0] < ENROL_MIN_PX:
        raise PhotoError(
            f"{picture.path}: the face is too small to enrol safely: {int(face.width[0])} px "
            f"wide, where {ENROL_MIN_PX} is the least"
        )
    crops = encoder.crops([image], face.points_xy)
    if sharpness(encoder.backend.pixels(crops[0])) < ENROL_MIN_SHARPNESS:
        raise PhotoError(f"{picture.path}: the face is too blurred to enrol safely")
    vector = encoder.templates(crops, encoder.embed(crops))[0]
    picture_jpeg = jpeg(portrait(encoder.detector, image, face.points_xy[0]))
    return StoredPhoto(photo_id, picture_jpeg, vector.astype("<f4").tobytes())


def embed_again(encoder: Encoder, photo: StoredPhoto) -> StoredPhoto:
    """A stored photo with its vector made by this encoder."""
    image = decode_photo(photo.jpeg, f"stored photo {photo.id}").pixels
    crops = encoder.crops([image], PORTRAIT_POINTS[None])
    vector = encoder.templates(crops, encoder.embed(crops))[0]
    return StoredPhoto(photo.id, photo.jpeg, vector.astype("<f4").tobytes())


def _chosen(faces: Faces, picture: Picture, image: Pixels) -> Faces:
    if not len(faces):
        raise PhotoError(f"{picture.path}: no face found")
    if picture.face == "centre":
        return faces[[faces.most_central(image.shape)]]
    if picture.face == "largest":
        return faces[[int(faces.width.argmax())]]
    if picture.face is None and len(clear := faces[faces.score >= CLEAR_SCORE]) == 1:
        return clear
    if picture.face is None and len(faces) > 1:
        raise PhotoError(
            f"{picture.path}: {len(faces)} faces; choose one with --face centre, --face largest, "
            f"or --face 1 to {len(faces)}, counted from the left"
        )
    if (picture.face or 1) > len(faces):
        raise PhotoError(f"{picture.path}: there is no face {picture.face}, only {len(faces)}")
    return faces[[(picture.face or 1) - 1]]
