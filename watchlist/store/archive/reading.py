"""Reads an export a row at a time, so that no file can take much memory."""

import base64
import fnmatch
import io
import json
import zipfile
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict

from watchlist.errors import DataError
from watchlist.gallery.profile import Profile
from watchlist.settings.store import Retention
from watchlist.store.archive import layout
from watchlist.store.archive.layout import AlarmRow, EntryRow, Gap, Manifest, Pair
from watchlist.store.audit import AuditRecord
from watchlist.store.footfall import DayCounts
from watchlist.store.records import Alarm, Record, StoredPhoto, User
from watchlist.store.removals import Removals
from watchlist.store.tokens import Token

Row = TypeVar("Row", bound=Record)

# Real exports unpack to under 10 times their size, and deflate can reach 1,000.
_MOST_GROWTH = 30
_ANY_GROWTH_BYTES = 32 << 20
_MOST_ROW_BYTES = 4 << 20  # An audit record that names 100,000 entries takes half of this.
_MOST_IMAGE_BYTES = 1 << 20  # They are crops, of some 20 kB.
_MOST_PROFILE_BYTES = 128 << 20
_FORMAT_1_FILES = ("manifest", "entries", "alarms", "audit", "users")
_PLAIN_FILES: dict[str, type[Record]] = {
    "users": User,
    "footfall": DayCounts,
    "gaps": Gap,
    "former-refs": Pair,
    "dead-letters": Pair,
}
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError, RuntimeError)


class _AuditFields(BaseModel):
    """What a restore reads of an audit record."""

    model_config = ConfigDict(strict=True)
    number: int
    time: float
    author: str
    action: str
    hash: str
    entry: str | None = None
    entries: list[str] = []
    expires: float = 0
    was: list[str] = []


class Export:
    """An export that has been read through once and found whole."""

    def __init__(self, archive: zipfile.ZipFile, size: int) -> None:
        _refuse_bomb(archive, size)
        # An export that was unpacked and packed again may lie in a folder.
        (manifest,) = (n for n in archive.namelist() if Path(n).name == "manifest.jsonl")
        folder = manifest.removesuffix("manifest.jsonl")
        self._zip = archive
        self._files = {each.filename.removeprefix(folder): each for each in archive.infolist()}
        (line,) = self._lines("manifest")
        if json.loads(line)["format"] > layout.FORMAT:
            raise DataError("the export is from a newer watchlist; upgrade to restore it")
        self.manifest = Manifest.load(line)
        Retention.model_validate({k: v for k, v in self.manifest.rules.items() if k != "reviewers"})
        self.audit: list[AuditRecord] = [json.loads(line) for line in self._lines("audit")]
        for record in self.audit:
            _AuditFields.model_validate(record)
        Removals.of(self.audit)
        profiles = sorted(fnmatch.filter(self._files, "profiles/[0-9]*.npz"))
        self.profiles = [self._profile(name) for name in profiles]
        sizes = {len(p.vector) for row in self.rows(EntryRow, "entries") for p in self.photos(row)}
        if len(sizes) > 1 or any(size % 4 or not size for size in sizes):
            raise ValueError
        self.has_entries = bool(sizes)
        for row in self.rows(AlarmRow, "alarms"):
            self.face(row.alarm)
        for pair in self.rows(Pair, "tokens"):
            Token.load(pair.value.encode())
        for name, kind in _PLAIN_FILES.items():
            deque(self.rows(kind, name), maxlen=0)

    def rows(self, kind: type[Row], name: str) -> Iterator[Row]:
        """The rows of one file."""
        return map(kind.load, self._lines(name))

    def photos(self, row: EntryRow) -> list[StoredPhoto]:
        """An entry's photos. There is at least one."""
        if not row.vectors:
            raise ValueError
        return [
            StoredPhoto(
                photo_id,
                self._read(layout.photo_file(row.entry.id, photo_id), _MOST_IMAGE_BYTES),
                base64.b64decode(vector),
            )
            for photo_id, vector in row.vectors.items()
        ]

    def face(self, alarm: Alarm) -> bytes:
        """An alarm's image; empty if it was no longer kept."""
        name = layout.face_file(alarm)
        return self._read(name, _MOST_IMAGE_BYTES) if name in self._files else b""

    def _profile(self, name: str) -> Profile:
        stored = self._read(name, _MOST_PROFILE_BYTES)
        with zipfile.ZipFile(io.BytesIO(stored)) as arrays:
            _refuse_bomb(arrays, self._files[name].compress_size, allowance=1 << 20)
        return Profile.from_bytes(stored)

    def _read(self, name: str, most: int) -> bytes:
        with self._zip.open(self._files[name]) as file:
            return _within(file.read(most + 1), most, name)

    def _lines(self, name: str) -> Iterator[bytes]:
        path = f"{name}.jsonl"
        if path in self._files or name in _FORMAT_1_FILES:
            with io.BufferedReader(self._zip.open(self._files[path])) as file:  # type: ignore[type-var]
                for line in iter(partial(file.readline, _MOST_ROW_BYTES + 1), b""):
                    yield _within(line, _MOST_ROW_BYTES, f"a line of {path}")


def _within(content: bytes, most: int, what: str) -> bytes:
    if len(content) > most:
        raise DataError(f"{what} is over {most >> 20} MB, and no export holds such a thing")
    return content


def _refuse_bomb(archive: zipfile.ZipFile, size: int, allowance: int = _ANY_GROWTH_BYTES) -> None:
    """`zipfile` never gives more than a member's stated size, and unpacks these two in steps."""
    members = archive.infolist()
    if {member.compress_type for member in members} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise ValueError
    if (unpacked := sum(member.file_size for member in members)) > allowance + _MOST_GROWTH * size:
        raise DataError(f"it would unpack to {unpacked >> 20:,} MB, far more than an export does")


@contextmanager
def opened(path: Path) -> Iterator[Export]:
    """Raises `DataError` at once unless every part of the file can be read."""
    with path.open("rb") as file:
        try:
            export = Export(zipfile.ZipFile(file), path.stat().st_size)
        except _DAMAGE:
            raise DataError(f"{path}: not a whole file from `watchlist export`") from None
        except MemoryError:
            raise DataError(f"{path}: there is not enough memory to read it") from None
        except DataError as error:
            raise DataError(f"{path}: {error}") from None
        yield export
