"""Turns one photo into what is stored, or refuses it with the reason."""

import hashlib

from watchlist.arrays import Pixels
from watchlist.compute.backend import Batch
from watchlist.enrol.refusals import SeveralFacesError
from watchlist.enrol.request import Picture
from watchlist.errors import PhotoError
from watchlist.store.records import StoredPhoto
from watchlist.vision.encoder import Encoder
from watchlist.vision.faces import Faces
from watchlist.vision.photos import decode_photo, jpeg, read_file
from watchlist.vision.portrait import PORTRAIT_POINTS, portrait
from watchlist.vision.quality import CLEAR_SCORE, ENROL_MIN_PX, ENROL_MIN_SHARPNESS, sharpness
from watchlist.vision.upright import upright


def content_of(picture: Picture) -> bytes:
    """The photo's bytes, from its file unless they were given."""
    return read_file(picture.path) if picture.content is None else picture.content


def photo_id(picture: Picture) -> str:
    """A hash of the photo's bytes, and of the face's number if one was chosen."""
    digest = hashlib.sha256(content_of(picture))
    if isinstance(picture.face, int):
        digest.update(str(picture.face).encode())
    return digest.hexdigest()[:12]


def faces_in(encoder: Encoder, picture: Picture) -> tuple[Pixels, Faces]:
    """The photo turned upright, and its faces from left to right. There is at least one."""
    image = decode_photo(content_of(picture), picture.path).pixels
    image, faces, _ = upright(encoder.detector, image)
    if not len(faces):
        raise PhotoError(f"{picture.path}: no face found")
    return image, faces


def prepare(encoder: Encoder, picture: Picture) -> StoredPhoto:
    """The photo as it is stored."""
    picture = Picture(picture.path, picture.face, content_of(picture))
    image, faces = faces_in(encoder, picture)
    face = faces[[chosen(faces, picture, image.shape)]]
    if face.width[0] < ENROL_MIN_PX:
        raise PhotoError(
            f"{picture.path}: the face is too small to enrol safely: {int(face.width[0])} px "
            f"wide, where {ENROL_MIN_PX} is the least"
        )
    crops = encoder.crops([image], face.points_xy)
    if sharpness(encoder.backend.pixels(crops[0])) < ENROL_MIN_SHARPNESS:
        raise PhotoError(f"{picture.path}: the face is too blurred to enrol safely")
    kept = jpeg(portrait(encoder.detector, image, face.points_xy[0]))
    return StoredPhoto(photo_id(picture), kept, _vector(encoder, crops))


def embed_again(encoder: Encoder, photo: StoredPhoto) -> StoredPhoto:
    """A stored photo with its vector made by this encoder."""
    image = decode_photo(photo.jpeg, f"stored photo {photo.id}").pixels
    crops = encoder.crops([image], PORTRAIT_POINTS[None])
    return StoredPhoto(photo.id, photo.jpeg, _vector(encoder, crops))


def _vector(encoder: Encoder, crops: Batch) -> bytes:
    return bytes(encoder.templates(crops, encoder.embed(crops))[0].astype("<f4").tobytes())


def chosen(faces: Faces, picture: Picture, shape: tuple[int, ...]) -> int:
    """The index of the face that is meant, among one or more in a picture of this shape."""
    if picture.face == "centre":
        return faces.most_central(shape)
    if picture.face == "largest":
        return int(faces.width.argmax())
    if picture.face is not None:
        if picture.face > len(faces):
            raise PhotoError(f"{picture.path}: there is no face {picture.face}, only {len(faces)}")
        return picture.face - 1
    if len(faces) == 1 or (faces.score >= CLEAR_SCORE).sum() == 1:
        return int(faces.score.argmax())
    raise SeveralFacesError(
        f"{picture.path}: {len(faces)} faces; choose one: centre, largest, "
        f"or 1 to {len(faces)} counted from the left"
    )
