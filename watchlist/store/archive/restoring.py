"""Puts an export into a store, without undoing anything that was done since."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from watchlist.store import alarms, entries, erasure, footfall, gaps, keys, recovery
from watchlist.store.archive.history import History
from watchlist.store.archive.layout import AlarmRow, EntryRow, Gap, Pair
from watchlist.store.archive.reading import Export, opened
from watchlist.store.models import model_of
from watchlist.store.profiles import active_profile
from watchlist.store.records import Entry, StoredPhoto, User
from watchlist.store.scrub import mark
from watchlist.store.store import Store, Writes, announce
from watchlist.text import folded

Item = TypeVar("Item")
_AT_ONCE = 200  # Entries or alarms in one transaction, with their images.


@dataclass
class Restored:
    """What a restore did. Each counter's keys are nouns."""

    entries: int = 0
    removed: Counter[str] = field(default_factory=Counter)
    """Left out, because they were removed, revoked or replaced since."""
    expired: int = 0
    listed_again: int = 0
    """Left out, because the store has the same person under a new id."""
    lost_records: int = 0
    """Audit records that the store had lost, and that came after the export."""


def restore(store: Store, path: Path, author: str) -> Restored:
    """Add what the store lacks. Safe to repeat, also after being interrupted."""
    with opened(path) as export:
        if export.has_entries or export.profiles:
            entries.check_encoder(store, export.manifest.encoder)
        store.loss()
        history = History(store, export.audit, export.manifest.whole)
        restorer = _Restorer(store, export, history, author)
        recovery.remove_again(store, history.removals_to_repeat, author)
        store.commit(author, "restore", restorer.put_settings)
        for rows in _batches(export.rows(EntryRow, "entries")):
            restorer.put_entries(rows)
        restorer.put_alarms()
        restorer.put_counts()
        if export.manifest.whole:
            # Last, because until then the logs' difference shows what is still to be done.
            recovery.merge_log(store, export.audit)
            restorer.done.lost_records = recovery.finish(store, export.audit, author)
    erasure.purge(store)
    return restorer.done


def _batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, _AT_ONCE)):
        yield batch


