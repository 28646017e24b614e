"""Alarms on disk, from the moment that they are announced until Redis has them."""

import os
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from watchlist.store.records import Alarm

_SUFFIX = ".alarm1"  # The format: a line of JSON, then the face's JPEG.


@dataclass(frozen=True)
class Spool:
    """A file for each alarm. Daemons may share the folder, as storing an alarm twice is safe."""

    folder: Path

    def put(self, alarm: Alarm, face: bytes) -> int:
        """Write an alarm durably, and return its size."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = self.folder / f"{time.time_ns():020}-{alarm.entry}-{alarm.id}{_SUFFIX}"
        draft = path.with_suffix(".partial")
        try:
            with draft.open("wb") as file:
                size = file.write(alarm.dump().encode() + b"\n" + face)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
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

    def erase(self, entries: Iterable[str]) -> None:
        """Delete these entries' alarms."""
        erased = set(entries)
        for path in self.folder.glob("*-*-*"):
            if path.name.split("-")[1] in erased:
                path.unlink(missing_ok=True)
