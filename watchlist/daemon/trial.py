"""The walk test. Cameras are read as the daemon reads them; no alarm is stored or sent."""

import math
import threading
import time
from collections.abc import Iterator, Sequence
from typing import Any

from watchlist.compute.backend import Frame
from watchlist.compute.clock import Sampler
from watchlist.compute.source import Demand
from watchlist.daemon.orientation import Orientation
from watchlist.daemon.plan import CameraPlan
from watchlist.errors import EntryError, VideoError
from watchlist.gallery.matcher import Matcher
from watchlist.recognition.observe import replay
from watchlist.recognition.trial import CameraTrial
from watchlist.recognition.views import RULE
from watchlist.settings import Settings
from watchlist.store import entries
from watchlist.store.mirror import Mirror
from watchlist.store.records import Entry
from watchlist.store.store import Store
from watchlist.text import iso
from watchlist.vision.encoder import Encoder

LIVE_SECONDS = 60
# A camera that gives no frame cannot notice the end, and is waited for this long.
_GRACE_S = 5


def volunteers(store: Store, names: Sequence[str]) -> list[Entry]:
    """The entries that these names, ids or refs mean, each once."""
    found = {entry.id: entry for entry in (entries.find(store, name) for name in names)}
    for entry in found.values():
        if entry.ignore:
            raise EntryError(f"{entry.name} is ignored and raises no alarm, so cannot be expected")
    return list(found.values())


class Trial:
    """`run` watches all cameras at once."""

    def __init__(
        self,
        store: Store,
        settings: Settings,
        encoder: Encoder,
        plans: Sequence[CameraPlan],
        expected: Sequence[Entry],
    ) -> None:
        self._store, self._expected = store, expected
        mirror, product = Mirror(store, encoder.fingerprint, RULE), encoder.backend.product
        self._matcher = mirror.matcher("passages", settings.far, product)
        ids, side = [entry.id for entry in expected], settings.detection.side
        self._readers = [_Reader(plan, encoder, self._matcher, side, ids) for plan in plans]

    def run(self, seconds: float | None, required: float, author: str) -> dict[str, Any]:
        """The audited result. With no `seconds`, files are read to their end."""
        started = time.time()
        for reader in self._readers:
            reader.start(seconds)
        for reader in self._readers:
            reader.finish()
        rows = [reader.row(entry) for entry in self._expected for reader in self._readers]
        found = sum(row["found"] for row in rows)
        facts = {
            "expected": len(rows),
            "found": found,
            "required": required,
            "passed": found / len(rows) >= required,
            "far": self._matcher.far,
            "profile": self._matcher.profile.id,
        }
        audited = facts | {
            "entries": [entry.id for entry in self._expected],
            "cameras": [reader.plan.source.name for reader in self._readers],
        }
        self._store.commit(author, "trial", lambda _: audited)
        return facts | {
            "time": iso(started),
            "author": author,
            "listed": self._matcher.scope().size,
            "cameras": [reader.summary(self._expected) for reader in self._readers],
            "rows": rows,
        }

    def stop(self) -> None:
        """End the trial soon, with the result so far. A signal handler may call this."""
        for reader in self._readers:
            reader.stop_at = min(reader.stop_at, time.monotonic())


class _Reader:
    """One camera's part of a trial, on a thread of its own."""

    def __init__(
        self, plan: CameraPlan, encoder: Encoder, matcher: Matcher, side: int | None, ids: list[str]
    ) -> None:
        self.plan, self._encoder, self._side = plan, encoder, side
        self._observer, watcher = plan.recognisers()
        self._trial = CameraTrial(encoder, matcher, watcher, ids)
        self._orientation = Orientation(encoder.detector, plan.source.rotate, thrifty=False)
        self._frame: Frame | None = None
        self._problem = self._rotate_advice = ""
        self._crash: Exception | None = None
        self._thread = threading.Thread(target=self._read, daemon=True)
        self._until_s = self.stop_at = math.inf

    def start(self, seconds: float | None) -> None:
        """A camera's seconds are on the clock, and a file's are of the recording."""
        if self.plan.source.live:
            self.stop_at = min(self.stop_at, time.monotonic() + (seconds or LIVE_SECONDS))
        elif seconds:
            self._until_s = seconds
        self._thread.start()

    def finish(self) -> None:
        while self._thread.is_alive() and time.monotonic() < self.stop_at + _GRACE_S:
            self._thread.join(_GRACE_S)
        if self._crash:
            raise self._crash
        if self._thread.is_alive() or not (self._frame or self._problem):
            self._problem = "it gives no picture"

    def row(self, entry: Entry) -> dict[str, Any]:
        fault = "rotated" if self._rotate_advice else None
        outcome = self._trial.outcome(entry.id, "camera" if self._problem else fault)
        if outcome["cause"] == "rotated":
            advice = f"The picture is turned: {self._rotate_advice}."
            outcome["advice"] = f"{advice} If it is only at a slant, mount the camera level."
        who = {"person": entry.name, "entry": entry.id, "ref": entry.ref}
        return who | {"camera": self.plan.source.name} | outcome

    def summary(self, expected: Sequence[Entry]) -> dict[str, Any]:
        found = sum(self._trial.outcome(entry.id)["found"] for entry in expected)
        return {
            "name": self.plan.source.name,
            "seconds": round(self._frame.offset_s, 1) if self._frame else 0,
            "found": found,
            "passages": self._trial.passages,
            "other_alarms": self._trial.other_alarms,
            "problem": self._problem or None,
        }

    def _read(self) -> None:
        fps = self.plan.fps
        try:
            for seen in replay(self._encoder, self._frames(), self._side, fps, self._observer):
                frame = self._frame if len(seen.faces) else None
                self._trial.take(seen, frame.lazy_image() if frame else None)
        except Exception as error:
            self._crash = error

    def _frames(self) -> Iterator[Frame]:
        source, demand = self.plan.source, Demand(Sampler(self.plan.fps).period_s)
        try:
            for frame in self._encoder.backend.decode(source, demand):
                if time.monotonic() > self.stop_at or frame.offset_s > self._until_s:
                    return
                self._frame = frame
                if not self._rotate_advice:
                    self._orientation.check(frame, frame.offset_s)
                    self._rotate_advice = self._orientation.advice
                yield frame
            if source.live:
                self._problem = "the stream ended"
        except VideoError as error:
            self._problem = source.problem(error)
