"""Erases people, and whatever has outlived its retention, from Redis and from its files."""

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from redis import Redis, ResponseError

from watchlist.errors import StoreError
from watchlist.store import entries, keys
from watchlist.store.records import Alarm
from watchlist.store.store import Store, announce

log = logging.getLogger(__name__)
_AT_ONCE = 500


@dataclass(frozen=True)
class Purged:
    """How many of each a purge erased."""

    entries: int
    faces: int
    alarms: int


def remove(store: Store, entry_id: str, author: str) -> None:
    """Erase a person. Their alarms stay, without name or face."""
    _erase(store, lambda: [entry_id], author, "remove")
    scrub(store)


def purge(store: Store) -> Purged:
    """Erase expired entries, old faces and old alarms. Costs little when nothing is due."""
    now = time.time()

    def due(key: str) -> list[str]:
        return [member.decode() for member in store.redis.zrangebyscore(key, 0, now, 0, _AT_ONCE)]

    expired = faces = alarms = 0
    while due(keys.EXPIRY):
        expired += _erase(store, lambda: due(keys.EXPIRY), "watchlist", "expire")
    while members := due(keys.FACE_EXPIRY):
        pipe = store.redis.pipeline()
        for member in members:
            entry, alarm = member.split("/")
            pipe.hdel(keys.faces(entry), alarm)
        mark(pipe.zrem(keys.FACE_EXPIRY, *members))
        faces += sum(pipe.execute()[: len(members)])
    cutoff = now - store.retention.alarm_days * 86400
    while dropped := _drop_alarms(store, cutoff, _AT_ONCE if alarms else 1):
        alarms += dropped
    scrub(store)
    return Purged(expired, faces, alarms)


def _erase(store: Store, choose: Callable[[], Sequence[str]], author: str, action: str) -> int:
    erased: list[str] = []

    def change(pipe: Redis) -> dict[str, Any] | None:
        ids = choose()
        found = entries.by_ids(store, ids)
        erased[:] = found
        if ids:
            pipe.zrem(keys.EXPIRY, *ids)
        if not found:
            return None
        pipe.hdel(keys.ENTRIES, *found)
        pipe.hdel(keys.MODELS, *found)
        pipe.srem(keys.IGNORED, *found)
        pipe.zrem(keys.NAMES, *map(entries.name_key, found.values()))
        pipe.delete(*(key(id_) for id_ in found for key in (keys.photos, keys.vectors, keys.faces)))
        _drop_dead_letters(store, pipe, set(found))
        mark(pipe)
        announce(pipe, erased)
        return {"entries": erased}

    store.commit(author, action, change)
    store.spool.erase(erased)
    return len(erased)


def _drop_alarms(store: Store, cutoff: float, most: int) -> int:
    page = store.redis.xrange(keys.ALARMS, count=most)
    oldest = ((place, Alarm.load(fields[b"alarm"])) for place, fields in page)
    old = dict(takewhile(lambda item: item[1].time < cutoff, oldest))
    if old:
        ids = [alarm.id for alarm in old.values()]
        pipe = store.redis.pipeline().xdel(keys.ALARMS, *old).zrem(keys.PENDING, *ids)
        mark(pipe.hdel(keys.ALARM_INDEX, *ids).hdel(keys.REVIEWS, *ids))
        for alarm in old.values():
            pipe.hdel(keys.faces(alarm.entry), alarm.id)
        _drop_dead_letters(store, pipe, set(ids))
        pipe.execute()
    return len(old)


def _drop_dead_letters(store: Store, pipe: Redis, entry_or_alarm_ids: set[str]) -> None:
    for letter in store.redis.hkeys(keys.DEAD_LETTERS):
        if entry_or_alarm_ids.intersection(letter.decode().split("/")[:2]):
            pipe.hdel(keys.DEAD_LETTERS, letter)


def mark(pipe: Redis) -> None:
    """Note, with an erasure, that `scrub` is owed. A crash before it then loses nothing."""
    pipe.incr(keys.SCRUB)


def scrub(store: Store) -> None:
    """If anything was erased, rewrite the append-only file, which keeps every value ever set."""
    if not (erasures := store.redis.get(keys.SCRUB)):
        return
    try:
        # A rewrite that is under way may have begun before the erasure.
        if _settled(store.redis)["aof_enabled"]:
            _rewrite(store.redis)
    except ResponseError as error:
        log.warning("Redis's files still hold erased data until they are rewritten: %s", error)
    forget = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end"
    store.redis.eval(forget, 1, keys.SCRUB, erasures)


def _rewrite(redis: Redis) -> None:
    try:
        redis.bgrewriteaof()
    except ResponseError as error:
        if "in progress" not in str(error):  # Someone else has just begun one, which will do.
            raise
    if _settled(redis)["aof_last_bgrewrite_status"] != "ok":
        raise StoreError("Redis could not rewrite its files; free disk space, then run `purge`")


def _settled(redis: Redis) -> dict[str, Any]:
    while True:
        info: dict[str, Any] = redis.info("persistence")
        if not (info["aof_rewrite_in_progress"] or info["aof_rewrite_scheduled"]):
            return info
        time.sleep(0.02)
