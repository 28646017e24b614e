"""Reads and writes the list's entries. One that has expired is not shown, even before its purge."""

import difflib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from redis import Redis

from watchlist.config import Config
from watchlist.errors import EntryError, ModelError
from watchlist.store import entry_index, keys, stamps, upkeep
from watchlist.store.records import DEFAULT_LIST, Entry, StoredPhoto
from watchlist.store.store import Store, announce
from watchlist.text import folded

_SUGGESTIONS = 3
# difflib's ratio. Lower would offer names that only share a few letters.
_CLOSE_NAME = 0.75


class NotListedError(EntryError):
    """Nobody on the list has this name, id or ref."""


class RefTakenError(EntryError):
    """Someone else has this ref."""


def count(store: Store) -> int:
    """How many entries there are."""
    pipe = store.redis.pipeline()
    stored, expired = pipe.hlen(keys.ENTRIES).zcount(keys.EXPIRY, 0, store.now()).execute()
    return int(stored - expired)


def ignored_count(store: Store) -> int:
    """How many of them never raise an alarm."""
    return int(store.redis.scard(keys.IGNORED)) - sum(entry.ignore for entry in _expired(store))


def including_expired(store: Store, ids: Sequence[str]) -> dict[str, Entry]:
    """Those of the entries that are stored, in the order asked for."""
    stored = store.redis.hmget(keys.ENTRIES, ids) if ids else []
    return {entry.id: entry for entry in map(Entry.load, filter(None, stored))}


def by_ids(store: Store, ids: Sequence[str]) -> dict[str, Entry]:
    """Those of the entries that are listed, in the order asked for."""
    now = store.now()
    return {id_: e for id_, e in including_expired(store, ids).items() if e.expires > now}


def _expired(store: Store) -> list[Entry]:
    ids = store.redis.zrangebyscore(keys.EXPIRY, 0, store.now())
    return list(including_expired(store, ids).values())


def _from_index(store: Store, index: str, prefix: str) -> Iterator[Entry]:
    for ids in entry_index.pages(store.redis, index, prefix):
        yield from by_ids(store, ids).values()


def starting_with(store: Store, prefix: str = "") -> Iterator[Entry]:
    """Entries whose name starts so, in name order."""
    return _from_index(store, keys.NAMES, folded(prefix))


def named(store: Store, name: str) -> list[Entry]:
    """Everyone with this name."""
    return list(_from_index(store, keys.NAMES, f"{folded(name)}\0"))


def with_refs(store: Store) -> Iterator[Entry]:
    """Everyone who has a ref, in the refs' order."""
    return _from_index(store, entry_index.REFS, "")


def by_ref(store: Store, ref: str) -> Entry | None:
    """Whoever has exactly this ref."""
    holders = _from_index(store, entry_index.REFS, f"{ref}\0")
    return next((entry for entry in holders if entry.ref == ref), None)


def get(store: Store, id_or_ref: str) -> Entry:
    """The entry that a program means."""
    by_id = by_ids(store, [folded(id_or_ref)]).values()
    if entry := next(iter(by_id), None) or by_ref(store, id_or_ref):
        return entry
    raise NotListedError(f"{id_or_ref} is not on the list")


def ref_meant(store: Store, id_or_ref: str) -> str:
    """The ref of the entry with this id, or else the text itself."""
    if not (entry := by_ids(store, [id_or_ref]).get(id_or_ref)):
        return id_or_ref
    if not entry.ref:
        raise EntryError(f"{entry.name} has no ref; give them one first")
    return entry.ref


def find(store: Store, text: str) -> Entry:
    """The one entry that an operator means by a name, id or ref."""
    found = by_ids(store, [folded(text)])
    if not found:
        found = {e.id: e for e in [by_ref(store, text.strip()), *named(store, text)] if e}
    if not found:
        raise NotListedError(f"{text} is not on the list{_did_you_mean(_similar(store, text))}")
    if len(found) > 1:
        choices = ", ".join(f"{e.id} ({e.ref or e.reason})" for e in found.values())
        raise EntryError(f"{len(found)} people are named {text}; give an id or ref: {choices}")
    return found.popitem()[1]


