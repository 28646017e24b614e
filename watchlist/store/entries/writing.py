"""Changes entries, and keeps their indexes in step."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from redis import Redis

from watchlist.errors import EntryError
from watchlist.store import entry_index, keys, stamps, upkeep
from watchlist.store.entries.reading import by_ref, get, including_expired, photos
from watchlist.store.records import Entry, StoredPhoto
from watchlist.store.store import Store, announce


class RefTakenError(EntryError):
    """Someone else has this ref."""


def put(pipe: Redis, entry: Entry, old: Entry | None) -> None:
    """Queue the writes for an entry's details."""
    if old:
        _unindex(pipe, old)
    pipe.hset(keys.ENTRIES, entry.id, entry.dump())
    _index(pipe, entry)
    announce(pipe, [entry.id])


def put_face(
    pipe: Redis, entry: str, kept: Sequence[StoredPhoto], model: bytes, encoder: str
) -> None:
    """Queue the writes that make these an entry's only photos, with the model made from them."""
    pipe.delete(keys.photos(entry), keys.vectors(entry))
    pipe.hset(keys.photos(entry), mapping={photo.id: photo.jpeg for photo in kept})
    pipe.hset(keys.vectors(entry), mapping={photo.id: photo.vector for photo in kept})
    pipe.hset(keys.MODELS, entry, model)
    pipe.set(keys.ENCODER, encoder)
    upkeep.note_photos(pipe, entry, kept)


def drop(pipe: Redis, gone: Collection[Entry]) -> None:
    """Queue the removal of entries with their photos, models and indexes, and tell the daemons."""
    for entry in gone:
        _unindex(pipe, entry)
        pipe.delete(keys.photos(entry.id), keys.vectors(entry.id))
    if ids := [entry.id for entry in gone]:
        for key in (keys.ENTRIES, keys.MODELS, stamps.STAMPS):
            pipe.hdel(key, *ids)
        upkeep.forget(pipe, ids)
        announce(pipe, ids)


def reindex(store: Store) -> None:
    """Put every entry into every index. Safe to repeat."""
    for ids in entry_index.pages(store.redis, keys.NAMES, ""):

        def queue(pipe: Any, ids: list[str] = ids) -> None:
            pipe.multi()
            for entry in including_expired(store, ids).values():
                _index(pipe, entry)
                upkeep.note_photos(pipe, entry.id, photos(store, entry))

        store.redis.transaction(queue, keys.ENTRIES)


def _index(pipe: Redis, entry: Entry) -> None:
    for key, member in entry_index.members(entry):
        pipe.zadd(key, {member: 0})
    pipe.zadd(keys.EXPIRY, {entry.id: entry.expires})
    if entry.ignore:
        pipe.sadd(keys.IGNORED, entry.id)


def _unindex(pipe: Redis, entry: Entry) -> None:
    for key, member in entry_index.members(entry):
        pipe.zrem(key, member)
    pipe.zrem(keys.EXPIRY, entry.id)
    pipe.srem(keys.IGNORED, entry.id)


def check_ref(store: Store, entry: Entry) -> None:
    """Refuse a ref that someone else has."""
    if entry.ref and (holder := by_ref(store, entry.ref)) and holder.id != entry.id:
        raise RefTakenError(f"the ref {entry.ref} belongs to {holder.name}")


def revise(store: Store, pipe: Redis, old: Entry, changes: Mapping[str, Any]) -> dict[str, Any]:
    """Queue changes to an entry, and return the audit record's details: none if nothing differs.

    They say which fields changed, and never hold a name, ref or reason.
    """
    if not (fields := sorted(key for key in changes if changes[key] != getattr(old, key))):
        return {}
    if "expires" in fields:
        store.clock.require_steady()
    check_ref(store, new := replace(old, **changes))
    put(pipe, new, old)
    facts: dict[str, Any] = {key: changes[key] for key in ("expires", "ignore") if key in fields}
    return {"entry": old.id, "fields": fields, **facts}


def edit(store: Store, entry_id: str, changes: Mapping[str, Any], author: str) -> Entry:
    """Change an entry's name, ref, reason, expiry, lists or `ignore`."""
    store.commit(
        author, "edit", lambda pipe: revise(store, pipe, get(store, entry_id), changes) or None
    )
    return get(store, entry_id)


def renew(store: Store, entry_id: str, expires: float, author: str) -> Entry:
    """Keep an entry until then. One that lasts longer already stays as it is."""

    def change(pipe: Redis) -> dict[str, Any] | None:
        old = get(store, entry_id)
        return revise(store, pipe, old, {"expires": max(expires, old.expires)}) or None

    store.commit(author, "renew", change)
    return get(store, entry_id)
