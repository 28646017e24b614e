"""Erases people, and whatever has outlived its retention, from Redis and from its files."""

import hashlib
import re
import shutil
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from watchlist.errors import EntryError
from watchlist.store import alarms, entries, keys, outbox
from watchlist.store.records import Entry
from watchlist.store.removals import photo_mark
from watchlist.store.scrub import mark, scrub
from watchlist.store.store import Store, Writes
from watchlist.text import clean_label

_AT_ONCE = 500  # In one transaction. More would hold up the daemon's alarms for longer.
_SHORTEST_NAME_PART = 3  # Shorter ones, such as "de", are also ordinary words.


@dataclass(frozen=True)
class Purged:
    """How many of each a purge erased."""

    entries: int
    faces: int
    alarms: int


def remove(store: Store, entry_id: str, author: str, reason: str | None = None) -> None:
    """Erase a person. Their alarms stay, without name or face."""
    remove_many(store, [entry_id], author, reason)


def remove_many(store: Store, ids: Sequence[str], author: str, reason: str | None = None) -> int:
    """Erase people, with one rewrite of the server's files. Returns how many there were."""
    try:
        reason = None if reason is None else clean_label(reason)
    except ValueError as error:
        raise EntryError(f"the reason {error}") from None
    if store.spool.files_of(ids):
        _drain(store)
    erased = 0
    for start in range(0, len(ids), _AT_ONCE):
        batch = ids[start : start + _AT_ONCE]
        erased += _erase(store, batch.__iter__, author, "remove", reason)
    scrub(store)
    return erased


def photos_removed(pipe: Writes, photo_ids: Collection[str]) -> dict[str, Any]:
    """Note that photos were erased. Returns audit details that keep a restore from undoing it."""
    if not photo_ids:
        return {}
    mark(pipe)
    return {"removed": sorted(map(photo_mark, photo_ids))}


def catch_up(store: Store) -> Purged:
    """Do what a stopped daemon has left undone: store its spooled alarms, and purge."""
    _drain(store)
    return purge(store)


def purge(store: Store) -> Purged:
    """Erase expired entries, old faces and old alarms. Costs little when nothing is due."""
    store.share_clock()
    if store.loss():  # A cut log may have brought people back.
        from watchlist.store.recovery import lost_removals, remove_again

        remove_again(store, lost_removals(store), "watchlist")
    now = store.now()

    def due(key: str) -> list[str]:
        return [member.decode() for member in store.redis.zrangebyscore(key, 0, now, 0, _AT_ONCE)]

    expired = faces = dropped = 0
    while due(keys.EXPIRY):
        expired += _erase(store, lambda: due(keys.EXPIRY), "watchlist", "expire")
    while members := due(keys.FACE_EXPIRY):
        pipe = store.redis.pipeline()
        alarms.drop_faces(pipe, members)
        mark(pipe)
        faces += sum(pipe.execute()[: len(members)])
    cutoff = now - store.retention.alarm_days * 86400
    while old := alarms.older_than(store, cutoff, _AT_ONCE):
        pipe = store.redis.pipeline()
        alarms.drop(pipe, old)
        _drop_dead_letters(store, pipe, {alarm.id for alarm in old})
        mark(pipe)
        pipe.execute()
        dropped += len(old)
    outbox.trim(store, cutoff)
    shutil.rmtree(store.old_cache, ignore_errors=True)
    store.spool.drop_damaged(before=now - store.retention.face_days * 86400)
    scrub(store)
    return Purged(expired, faces, dropped)


def leave_anonymous(store: Store, pipe: Writes, people: Collection[Entry]) -> None:
    """Queue what takes people out of the records that outlast them."""
    alarms.forget(store, pipe, people)
    for entry in people:
        if entry.ref:
            pipe.hset(keys.FORMER_REFS, entry.id, ref_digest(entry.id, entry.ref))
    mark(pipe)


def ref_digest(entry_id: str, ref: str) -> str:
    """What is kept of an erased entry's ref: it confirms a ref, and does not show one."""
    return hashlib.sha256(f"{entry_id} {ref}".encode()).hexdigest()[:32]


def _erase(
    store: Store,
    choose: Callable[[], Iterable[str]],
    author: str,
    action: str,
    reason: str | None = None,
) -> int:
    erased: list[str] = []

    def change(pipe: Writes) -> dict[str, Any] | None:
        ids = list(choose())
        people = entries.including_expired(store, ids).values()
        erased[:] = [entry.id for entry in people]
        if ids:
            pipe.zrem(keys.EXPIRY, *ids)
        if not people:
            return None
        leave_anonymous(store, pipe, people)
        entries.drop(pipe, people)
        return {"entries": erased} | ({"reason": _unnamed(reason, people)} if reason else {})

    store.commit(author, action, change)
    if store.spool.files_of(erased):
        _drain(store)  # The alarms stay. Their faces are refused, now that the entries are gone.
        for path in store.spool.files_of(erased):
            path.unlink(missing_ok=True)
    return len(erased)


def _drain(store: Store) -> None:
    for _ in alarms.drain_spool(store):
        pass


def _unnamed(reason: str, people: Iterable[Entry]) -> str:
    """The audit log is kept for good, so it must not take a name or a ref from the reason."""
    labels: set[str] = set()
    for entry in people:
        parts = [
            part for part in re.findall(r"\w+", entry.name) if len(part) >= _SHORTEST_NAME_PART
        ]
        labels.update([entry.name, *parts], [entry.ref] if entry.ref else [])
    for label in sorted(labels, key=len, reverse=True):
        if label.casefold() in reason.casefold():
            # Only Latin letters and digits continue a word: Chinese puts no space around a name.
            pattern = rf"(?<![a-z0-9\[]){re.escape(label)}(?![a-z0-9])"
            reason = re.sub(pattern, "[erased]", reason, flags=re.IGNORECASE)
    return reason


def _drop_dead_letters(store: Store, pipe: Writes, alarm_ids: set[str]) -> None:
    for letter in store.redis.hkeys(keys.DEAD_LETTERS):
        if letter.decode().split("/")[1] in alarm_ids:
            pipe.hdel(keys.DEAD_LETTERS, letter)
