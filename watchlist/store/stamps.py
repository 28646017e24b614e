"""For each synced entry, a digest of the files that its photos came from. Only a short cut."""

from collections.abc import Mapping, Sequence

from watchlist.store.store import Store

STAMPS = "watchlist:stamps"  # Hash: entry id -> digest.


def get(store: Store, ids: Sequence[str]) -> dict[str, str]:
    """The stamps of those entries that have one."""
    stored = store.redis.hmget(STAMPS, ids) if ids else []
    return {id_: stamp.decode() for id_, stamp in zip(ids, stored, strict=True) if stamp}


def put(store: Store, stamps: Mapping[str, str]) -> None:
    """Keep these stamps, by entry id."""
    if stamps:
        store.redis.hset(STAMPS, mapping=stamps)
