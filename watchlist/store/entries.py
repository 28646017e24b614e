"""Reads and writes the list's entries."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from redis import Redis

from watchlist.errors import EntryError, ModelError
from watchlist.store import keys
from watchlist.store.records import Entry, StoredPhoto
from watchlist.store.store import Store, announce
from watchlist.text import folded

_PAGE = 2000


def name_key(entry: Entry) -> str:
    """The entry's member of the name index."""
    return f"{folded(entry.name)}\0{entry.id}"


def count(store: Store) -> int:
    """How many entries there are."""
    return int(store.redis.hlen(keys.ENTRIES))


def ignored_count(store: Store) -> int:
    """How many of them never raise an alarm."""
    return int(store.redis.scard(keys.IGNORED))


def by_ids(store: Store, ids: Sequence[str]) -> dict[str, Entry]:
    """Those of the entries that exist, in the order asked for."""
    stored = store.redis.hmget(keys.ENTRIES, ids) if ids else []
    return {entry.id: entry for entry in map(Entry.load, filter(None, stored))}


def starting_with(store: Store, prefix: str = "") -> Iterator[Entry]:
    """Entries whose name starts so, in name order."""
    return _from_index(store, folded(prefix).encode())


def named(store: Store, name: str) -> list[Entry]:
    """Everyone with this name."""
    return list(_from_index(store, folded(name).encode() + b"\0"))


def _from_index(store: Store, prefix: bytes) -> Iterator[Entry]:
    after = b"[" + prefix
    while page := store.redis.zrangebylex(keys.NAMES, after, b"(" + prefix + b"\xff", 0, _PAGE):
        yield from by_ids(store, [member.rpartition(b"\0")[2].decode() for member in page]).values()
        after = b"(" + page[-1]


def find(store: Store, name_or_id: str) -> Entry:
    """The one entry that an operator means."""
    found = [*by_ids(store, [folded(name_or_id)]).values()] or named(store, name_or_id)
    if not found:
        raise EntryError(f"{name_or_id} is not on the list")
    if len(found) > 1:
        choices = ", ".join(f"{entry.id} ({entry.reason})" for entry in found)
        raise EntryError(f"{len(found)} people are named {name_or_id}; give an id: {choices}")
    return found[0]


def photos(store: Store, entry: Entry) -> list[StoredPhoto]:
    """The entry's photos, in the order that they were added."""
    pipe = store.redis.pipeline()
    jpegs, vectors = (
        pipe.hmget(keys.photos(entry.id), entry.photos)
        .hmget(keys.vectors(entry.id), entry.photos)
        .execute()
    )
    return [StoredPhoto(*row) for row in zip(entry.photos, jpegs, vectors, strict=True) if row[1]]


def photo_jpeg(store: Store, entry_id: str, photo_id: str) -> bytes | None:
    """One enrolment photo, if it is stored."""
    jpeg: bytes | None = store.redis.hget(keys.photos(entry_id), photo_id)
    return jpeg


def encoder(store: Store) -> str:
    """The fingerprint of the list's encoder. Empty until one is used or chosen."""
    return str((store.redis.get(keys.ENCODER) or b"").decode())


def check_encoder(store: Store, fingerprint: str) -> None:
    """Refuse to mix vectors from different encoders."""
    stored = encoder(store)
    if stored != fingerprint and count(store):
        raise ModelError(
            f"the list was embedded with {stored}, and this is {fingerprint}; "
            f"run `watchlist models switch {fingerprint.rpartition('-')[0]}` to use that, "
            "or restart a daemon that began before a switch"
        )


def put(pipe: Redis, entry: Entry, old: Entry | None) -> None:
    """Queue the writes for an entry's details."""
    if old:
        pipe.zrem(keys.NAMES, name_key(old))
    pipe.hset(keys.ENTRIES, entry.id, entry.dump())
    pipe.zadd(keys.NAMES, {name_key(entry): 0})
    pipe.zadd(keys.EXPIRY, {entry.id: entry.expires})
    (pipe.sadd if entry.ignore else pipe.srem)(keys.IGNORED, entry.id)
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


def edit(store: Store, entry_id: str, changes: Mapping[str, Any], author: str) -> Entry:
    """Change an entry's name, reason, expiry, lists or `ignore`."""

    def change(pipe: Redis) -> dict[str, Any]:
        old = find(store, entry_id)
        if old.expires <= time.time():
            raise EntryError(f"{old.name} has expired")
        put(pipe, replace(old, **changes), old)
        facts = {key: changes[key] for key in ("expires", "ignore") if key in changes}
        return {"entry": entry_id, "fields": sorted(changes), **facts}

    store.commit(author, "renew" if set(changes) == {"expires"} else "edit", change)
    return find(store, entry_id)
