"""Reads entries and their photos. One that has expired is not shown, even before its purge."""

from collections.abc import Iterator, Sequence

from watchlist.errors import EntryError, ModelError
from watchlist.store import entry_index, keys
from watchlist.store.records import Entry, StoredPhoto
from watchlist.store.store import Store
from watchlist.text import folded


class NotListedError(EntryError):
    """Nobody on the list has this name, id or ref."""


def count(store: Store) -> int:
    """How many entries there are."""
    pipe = store.redis.pipeline()
    stored, over = pipe.hlen(keys.ENTRIES).zcount(keys.EXPIRY, 0, store.now()).execute()
    return int(stored - over)


def watched_count(store: Store) -> int:
    """How many of them can raise an alarm."""
    return count(store) - ignored_count(store)


def ignored_count(store: Store) -> int:
    """How many of them never raise an alarm."""
    expired = including_expired(store, expired_ids(store)).values()
    return int(store.redis.scard(keys.IGNORED)) - sum(entry.ignore for entry in expired)


def including_expired(store: Store, ids: Sequence[str]) -> dict[str, Entry]:
    """Those of the entries that are stored, in the order asked for."""
    stored = store.redis.hmget(keys.ENTRIES, ids) if ids else []
    return {entry.id: entry for entry in map(Entry.load, filter(None, stored))}


def by_ids(store: Store, ids: Sequence[str]) -> dict[str, Entry]:
    """Those of the entries that are listed, in the order asked for."""
    now = store.now()
    return {id_: e for id_, e in including_expired(store, ids).items() if e.expires > now}


def expired_ids(store: Store) -> list[str]:
    """The entries that only await their purge."""
    return [id_.decode() for id_ in store.redis.zrangebyscore(keys.EXPIRY, 0, store.now())]


def _from_index(store: Store, key: str, prefix: str) -> Iterator[Entry]:
    for ids in entry_index.pages(store.redis, key, prefix):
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
