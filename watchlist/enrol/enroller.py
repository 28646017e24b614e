"""Adds people and photos to the list, after checking that they belong there."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from watchlist.arrays import Floats, unit
from watchlist.enrol.photo import prepare
from watchlist.enrol.request import MAX_PHOTOS, Picture, Request
from watchlist.errors import EntryError, PhotoError
from watchlist.recognition.views import RULE
from watchlist.store import entries, erasure
from watchlist.store.mirror import Mirror
from watchlist.store.models import model_of, vectors
from watchlist.store.records import Entry, StoredPhoto, new_id
from watchlist.store.store import Store, Writes
from watchlist.vision.encoder import Encoder


@dataclass
class Prepared:
    """A request's photos: those that can be stored, those that are already, and those refused."""

    photos: dict[StoredPhoto, Picture] = field(default_factory=dict)
    known: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def require_all(self) -> None:
        """Raise if any photo was refused."""
        if self.problems:
            raise PhotoError("; ".join(self.problems))


Action = Literal["added", "extended", "unchanged", "refused"]


class Enroller:
    """`prepare` may run on many threads. The other methods belong to one."""

    def __init__(self, store: Store, encoder: Encoder, author: str, dry_run: bool = False) -> None:
        self._store, self._encoder, self._author, self._dry_run = store, encoder, author, dry_run
        self._mirror = Mirror(store, encoder.fingerprint, RULE)
        self._space, self._traits = self._mirror.profile.space, self._mirror.profile.traits
        self._newcomers: list[Entry] = []
        self._templates = np.zeros((1, len(self._space.mean)), np.float32)

    def prepare(self, name: str, pictures: Sequence[Picture]) -> Prepared:
        """Read and embed the photos that nobody of this name has yet."""
        if not 0 < len(pictures) <= MAX_PHOTOS:
            return Prepared(problems=[f"{name}: {len(pictures)} photos; give 1 to {MAX_PHOTOS}"])
        stored = {photo for entry in entries.named(self._store, name) for photo in entry.photos}
        prepared = Prepared()
        for picture in pictures:
            try:
                photo = prepare(self._encoder, picture, stored)
            except PhotoError as error:
                prepared.problems.append(str(error))
                continue
            if isinstance(photo, str):
                prepared.known.append(photo)
            elif all(photo.id != other.id for other in prepared.photos):
                prepared.photos[photo] = picture
        return prepared

    def add(self, request: Request, look_alike: bool = False) -> Entry:
        """List someone new, from all of their photos or not at all."""
        prepared = self.prepare(request.name, request.pictures)
        same = self._same_person(request.name, prepared, look_alike)
        prepared.require_all()
        if same or not (entry := self._add(request, list(prepared.photos), look_alike)):
            raise EntryError(
                f"{request.name} is already listed; `photos add` gives them more photos"
            )
        return entry

    def merge(self, request: Request, prepared: Prepared, look_alike: bool = False) -> Action:
        """List someone from their usable photos or, if they are listed, add those that are new.

        Photos that are refused join `prepared.problems`.
        """
        if same := self._same_person(request.name, prepared, look_alike):
            self._keep_those_of(same, prepared)
            self._extend(same, prepared)
            return "extended" if prepared.photos else "unchanged"
        if not prepared.photos:
            return "refused"
        return "added" if self._add(request, list(prepared.photos), look_alike) else "unchanged"

    def add_photos(self, entry: Entry, pictures: Sequence[Picture]) -> Entry:
        """Give someone listed all of these photos, or none."""
        prepared = self.prepare(entry.name, pictures)
        self._keep_those_of(entry, prepared)
        prepared.require_all()
        return self._extend(entry, prepared)

    def remove_photo(self, entry: Entry, photo_id: str) -> Entry:
        """Erase one photo, and make the template from the rest."""

        def without(photos: list[StoredPhoto]) -> list[StoredPhoto]:
            kept = [photo for photo in photos if photo.id != photo_id]
            if len(kept) == len(photos):
                raise EntryError(f"{entry.name} has no photo {photo_id}; `show` lists their ids")
            if not kept:
                raise EntryError(f"that is the only photo of {entry.name}; add another first")
            return kept

        entry = self._rewrite(entry, "remove-photo", without)
        erasure.scrub(self._store)
        return entry

    def _add(self, request: Request, photos: list[StoredPhoto], look_alike: bool) -> Entry | None:
        """None if another writer has just listed the same photos under this name."""
        template = self._template(photos)
        if not look_alike and (listed := self._listed_as(template)):
            raise EntryError(
                f"{request.name} looks like {listed}, who is already listed; "
                "if they are different people, use --look-alike"
            )
        details = (request.name, request.reason, self._author, time.time(), request.expires)
        entry = Entry(
            new_id(), *details, request.lists, request.ignore, [p.id for p in photos], request.ref
        )
        model = model_of(photos, self._space)

        def change(pipe: Writes) -> dict[str, Any] | None:
            entries.check_encoder(self._store, self._encoder.fingerprint)
            if _holder(entries.named(self._store, entry.name), entry.photos):
                return None
            entries.check_ref(self._store, entry)
            entries.put(pipe, entry, None)
            entries.put_face(pipe, entry.id, photos, model, self._encoder.fingerprint)
            return {"entry": entry.id, "expires": entry.expires, "ignore": entry.ignore}

        if not (self._dry_run or self._store.commit(self._author, "add", change)):
            return None
        if len(self._newcomers) == len(self._templates):
            self._templates = np.vstack([self._templates] * 2)
        self._templates[len(self._newcomers)] = template
        self._newcomers.append(entry)
        return entry

    def _extend(self, entry: Entry, prepared: Prepared) -> Entry:
        new = list(prepared.photos)
        return self._rewrite(entry, "add-photos", lambda old: old + new) if new else entry

    def _rewrite(
        self, entry: Entry, action: str, edit: Callable[[list[StoredPhoto]], list[StoredPhoto]]
    ) -> Entry:
        def change(pipe: Writes) -> dict[str, Any]:
            entries.check_encoder(self._store, self._encoder.fingerprint)
            old = entries.find(self._store, entry.id)
            photos = list({p.id: p for p in edit(entries.photos(self._store, old))}.values())
            entries.put(pipe, replace(old, photos=[photo.id for photo in photos]), old)
            model = model_of(photos, self._space)
            entries.put_face(pipe, old.id, photos, model, self._encoder.fingerprint)
            if len(photos) < len(old.photos):
                erasure.mark(pipe)
            return {"entry": old.id, "photos": len(photos)}

        if not self._dry_run:
            self._store.commit(self._author, action, change)
        return entries.find(self._store, entry.id)

    def _template(self, photos: list[StoredPhoto]) -> Floats:
        return self._space.project(vectors(photos).sum(axis=0))

    def _keep_one_person(self, name: str, prepared: Prepared) -> None:
        """Refuse the photos that differ from the majority, or all if there is no majority."""
        photos = list(prepared.photos)
        if len(photos) < 2:
            return
        faces = self._space.project(vectors(photos))
        likeness = faces @ faces.T
        core = likeness[np.median(likeness, axis=1).argmax()] >= self._traits.one_person
        agrees = core | (faces @ unit(faces[core].sum(axis=0)) >= self._traits.one_person)
        if agrees.sum() * 2 <= len(photos):
            paths = ", ".join(str(picture.path) for picture in prepared.photos.values())
            prepared.problems.append(f"{name}: these show different people: {paths}")
            prepared.photos.clear()
            return
        for index in np.flatnonzero(~agrees):
            path = prepared.photos.pop(photos[index]).path
            prepared.problems.append(f"{path}: a different person from {name}'s other photos")

    def _keep_those_of(self, entry: Entry, prepared: Prepared) -> None:
        """Refuse the photos that do not show this listed person."""
        for photo in list(prepared.photos):
            if self._likeness(entry, [photo]) < self._traits.one_person:
                path = prepared.photos.pop(photo).path
                prepared.problems.append(f"{path}: not the person listed as {entry.name}")

    def _same_person(self, name: str, prepared: Prepared, look_alike: bool) -> Entry | None:
        """The entry of this name that is this person, if there is one."""
        namesakes = entries.named(self._store, name)
        if holder := _holder(namesakes, prepared.known):
            return holder
        self._keep_one_person(name, prepared)
        if look_alike or not (photos := list(prepared.photos)):
            return None
        return next(
            (e for e in namesakes if self._likeness(e, photos) >= self._traits.same_namesake), None
        )

    def _likeness(self, entry: Entry, photos: list[StoredPhoto]) -> float:
        return float(self._template(entries.photos(self._store, entry)) @ self._template(photos))

    def _listed_as(self, template: Floats) -> str | None:
        """The name under which this face is on the list, if it is."""
        roster, added = self._mirror.roster, self._templates[: len(self._newcomers)]
        cosines = np.r_[roster.templates @ template, added @ template]
        if cosines.max(initial=0) < self._traits.listed:
            return None
        row = int(cosines.argmax())
        return (
            str(roster.names[row]) if row < len(roster) else self._newcomers[row - len(roster)].name
        )


def _holder(namesakes: list[Entry], photo_ids: list[str]) -> Entry | None:
    return next((entry for entry in namesakes if set(entry.photos) & set(photo_ids)), None)
