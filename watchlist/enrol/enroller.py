"""Adds people and photos to the list, after checking that they belong there."""

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from watchlist.enrol import clip
from watchlist.enrol.likeness import Likeness
from watchlist.enrol.prepared import Prepared
from watchlist.enrol.refusals import AlreadyListedError
from watchlist.enrol.request import MAX_PHOTOS, Picture, Request
from watchlist.errors import EntryError, WatchlistError
from watchlist.recognition.views import RULE
from watchlist.store import entries, erasure
from watchlist.store.models import model_of
from watchlist.store.profiles import active_profile, check_profile
from watchlist.store.records import Entry, StoredPhoto, new_id
from watchlist.store.scrub import scrub
from watchlist.store.store import Store, Writes
from watchlist.vision.encoder import Encoder


@dataclass(frozen=True)
class Outcome:
    """What a merge did, to which entry if one was there, and what it refused."""

    action: Literal["added", "extended", "unchanged", "refused"]
    listed: Entry | None
    problems: Sequence[WatchlistError]


class Enroller:
    """For one command or request. `prepare` may run on many threads; the rest belongs to one."""

    def __init__(self, store: Store, encoder: Encoder, author: str, dry_run: bool = False) -> None:
        self._store, self._encoder, self._author, self._dry_run = store, encoder, author, dry_run
        entries.check_encoder(store, encoder.fingerprint)
        profile = check_profile(active_profile(store), encoder.fingerprint, RULE)
        self._space, self._traits = profile.space, profile.traits
        self.likeness = Likeness(store, profile)

    def prepare(self, pictures: Sequence[Picture], candidates: Sequence[Entry]) -> Prepared:
        """Read and embed the photos that none of these entries has yet."""
        stored = {photo for entry in candidates for photo in entry.photos}
        return Prepared.read(self._encoder, pictures, stored)

    def views(self, video: Picture, at: str) -> list[Picture]:
        """The best views of the face that a video shows at this time, such as `1:05`."""
        return clip.best_views(self._encoder, video, clip.parse_time(at), self._traits.same_track)

    def candidates(self, request: Request) -> list[Entry]:
        """Who may be this person: the holder of the ref, or else namesakes with no other ref."""
        if request.ref and (holder := entries.by_ref(self._store, request.ref)):
            return [holder]
        return [e for e in entries.named(self._store, request.name) if not (e.ref and request.ref)]

    def recognise(
        self, request: Request, candidates: Sequence[Entry], prepared: Prepared, by_face: bool
    ) -> tuple[Entry | None, Prepared]:
        """The candidate who is this person, if any, and the photos that show the person."""
        by_ref = (entry for entry in candidates if request.ref and entry.ref == request.ref)
        same = next(by_ref, None) or _holder(candidates, prepared.known)
        if not same:
            prepared = self.likeness.one_person(request.name, prepared)
            same = self.likeness.among(candidates, list(prepared.photos)) if by_face else None
        return same, self.likeness.only_of(same, prepared) if same else prepared

    def add(self, request: Request, look_alike: bool = False) -> Entry:
        """List someone new, from all of their photos or not at all."""
        candidates = self.candidates(request)
        prepared = self.prepare(request.pictures, candidates)
        same, prepared = self.recognise(request, candidates, prepared, not look_alike)
        if same:
            raise _already_listed(same)
        photos = prepared.require_all()
        if not look_alike:
            self.likeness.admit(request.name, photos)
        return self.create(request, photos)

    def merge(self, request: Request, prepared: Prepared, look_alike: bool = False) -> Outcome:
        """List someone from their usable photos or, if they are listed, add those that are new."""
        same, prepared = self.recognise(request, self.candidates(request), prepared, not look_alike)
        photos = list(prepared.photos)
        if not photos:
            return Outcome("unchanged" if same else "refused", same, prepared.problems)
        try:
            if same:
                self.update(same, "add-photos", added=photos)
            else:
                if not look_alike:
                    self.likeness.admit(request.name, photos)
                self.create(request, photos)
        except AlreadyListedError:
            return Outcome("unchanged", None, prepared.problems)
        except EntryError as error:
            return Outcome("refused", same, [*prepared.problems, error])
        return Outcome("extended" if same else "added", same, prepared.problems)

    def add_photos(self, entry: Entry, pictures: Sequence[Picture]) -> Entry:
        """Give someone listed all of these photos, or none."""
        prepared = self.likeness.only_of(entry, self.prepare(pictures, [entry]))
        return self.update(entry, "add-photos", added=prepared.require_all())

    def remove_photo(self, entry: Entry, photo_id: str) -> Entry:
        """Erase one photo, and make the template from the rest."""
        entries.check_photo(entries.get(self._store, entry.id), photo_id)
        entry = self.update(entry, "remove-photo", dropped=[photo_id])
        scrub(self._store)
        return entry

    def create(self, request: Request, photos: list[StoredPhoto]) -> Entry:
        """Store a new entry whose photos have been checked."""
        self._store.require_whole("nobody can be added")
        entry = Entry(
            id=new_id(),
            name=request.name,
            reason=request.reason,
            author=self._author,
            added=time.time(),
            expires=request.expires,
            lists=request.lists,
            ignore=request.ignore,
            photos=[photo.id for photo in photos],
            ref=request.ref,
        )
        model = model_of(photos, self._space)

        def change(pipe: Writes) -> dict[str, Any]:
            entries.check_encoder(self._store, self._encoder.fingerprint)
            # Another writer may have just listed them.
            if holder := _holder(self.candidates(request), entry.photos):
                raise _already_listed(holder)
            entries.check_ref(self._store, entry)
            self._store.clock.require_steady()
            entries.put(pipe, entry, None)
            entries.put_face(pipe, entry.id, photos, model, self._encoder.fingerprint)
            return {"entry": entry.id, "expires": entry.expires, "ignore": entry.ignore}

        if not self._dry_run:
            self._store.commit(self._author, "add", change)
        return entry

    def update(
        self,
        entry: Entry,
        action: str,
        details: Mapping[str, Any] | None = None,
        added: Sequence[StoredPhoto] = (),
        dropped: Collection[str] = (),
    ) -> Entry:
        """Change details and checked photos in one step. After dropping any, a scrub is owed."""

        def change(pipe: Writes) -> dict[str, Any] | None:
            entries.check_encoder(self._store, self._encoder.fingerprint)
            old = entries.get(self._store, entry.id)
            kept = [photo for photo in entries.photos(self._store, old) if photo.id not in dropped]
            photos = {photo.id: photo for photo in [*kept, *added]}
            if not photos:
                raise EntryError(f"that is the only photo of {old.name}; add another first")
            if added and len(photos) > MAX_PHOTOS:
                raise EntryError(f"{old.name} would have more than {MAX_PHOTOS} photos")
            changes = {**(details or {}), "photos": list(photos)}
            if not (record := entries.revise(self._store, pipe, old, changes)):
                return None
            model = model_of([*photos.values()], self._space)
            entries.put_face(pipe, old.id, [*photos.values()], model, self._encoder.fingerprint)
            return record | {"photos": len(photos)} | erasure.photos_removed(pipe, dropped)

        if not self._dry_run:
            self._store.commit(self._author, action, change)
        return entries.get(self._store, entry.id)


def _holder(candidates: Sequence[Entry], photo_ids: list[str]) -> Entry | None:
    return next((entry for entry in candidates if set(entry.photos) & set(photo_ids)), None)


def _already_listed(entry: Entry) -> AlreadyListedError:
    ref = f", with the ref {entry.ref}" if entry.ref else ""
    return AlreadyListedError(f"{entry.name} is already listed{ref}")
