"""Tells whether photos show one person, and whether that person is listed already."""

from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np

from watchlist.arrays import Floats, unit
from watchlist.enrol.prepared import Prepared
from watchlist.enrol.refusals import LookAlikeError
from watchlist.gallery.profile import Profile
from watchlist.store import entries
from watchlist.store.listed_faces import listed_faces
from watchlist.store.models import vectors
from watchlist.store.records import Entry, StoredPhoto
from watchlist.store.store import Store


class Likeness:
    """Compares by cosine in the profile's space. It reads the whole list once, if at all."""

    def __init__(self, store: Store, profile: Profile) -> None:
        self._store, self._space, self._traits = store, profile.space, profile.traits
        self._admitted: list[str] = []
        self._admitted_faces = np.empty((0, 0), np.float32)

    def one_person(self, name: str, prepared: Prepared) -> Prepared:
        """Refuse the photos that differ from the majority, or all if there is no majority."""
        photos = list(prepared.photos)
        if len(photos) < 2:
            return prepared
        faces = self._space.project(vectors(photos))
        cosines = faces @ faces.T
        core = cosines[np.median(cosines, axis=1).argmax()] >= self._traits.one_person
        agrees = core | (faces @ unit(faces[core].sum(axis=0)) >= self._traits.one_person)
        if agrees.sum() * 2 <= len(photos):
            return prepared.refusing(photos, f"these show different people, and not only {name}")
        others = [photos[index] for index in np.flatnonzero(~agrees)]
        return prepared.refusing(others, f"a different person from {name}'s other photos")

    def only_of(self, entry: Entry, prepared: Prepared) -> Prepared:
        """Refuse the photos that do not show this listed person."""
        if not prepared.photos:
            return prepared
        least = self._traits.one_person
        others = [photo for photo in prepared.photos if self._cosine(entry, [photo]) < least]
        return prepared.refusing(others, f"not the person listed as {entry.name}")

    def among(self, namesakes: Sequence[Entry], photos: list[StoredPhoto]) -> Entry | None:
        """The one of these entries whom the photos show, if any."""
        if not (namesakes and photos):
            return None
        cosines = [self._cosine(entry, photos) for entry in namesakes]
        best = int(np.argmax(cosines))
        return namesakes[best] if cosines[best] >= self._traits.same_namesake else None

    def admit(self, name: str, photos: list[StoredPhoto], leaving: Collection[str] = ()) -> None:
        """Refuse someone who resembles a listed or admitted person. `leaving` ids do not count."""
        template = self._template(photos)
        if other := self._listed_as(template, leaving) or self._admitted_as(template):
            raise LookAlikeError(f"{name} looks like {other}, who is already listed")
        count = len(self._admitted)
        if count == len(self._admitted_faces):
            self._admitted_faces = np.resize(self._admitted_faces, (2 * count + 1, len(template)))
        self._admitted_faces[count] = template
        self._admitted.append(name)

    @cached_property
    def _listed(self) -> list[tuple[list[bytes], Floats]]:
        return list(listed_faces(self._store, self._space))

    def _listed_as(self, template: Floats, leaving: Collection[str]) -> str | None:
        alike = [
            ids[row].decode() for ids, faces in self._listed for row in self._alike(faces, template)
        ]
        found = entries.by_ids(self._store, [id_ for id_ in alike if id_ not in leaving])
        return next((entry.name for entry in found.values()), None)

    def _admitted_as(self, template: Floats) -> str | None:
        faces = self._admitted_faces[: len(self._admitted)]
        return next((self._admitted[row] for row in self._alike(faces, template)), None)

    def _alike(self, faces: Floats, template: Floats) -> list[int]:
        """The rows that are this person again, the likest first."""
        cosines = faces @ template if len(faces) else np.empty(0)
        rows: list[int] = np.flatnonzero(cosines >= self._traits.listed).tolist()
        return sorted(rows, key=lambda row: -cosines[row])

    def _cosine(self, entry: Entry, photos: list[StoredPhoto]) -> float:
        stored = entries.photos(self._store, entry)
        return float(self._template(stored) @ self._template(photos)) if stored else 0.0

    def _template(self, photos: list[StoredPhoto]) -> Floats:
        return self._space.project(vectors(photos).sum(axis=0))
