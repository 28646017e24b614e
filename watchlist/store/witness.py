"""What this machine has seen of a store, kept outside it, so that lost data is noticed."""

import json
import os
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from redis import Redis

from watchlist.store import audit, keys
from watchlist.store.records import Record
from watchlist.store.removals import ACTIONS, essentials

if TYPE_CHECKING:
    from watchlist.store.store import Store


@dataclass(frozen=True)
class Progress(Record):
    """How far a store had come. Only a restore may take it anywhere but onward."""

    head: str = audit.START
    last_alarm: tuple[int, ...] = (0, 0)
    recovered: float = 0.0


class Witness:
    """Two small files: the store's progress, and a copy of the audit records of removals."""

    def __init__(self, stem: Path) -> None:
        self._progress, self._removals = stem.with_suffix(".seen1"), stem.with_suffix(".removed1")
        self._seen = Progress()
        self._lock = threading.RLock()

    def check(self, store: "Store") -> str | None:
        """What the store has lost, if anything. A loss is recorded there, for everyone to see."""
        with self._lock:
            with suppress(OSError, ValueError):
                self._seen = Progress.load(self._progress.read_bytes())
            seen = self._seen
            now, continues, lost = _look(store.redis, seen)
            if now == seen and continues:
                return lost
            if not lost and now.recovered <= seen.recovered:
                if not continues:
                    lost = f"its audit log had reached record {audit.number_of(seen.head):,}"
                elif now.last_alarm < seen.last_alarm:
                    lost = "its latest alarms are gone"
                if lost:
                    _record_loss(store, lost, seen)
                    now = _look(store.redis, seen)[0]
            start = audit.number_of(seen.head) if continues else 0
            self._keep(now, audit.with_actions(store, ACTIONS, start))
            return lost

    def removals(self) -> list[audit.AuditRecord]:
        """The removals seen from here, whether or not the store still knows of them."""
        found = {}
        with suppress(FileNotFoundError):
            for line in self._removals.read_bytes().splitlines():
                with suppress(ValueError):  # A power cut may leave half a line.
                    found[line] = json.loads(line)
        return list(found.values())

    def _keep(self, progress: Progress, removals: list[audit.AuditRecord]) -> None:
        self._seen = progress
        draft = self._progress.with_suffix(f".{threading.get_native_id()}")
        with suppress(OSError):  # With a full or read-only disk, this process still remembers.
            draft.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if removals:
                with open(self._removals, "a", opener=_private) as file:
                    file.write("".join(f"\n{json.dumps(essentials(r))}" for r in removals))
                    file.flush()
                    os.fsync(file.fileno())
            with open(draft, "w", opener=_private) as file:
                file.write(progress.dump())
            draft.replace(self._progress)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _look(redis: Redis, seen: Progress) -> tuple[Progress, bool, str | None]:
    """The store's progress, whether its log continues the one seen, and any loss on record."""
    number = audit.number_of(seen.head)
    pipe = redis.pipeline().mget(keys.AUDIT_HEAD, keys.RECOVERED, keys.LOST)
    pipe.lindex(keys.AUDIT, number - 1).xinfo_stream(keys.ALARMS)
    (head, recovered, lost), record, stream = pipe.execute(raise_on_error=False)
    last_alarm = stream["last-generated-id"] if isinstance(stream, dict) else b"0-0"
    now = Progress(
        head.decode() if head else audit.START,
        tuple(map(int, last_alarm.split(b"-"))),
        float(recovered or 0),
    )
    continues = not number or seen.head.partition(":")[2].encode() in (record or b"")
    return now, continues, lost.decode() if lost else None


def _record_loss(store: "Store", lost: str, seen: Progress) -> None:
    def change(pipe: Redis) -> dict[str, Any] | None:
        if store.redis.exists(keys.LOST):
            return None
        pipe.set(keys.LOST, lost)
        return {"head": seen.head}

    store.transact("watchlist", "find-loss", change)