class _Restorer:
    def __init__(self, store: Store, export: Export, history: History, author: str) -> None:
        self._store, self._export, self._history, self._author = store, export, history, author
        self._left_out: list[Entry] = []
        self.done = Restored()

    def put_settings(self, pipe: Writes) -> dict[str, Any]:
        """Queue the logins, tokens, rules and profiles."""
        export, removed, redis = self._export, self._history.removed, self._store.redis
        logins = {folded(user.name): user.dump() for user in export.rows(User, "users")}
        secrets = {pair.key: pair.value for pair in export.rows(Pair, "tokens")}
        for noun, key, values, barred in [
            ("login", keys.USERS, logins, removed.logins),
            ("token", keys.TOKENS, secrets, removed.tokens),
        ]:
            absent = {name for name in values if not redis.hexists(key, name)}
            self.done.removed[noun] = len(absent & barred)
            for name in absent - barred:
                pipe.hset(key, name, values[name])
        for rule, value in export.manifest.rules.items():
            pipe.hsetnx(keys.RULES, rule, value)
        if export.manifest.encoder and not redis.exists(keys.ENTRIES):
            pipe.set(keys.ENCODER, export.manifest.encoder, nx=True)
        if export.profiles and self._history.takes_profiles(bool(redis.exists(keys.PROFILES))):
            pipe.delete(keys.PROFILES)
            pipe.rpush(keys.PROFILES, *(profile.to_bytes() for profile in export.profiles))
            announce(pipe, None)
            return {"profile": export.profiles[0].id}
        return {}

    def put_entries(self, rows: list[EntryRow]) -> None:
        """Store those that are missing, or that the export has in a later state."""
        store, encoder = self._store, self._export.manifest.encoder
        space = active_profile(store).space_for(encoder)
        wanted = [found for row in rows if (found := self._to_restore(row))]
        written: list[str] = []

        def change(pipe: Writes) -> dict[str, Any] | None:
            entries.check_encoder(store, encoder)
            present = entries.including_expired(store, [entry.id for entry, _ in wanted])
            written.clear()
            for entry, photos in wanted:
                if old := present.get(entry.id):
                    if old == entry or entry.id not in self._history.later_in_export:
                        continue
                    mark(pipe)
                entries.put(pipe, entry, old)
                entries.put_face(pipe, entry.id, photos, model_of(photos, space), encoder)
                written.append(entry.id)
            return {"entries": written} if written else None

        store.commit(self._author, "restore", change)
        self.done.entries += len(written)

    def _to_restore(self, row: EntryRow) -> tuple[Entry, list[StoredPhoto]] | None:
        """The entry as it may come back, if it may. What may not is counted."""
        entry, history, done = row.entry, self._history, self.done
        present = self._store.redis.hexists(keys.ENTRIES, entry.id)
        if present and entry.id not in history.later_in_export:
            return None
        photos = [
            p for p in self._export.photos(row) if not history.removed.has_photo(entry.id, p.id)
        ]
        expires = min(entry.expires, history.expiry_since.get(entry.id, entry.expires))
        if entry.id in history.removed.entries or not photos:
            done.removed["entry"] += 1
        elif expires <= self._store.now():
            done.expired += 1
        elif self._listed_again(entry):
            done.listed_again += 1
            return None
        else:
            done.removed["photo"] += len(row.vectors) - len(photos)
            return replace(entry, expires=expires, photos=[photo.id for photo in photos]), photos
        self._left_out.append(entry)
        return None

    def _listed_again(self, entry: Entry) -> bool:
        namesakes = entries.named(self._store, entry.name)
        same = [other for other in namesakes if set(other.photos) & set(entry.photos)]
        if entry.ref and (holder := entries.by_ref(self._store, entry.ref)):
            same.append(holder)
        return any(other.id != entry.id for other in same)

    def put_alarms(self) -> None:
        """Store the alarms. Those of people who are not listed come without image and notes."""
        store, export = self._store, self._export
        letters = [
            letter
            for letter in export.rows(Pair, "dead-letters")
            if not letter.key.startswith("event/")
            and not store.redis.hexists(keys.ALARM_INDEX, letter.key.split("/")[1])
        ]
        for rows in _batches(export.rows(AlarmRow, "alarms")):
            listed = entries.by_ids(store, list({row.alarm.entry for row in rows}))
            faces = [export.face(row.alarm) if row.alarm.entry in listed else b"" for row in rows]
            alarms.restore(
                store, [(r.alarm, f, r.review) for r, f in zip(rows, faces, strict=True)]
            )
        pipe = store.redis.pipeline()
        for letter in letters:
            pipe.hsetnx(keys.DEAD_LETTERS, letter.key, letter.value)
        if self._left_out:  # Notes on other people's alarms may name them.
            erasure.leave_anonymous(store, pipe, self._left_out)
        pipe.execute()

    def put_counts(self) -> None:
        """Store what the report rests on, and what finds an erased person's records."""
        store, export = self._store, self._export
        pipe = store.redis.pipeline(transaction=False)
        have = {(c.day, c.run, c.camera, c.far): sum(c.passages) for c in footfall.between(store)}
        for counts in export.rows(footfall.DayCounts, "footfall"):
            if sum(counts.passages) > have.get(
                (counts.day, counts.run, counts.camera, counts.far), 0
            ):
                footfall.put(pipe, [counts])
        for row in export.rows(Gap, "gaps"):
            pipe.zadd(gaps.GAPS, {row.gap: row.end}, nx=True)
        for pair in export.rows(Pair, "former-refs"):
            pipe.hsetnx(keys.FORMER_REFS, pair.key, pair.value)
        pipe.execute()
