"""Entries and their photos."""

from pathlib import Path
from typing import Any

from flask import Response, g
from flask_openapi.blueprint import APIBlueprint

from watchlist.enrol.enroller import Enroller
from watchlist.enrol.request import Picture, details, label, new_request
from watchlist.enrol.sources import Listing
from watchlist.enrol.sync import Sync
from watchlist.store import entries, erasure
from watchlist.store.tokens import Scope
from watchlist.web.api import models
from watchlist.web.api.access import JPEG, PREFIX, route

api = APIBlueprint("entries", __name__, url_prefix=PREFIX, abp_tags=[{"name": "entries"}])
_READ, _WRITE = Scope.READ_ENTRIES, Scope.WRITE_ENTRIES
_ENTRY, _PHOTO = "/entries/<path:key>", "/entries/<path:key>/photos/<photo>"

Json = dict[str, Any]


def known_list(name: str) -> str:
    """A list's name as it is stored. A mistyped one is refused."""
    return entries.known_lists(g.store, [name], entries.watched_lists(g.config))[0]


def _details(body: models.Details) -> dict[str, Any]:
    return details(**body.model_dump(exclude_unset=True, exclude={"photos", "look_alike"}))


def _pictures(body: models.NewPhotos) -> list[Picture]:
    return [Picture(Path(f"photos.{n}"), p.face, p.data) for n, p in enumerate(body.photos)]


def _enroller() -> Enroller:
    return Enroller(g.store, g.encoder, g.author)


@route(api, "get", "/entries", _READ, {200: models.Entries})
def list_entries(query: models.EntryQuery) -> Json:
    """List or search the entries"""
    on = None if query.list is None else known_list(query.list)
    found, total = entries.search(g.store, query.search, query.offset, query.limit, on)
    return {"entries": [entry.public() for entry in found], "total": total}


@route(api, "post", "/entries", _WRITE, {201: models.Entry})
def add_entry(body: models.NewEntry) -> tuple[Json, int]:
    """List someone new, from all of their photos or not at all"""
    request = new_request(_pictures(body), _details(body))
    return _enroller().add(request, body.look_alike).public(), 201


@route(api, "get", _ENTRY, _READ, {200: models.Entry})
def get_entry(path: models.EntryPath) -> Json:
    """Read an entry"""
    return entries.get(g.store, path.key).public()


@route(api, "put", _ENTRY, _WRITE, {200: models.Entry, 201: models.Entry})
def put_entry(path: models.RefPath, body: models.WholeEntry) -> tuple[Json, int]:
    """Add or change the person with this ref, photos included, as `import --sync` would"""
    given = _details(body) | {"ref": entries.ref_meant(g.store, label("ref", path.key))}
    sync = Sync(g.store, lambda: g.encoder, g.author, body.look_alike)
    entry, new = sync.put(Listing(given, _pictures(body), body.expires))
    return entry.public(), 201 if new else 200


@route(api, "patch", _ENTRY, _WRITE, {200: models.Entry})
def edit_entry(path: models.EntryPath, body: models.EntryChanges) -> Json:
    """Change some of an entry's details"""
    entry = entries.get(g.store, path.key)
    return entries.edit(g.store, entry.id, _details(body), g.author).public()


@route(api, "delete", _ENTRY, _WRITE, {204: None})
def erase_entry(path: models.EntryPath, query: models.Erasure) -> tuple[str, int]:
    """Erase a person: name, photos, template and alarm images"""
    erasure.remove(g.store, entries.get(g.store, path.key).id, g.author, query.reason)
    return "", 204


@route(api, "post", f"{_ENTRY}/photos", _WRITE, {200: models.Entry})
def add_photos(path: models.EntryPath, body: models.NewPhotos) -> Json:
    """Give someone all of these photos, or none"""
    return _enroller().add_photos(entries.get(g.store, path.key), _pictures(body)).public()


@route(api, "get", _PHOTO, _READ, {200: JPEG})
def get_photo(path: models.PhotoPath) -> Response:
    """Read what is kept of a photo: a small picture of the face"""
    entry = entries.get(g.store, path.key)
    entries.check_photo(entry, path.photo)
    return Response(entries.photo_jpeg(g.store, entry.id, path.photo), mimetype="image/jpeg")


@route(api, "delete", _PHOTO, _WRITE, {200: models.Entry})
def erase_photo(path: models.PhotoPath) -> Json:
    """Erase a photo, unless it is the only one"""
    return _enroller().remove_photo(entries.get(g.store, path.key), path.photo).public()
