"""A folder of people, and its photos as the daemon's own encoder sees them."""

import hashlib
import zlib
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from watchlist.arrays import Bools, Floats, Ints, Pixels, blend, unit
from watchlist.errors import DataError
from watchlist.files import replacing
from watchlist.progress import each
from watchlist.vision.encoder import Encoder
from watchlist.vision.folders import contents, people_in
from watchlist.vision.photos import read_photo

Arrays = TypeVar("Arrays", bound=Any)

ENROLLED_PHOTOS = 3
# The start of the SHA-256 of LFW's sorted file names.
_LFW_NAMES = "84845a29970a42f1"


@dataclass(frozen=True)
class Dataset:
    """Parallel over photos, which are grouped by person. `person` indexes `names`."""

    names: list[str]
    paths: list[Path]
    person: Ints
    number: Ints
    """A photo's place among its person's, from 0."""

    @classmethod
    def read(cls, root: Path) -> Self:
        """Read `root/Name/photo`, or a flat folder in which each photo is of someone else.

        Either may lie inside a lone folder, as archives unpack.
        """
        if not root.is_dir():
            raise DataError(f"{root}: no such folder")
        inside = contents(root)
        if len(inside) == 1 and inside[0].is_dir():
            return cls.read(inside[0])
        if any(path.is_dir() for path in inside):
            people, _ = people_in(root)
        else:
            people = {path.name: [path] for path in inside}
        people = {name: photos for name, photos in people.items() if photos}
        if not people:
            raise DataError(f"{root} has no photos")
        counts = [len(photos) for photos in people.values()]
        return cls(
            list(people),
            [path for photos in people.values() for path in photos],
            np.repeat(np.arange(len(people)), counts),
            np.concatenate([np.arange(count) for count in counts]),
        )

    @cached_property
    def counts(self) -> Ints:
        """How many photos each person has."""
        return np.bincount(self.person)

    @cached_property
    def probe_photos(self) -> Bools:
        """Marks one photo of each person: the first that is not enrolled, or else the last."""
        return np.asarray(self.number == np.minimum(self.counts[self.person] - 1, ENROLLED_PHOTOS))

    @cached_property
    def is_lfw(self) -> bool:
        """Whether this is the whole of LFW, which is public: it has exactly LFW's file names."""
        names = "\n".join(sorted(path.name for path in self.paths)).encode(errors="replace")
        return hashlib.sha256(names).hexdigest().startswith(_LFW_NAMES)

    @cached_property
    def stamp(self) -> str:
        """Changes when any photo does."""
        digest = hashlib.sha256()
        for path in self.paths:
            digest.update(f"{path.parent.name}/{path.name}".encode(errors="replace"))
            digest.update(path.read_bytes())
        return digest.hexdigest()


def held_out(data: Dataset) -> Bools:
    """The people whom a profile never sees, so that they can check it: a third, by their names."""
    return np.array([zlib.crc32(name.encode(errors="replace")) % 3 == 0 for name in data.names])


@dataclass(frozen=True)
class Stills:
    """The central face of each photo. Rows are zero where there is none."""

    vectors: Floats
    templates: Floats
    """What the photo adds to a template; zero too for photos that were not to be enrolled."""
    xyxy: Floats

    @property
    def found(self) -> Bools:
        """Whether each photo had a face."""
        return np.asarray(self.vectors.any(axis=1))

    def enrolled(self, data: Dataset, photos: int = ENROLLED_PHOTOS) -> Floats:
        """Each person's template from their first photos; zero if none had a face."""
        own = np.split(self.templates, np.cumsum(data.counts)[:-1])
        return np.array([blend(templates[:photos]) for templates in own])


def encode_central(
    encoder: Encoder, image: Pixels, enrol: bool
) -> tuple[Floats, Floats, Floats] | None:
    """One row of `Stills`, or None if the photo has no face."""
    faces = encoder.detector.in_photo(image)
    if not len(faces):
        return None
    face = faces[[faces.most_central(image.shape)]]
    crops = encoder.crops([image], face.points_xy)
    vector = encoder.embed(crops)
    template = encoder.templates(crops, vector) if enrol else np.zeros_like(vector)
    return unit(vector[0]), template[0], face.xyxy[0]


def embed_photos(data: Dataset, encoder: Encoder, enrol: Bools, cache: Path | None) -> Stills:
    """Embed every photo, and make templates of those marked in `enrol`."""

    def one(index: int) -> tuple[Floats, Floats, Floats] | None:
        return encode_central(encoder, read_photo(data.paths[index]).pixels, enrol[index])

    def compute() -> Stills:
        rows = list(each(one, range(len(data.paths)), "Embedding photos"))
        if (first := next(filter(None, rows), None)) is None:
            raise DataError("no photo in the data set shows a face")
        blank = tuple(np.zeros_like(part) for part in first)
        return Stills(
            *(np.array(c, np.float32) for c in zip(*(r or blank for r in rows), strict=True))
        )

    key = (encoder.fingerprint, encoder.detector.min_score, data.stamp, enrol.tobytes())
    return cached(cache, key, Stills, compute)


def cached(
    folder: Path | None, key: object, kind: Callable[..., Arrays], compute: Callable[[], Arrays]
) -> Arrays:
    """A dataclass of arrays, computed once for each key. With no folder, nothing is kept."""
    if folder is None:
        return compute()
    digest = hashlib.sha256(repr(key).encode()).hexdigest()[:20]
    path = folder / f"{kind.__name__.lower()}-{digest}.npz"
    if not path.exists():
        arrays = compute()
        with replacing(path) as draft:
            np.savez(draft, **asdict(arrays))
    with np.load(path) as stored:
        return kind(**stored)
