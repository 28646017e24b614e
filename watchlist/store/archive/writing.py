"""Writes an export."""

import base64
import json
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from watchlist.files import creating
from watchlist.store import alarms, audit, entries, footfall, gaps, keys, users
from watchlist.store.access import Dossier
from watchlist.store.archive import layout
from watchlist.store.archive.layout import AlarmRow, EntryRow, Gap, Manifest, Pair
from watchlist.store.records import Case, Entry, Record, StoredPhoto
from watchlist.store.store import Store

_AT_ONCE = 500  # Faces in one reply: some 5 MB.
_DEFLATE_LEVEL = 1  # Vectors and hashes hardly shrink, however hard it tries.


class _Writer:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.file = archive.writestr

    def rows(self, name: str, rows: Iterable[Record | audit.AuditRecord]) -> None:
        lines = (row.dump() if isinstance(row, Record) else json.dumps(row) for row in rows)
        text = "".join(f"{line}\n" for line in lines)
        self.file(f"{name}.jsonl", text, zipfile.ZIP_DEFLATED, _DEFLATE_LEVEL)

    def entries(self, people: Iterable[tuple[Entry, list[StoredPhoto]]]) -> None:
        def rows() -> Iterator[EntryRow]:
            for entry, photos in people:
                for photo in photos:
                    self.file(layout.photo_file(entry.id, photo.id), photo.jpeg)
                if photos:  # Otherwise it has just been erased.
                    yield EntryRow(
                        entry, {p.id: base64.b64encode(p.vector).decode() for p in photos}
                    )

        self.rows("entries", rows())

    def alarms(self, cases: Iterable[tuple[Case, bytes | None]]) -> None:
        def rows() -> Iterator[AlarmRow]:
            for case, face in cases:
                if face:
                    self.file(layout.face_file(case.alarm), face)
                yield AlarmRow(case.alarm, case.review)

        self.rows("alarms", rows())


@contextmanager
def _writing(path: Path) -> Iterator[_Writer]:
    with creating(path) as file, zipfile.ZipFile(file, "w") as archive:
        yield _Writer(archive)


def export(store: Store, path: Path, author: str) -> None:
    """Write everything to a new file."""
    store.require_whole("nothing was exported")
    store.commit(author, "export", lambda _: {})
    with _writing(path) as out:
        out.rows("manifest", [Manifest(layout.FORMAT, entries.encoder(store), True, store.rules())])
        # The log comes first, so that whatever is removed meanwhile counts as removed since.
        out.rows("audit", audit.read(store))
        out.entries((entry, entries.photos(store, entry)) for entry in entries.starting_with(store))
        out.alarms(_with_faces(store))
        out.rows("users", users.everyone(store))
        out.rows("tokens", _pairs(store, keys.TOKENS))
        out.rows("former-refs", _pairs(store, keys.FORMER_REFS))
        out.rows("dead-letters", _pairs(store, keys.DEAD_LETTERS))
        out.rows("footfall", footfall.between(store))
        unwatched = store.redis.zrange(gaps.GAPS, 0, -1, withscores=True)
        out.rows("gaps", (Gap(gap.decode(), end) for gap, end in unwatched))
        for place, profile in enumerate(store.redis.lrange(keys.PROFILES, 0, -1)):
            out.file(f"profiles/{place:03}.npz", profile)


def export_person(store: Store, path: Path, author: str, dossier: Dossier, page: str) -> None:
    """Write all that is held about one person to a new file, with a page that explains it."""
    store.require_whole("nothing was exported")
    first, *others = dossier.ids
    about = {"entries": dossier.ids} if others else {"entry": first}
    store.commit(author, "export", lambda _: about)
    with _writing(path) as out:
        out.file("index.html", page.encode(errors="backslashreplace"), zipfile.ZIP_DEFLATED)
        out.rows("manifest", [Manifest(layout.FORMAT, entries.encoder(store), whole=False)])
        out.rows("audit", audit.about(store, dossier.ids))
        out.entries([(dossier.entry, dossier.photos)] if dossier.entry else [])
        out.alarms(dossier.alarms)
        out.rows("users", [])


def _with_faces(store: Store) -> Iterator[tuple[Case, bytes | None]]:
    history = alarms.history(store)
    while batch := list(islice(history, _AT_ONCE)):
        yield from zip(batch, alarms.faces(store, [case.alarm for case in batch]), strict=True)


def _pairs(store: Store, key: str) -> Iterator[Pair]:
    return (Pair(name.decode(), value.decode()) for name, value in store.redis.hscan_iter(key))