def _similar(store: Store, text: str) -> list[str]:
    """Names that hold the text or, failing that, are spelt much like it."""
    found = search(store, text, count=_SUGGESTIONS)[0] if text.strip() else []
    if not found:
        ids = entry_index.all_names(store.redis)
        close = difflib.get_close_matches(folded(text), ids, _SUGGESTIONS, _CLOSE_NAME)
        found = list(by_ids(store, [ids[name] for name in close]).values())
    return list(dict.fromkeys(entry.name for entry in found))


def _did_you_mean(names: list[str]) -> str:
    return f"; did you mean {' or '.join(names)}?" if names else ""


def search(
    store: Store, text: str = "", start: int = 0, count: int = 100, on: str | None = None
) -> tuple[list[Entry], int]:
    """A page of the entries that match, in name order, and how many match in all.

    Each word of `text` must be part of the name, ref or reason; case and accents do not count.
    `on` is a list's name.
    """
    ids, total = entry_index.search(store.redis, text, on, _expired(store), start, count)
    return list(by_ids(store, ids).values()), total


def list_names(store: Store) -> list[str]:
    """The lists that someone is on, in order."""
    return entry_index.list_names(store.redis)


def ids_on(store: Store, name: str) -> list[str]:
    """The ids of everyone on a list."""
    pages = entry_index.pages(store.redis, entry_index.ON_LIST, f"{name}\0")
    return [id_ for page in pages for id_ in page]


def watched_lists(config: Config) -> set[str]:
    """The lists that the configured cameras name."""
    return {folded(name) for camera in config.settings.cameras for name in camera.lists}


def known_lists(store: Store, asked: Iterable[str], also: Collection[str] = ()) -> list[str]:
    """The lists' names as they are stored. One that nobody is on is refused, unless in `also`."""
    known = sorted({DEFAULT_LIST, *list_names(store), *also})
    names = sorted(set(map(folded, asked)))
    for name in names:
        if name not in known:
            raise EntryError(f"there is no list '{name}'; the lists are {', '.join(known)}")
    return names


def photos(store: Store, entry: Entry) -> list[StoredPhoto]:
    """The entry's photos, in the order that they were added."""
    pipe = store.redis.pipeline()
    jpegs, vectors = (
        pipe.hmget(keys.photos(entry.id), entry.photos)
        .hmget(keys.vectors(entry.id), entry.photos)
        .execute()
    )
    return [StoredPhoto(*row) for row in zip(entry.photos, jpegs, vectors, strict=True) if row[1]]


def check_photo(entry: Entry, photo_id: str) -> None:
    """Refuse an id that is not of one of the entry's photos."""
    if photo_id not in entry.photos:
        raise NotListedError(
            f"{entry.name} has no photo {photo_id}, only {', '.join(entry.photos)}"
        )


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
    if stored != fingerprint and store.redis.exists(keys.ENTRIES):
        raise ModelError(
            f"the list was embedded with {stored}, and this is {fingerprint}; "
            f"run `watchlist models switch {fingerprint.rpartition('-')[0]}` to use that, "
            "or restart a daemon that began before a switch"
        )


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

        def index(pipe: Any, ids: list[str] = ids) -> None:
            pipe.multi()
            for entry in including_expired(store, ids).values():
                _index(pipe, entry)
                upkeep.note_photos(pipe, entry.id, photos(store, entry))

        store.redis.transaction(index, keys.ENTRIES)


def _index(pipe: Redis, entry: Entry) -> None:
    for index, member in entry_index.members(entry):
        pipe.zadd(index, {member: 0})
    pipe.zadd(keys.EXPIRY, {entry.id: entry.expires})
    if entry.ignore:
        pipe.sadd(keys.IGNORED, entry.id)


def _unindex(pipe: Redis, entry: Entry) -> None:
    for index, member in entry_index.members(entry):
        pipe.zrem(index, member)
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
    check_ref(store, new := replace(old, **changes))
    put(pipe, new, old)
    facts = {key: changes[key] for key in ("expires", "ignore") if key in fields}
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
