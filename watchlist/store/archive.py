"""Export and restore, as a ZIP of JSON and JPEG files that a person can also read."""

import base64
import json
import time
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter
from redis import Redis

from watchlist.errors import DataError
from watchlist.files import replacing
from watchlist.gallery.profile import Profile
from watchlist.store import alarms, audit, entries, erasure, keys, users
from watchlist.store.models import model_of
from watchlist.store.profiles import active_profile
from watchlist.store.records import Alarm, Entry, Review, StoredPhoto, User
from watchlist.store.store import Store, announce
from watchlist.text import folded

FORMAT = 1
_AT_ONCE = 500
Kind = TypeVar("Kind")


def export(store: Store, path: Path, author: str, person: Entry | None = None) -> None:
    """Write everything, or all that is held about one person."""
    store.commit(author, "export", lambda _: {"entry": person.id} if person else {})
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:

        def write_lines(name: str, rows: Iterable[object]) -> None:
            text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
            archive.writestr(f"{name}.jsonl", text, zipfile.ZIP_DEFLATED)

        def entry_rows() -> Iterator[object]:
            for entry in [person] if person else entries.starting_with(store):
                photos = entries.photos(store, entry)
                for photo in photos:
                    archive.writestr(f"photos/{entry.id}/{photo.id}.jpg", photo.jpeg)
                if vectors := {p.id: base64.b64encode(p.vector).decode() for p in photos}:
                    yield {"entry": vars(entry), "vectors": vectors}

        def alarm_rows() -> Iterator[object]:
            for case in alarms.history(store):
                if not person or case.alarm.entry == person.id:
                    if face := alarms.face(store, case.alarm):
                        archive.writestr(f"alarms/{case.alarm.id}.jpg", face)
                    yield {"alarm": vars(case.alarm), "review": asdict(case.review)}

        encoder = entries.encoder(store)
        write_lines("manifest", [{"format": FORMAT, "encoder": encoder, "whole": not person}])
        write_lines("entries", entry_rows())
        write_lines("alarms", alarm_rows())
        write_lines(
            "audit", (r for r in audit.read(store) if not person or audit.names(r, person.id))
        )
        write_lines("users", [] if person else map(vars, users.everyone(store)))
        for place, profile in enumerate([] if person else store.redis.lrange(keys.PROFILES, 0, -1)):
            archive.writestr(f"profiles/{place:03}.npz", profile)


class _Archive:
    """An export, read and checked whole before anything is stored."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._zip, self._names = archive, set(archive.namelist())
        (manifest,) = self._lines("manifest")
        if manifest["format"] > FORMAT:
            raise DataError("the export is from a newer watchlist; upgrade to restore it")
        if archive.testzip():
            raise ValueError
        self.encoder: str = manifest["encoder"]
        rows = self._lines("entries")
        self.entries = _typed(Entry, [row["entry"] for row in rows])
        self._vectors = {row["entry"]["id"]: row["vectors"] for row in rows}
        for entry in self.entries:
            self.photos(entry)
        rows = self._lines("alarms")
        reviews = _typed(Review, [row["review"] for row in rows])
        self.alarms = list(zip(_typed(Alarm, [row["alarm"] for row in rows]), reviews, strict=True))
        self.users = _typed(User, self._lines("users"))
        self.audit = self._lines("audit") if manifest["whole"] else []
        self.profiles = [archive.read(n) for n in sorted(self._names) if n.startswith("profiles/")]
        self.profile = Profile.from_bytes(self.profiles[0]) if self.profiles else None

    def photos(self, entry: Entry) -> list[StoredPhoto]:
        return [
            StoredPhoto(
                id_, self._zip.read(f"photos/{entry.id}/{id_}.jpg"), base64.b64decode(vector)
            )
            for id_, vector in self._vectors[entry.id].items()
        ]

    def face(self, alarm: Alarm) -> bytes:
        name = f"alarms/{alarm.id}.jpg"
        return self._zip.read(name) if name in self._names else b""

    def _lines(self, name: str) -> list[Any]:
        return [json.loads(line) for line in self._zip.read(f"{name}.jsonl").splitlines()]


def _typed(kind: type[Kind], rows: list[Any]) -> list[Kind]:
    adapter = TypeAdapter(kind)
    return [adapter.validate_python(row) for row in rows]


def restore(store: Store, path: Path, author: str) -> int:
    """Add what the store lacks, overwrite nothing, and return how many entries that was.

    The audit log and the profiles go only into a store that has none of its own.
    """
    try:
        file = zipfile.ZipFile(path)
        archive = _Archive(file)
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError):
        raise DataError(f"{path}: not a whole file from `watchlist export`") from None
    with file:
        if archive.entries:
            entries.check_encoder(store, archive.encoder)
        _restore_audit(store, archive.audit)
        store.commit(author, "restore", lambda pipe: _restore_settings(store, pipe, archive))
        current = [entry for entry in archive.entries if entry.expires > time.time()]
        added = sum(
            _restore_entries(store, archive, current[start : start + _AT_ONCE], author)
            for start in range(0, len(current), _AT_ONCE)
        )
        for alarm, review in archive.alarms:
            alarms.record(store, alarm, archive.face(alarm), restored=review)
    erasure.purge(store)
    return added


def _restore_audit(store: Store, records: list[audit.AuditRecord]) -> None:
    def attempt(pipe: Any) -> None:
        if records and not pipe.exists(keys.AUDIT_HEAD):
            pipe.multi()
            audit.append(pipe, records)

    store.redis.transaction(attempt, keys.AUDIT_HEAD)


def _restore_settings(store: Store, pipe: Redis, archive: _Archive) -> dict[str, Any]:
    for user in archive.users:
        pipe.hsetnx(keys.USERS, folded(user.name), user.dump())
    if archive.profile and not store.redis.exists(keys.PROFILES):
        pipe.rpush(keys.PROFILES, *archive.profiles)
        announce(pipe, None)
        return {"profile": archive.profile.id}
    return {}


def _restore_entries(store: Store, archive: _Archive, batch: list[Entry], author: str) -> int:
    space = active_profile(store).space_for(archive.encoder)
    missing: list[Entry] = []

    def change(pipe: Redis) -> dict[str, Any] | None:
        present = entries.including_expired(store, [entry.id for entry in batch])
        missing[:] = [entry for entry in batch if entry.id not in present]
        for entry in missing:
            photos = archive.photos(entry)
            entries.put(pipe, entry, None)
            entries.put_face(pipe, entry.id, photos, model_of(photos, space), archive.encoder)
        return {"entries": [entry.id for entry in missing]} if missing else None

    store.commit(author, "restore", change)
    return len(missing)
