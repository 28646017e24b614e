"""A person's photos, read and embedded, on their way to the list."""

from collections.abc import Collection, Container, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from watchlist.enrol.photo import content_of, photo_id, prepare
from watchlist.enrol.request import MAX_PHOTOS, Picture
from watchlist.errors import PhotoError
from watchlist.store.records import StoredPhoto
from watchlist.vision.encoder import Encoder


@dataclass(frozen=True)
class Prepared:
    """The photos that can be stored, the ids of those that are already, and why others are not."""

    photos: dict[StoredPhoto, Path] = field(default_factory=dict)
    known: list[str] = field(default_factory=list)
    problems: list[PhotoError] = field(default_factory=list)

    @classmethod
    def read(cls, encoder: Encoder, pictures: Sequence[Picture], stored: Container[str]) -> Self:
        """Embed the pictures whose ids are not `stored`. May run on many threads."""
        if not 0 < len(pictures) <= MAX_PHOTOS:
            return cls(problems=[PhotoError(f"{len(pictures)} photos; give 1 to {MAX_PHOTOS}")])
        photos, known, problems, seen = {}, [], [], set()
        for picture in pictures:
            try:
                loaded = replace(picture, content=content_of(picture))
                if (id_ := photo_id(loaded)) in stored:
                    known.append(id_)
                elif id_ not in seen:
                    seen.add(id_)
                    photos[prepare(encoder, loaded)] = picture.path
            except PhotoError as error:
                # Its traceback would keep the whole decoded photo in memory.
                problems.append(type(error)(str(error)))
        return cls(photos, known, problems)

    def refusing(self, photos: Collection[StoredPhoto], reason: str) -> Self:
        """Without these photos, and with a problem that names them."""
        if not photos:
            return self
        problem = PhotoError(f"{', '.join(str(self.photos[p]) for p in photos)}: {reason}")
        kept = {photo: path for photo, path in self.photos.items() if photo not in photos}
        return replace(self, photos=kept, problems=[*self.problems, problem])

    def require_all(self) -> list[StoredPhoto]:
        """The new photos. Raises if any was refused."""
        if self.problems:
            raise type(self.problems[0])("; ".join(map(str, self.problems)))
        return list(self.photos)
