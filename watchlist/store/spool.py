"""Alarms on disk, from the moment that they are announced until Redis has them."""

import logging
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from watchlist.files import sync_folder
from watchlist.store.records import Alarm

log = logging.getLogger(__name__)

_SUFFIX = ".alarm1"  # The format: a line of JSON, then the face's JPEG.
_DRAFT, _DAMAGED = ".partial", ".damaged"
_LONGEST_WRITE_S = 600  # A draft this old has no writer any more.


@dataclass(frozen=True)
class Spool:
    """A file for each alarm. Daemons may share the folder, as storing an alarm twice is safe."""

    folder: Path

    def put(self, alarm: Alarm, face: bytes) -> int:
        """Write an alarm durably, and return its size."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = self.folder / f"{time.time_ns():020}-{alarm.entry}-{alarm.id}{_SUFFIX}"
        draft = path.with_suffix(_DRAFT)
        try:
            with draft.open("wb") as file:
                size = file.write(alarm.dump().encode() + b"\n" + face)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
            sync_folder(self.folder)
        finally:
            draft.unlink(missing_ok=True)
        return size

    def waiting(self) -> list[Path]:
        """The files, in the order that they were written."""
        return sorted(self.folder.glob(f"*{_SUFFIX}"))

    @staticmethod
    def read(path: Path) -> tuple[Alarm, bytes]:
        """The alarm and face in one file."""
        line, _, face = path.read_bytes().partition(b"\n")
        return Alarm.load(line), face

    def alarms(self) -> Iterator[tuple[Path, Alarm, bytes]]:
        """Each waiting file with what it holds. One that cannot be read is set aside, and named."""
        for path in self._abandoned_drafts() + self.waiting():
            try:
                alarm, face = self.read(path)
            except FileNotFoundError:  # Another process has stored or erased it.
                continue
            except (ValueError, IsADirectoryError, PermissionError):
                with suppress(FileNotFoundError):
                    aside = path.replace(path.with_suffix(_DAMAGED))
                    log.warning("a spooled alarm cannot be read, and is set aside as %s", aside)
                continue
            yield path, alarm, face

    def _abandoned_drafts(self) -> list[Path]:
        """Those of a daemon that was killed as it wrote."""
        return _older(self.folder.glob(f"*{_DRAFT}"), time.time() - _LONGEST_WRITE_S)

    def damaged(self) -> list[Path]:
        """The files that were set aside."""
        return sorted(self.folder.glob(f"*{_DAMAGED}"))

    def drop_damaged(self, before: float) -> None:
        """A damaged file may hold a face, so it is kept no longer than one."""
        for path in filter(Path.is_file, _older(self.damaged(), before)):
            path.unlink(missing_ok=True)

    def files_of(self, entries: Iterable[str]) -> list[Path]:
        """Every file about these entries, whole or not."""
        wanted = set(entries)
        return [path for path in self.folder.glob("*-*-*") if path.name.split("-")[1] in wanted]


def _older(paths: Iterable[Path], before: float) -> list[Path]:
    found = []
    for path in paths:
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < before:
                found.append(path)
    return found
