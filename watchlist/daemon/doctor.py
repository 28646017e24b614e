"""Checks an installation from end to end, and says what to mend."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from watchlist.compute.clock import Sampler
from watchlist.config import Config, load_config
from watchlist.daemon.health import FeedHealth
from watchlist.daemon.plan import CameraPlan, plan_cameras
from watchlist.daemon.receivers import make_receiver
from watchlist.errors import WatchlistError
from watchlist.gallery.roster import Roster
from watchlist.recognition.views import RULE
from watchlist.store import users
from watchlist.store.mirror import Mirror
from watchlist.store.store import SAFE_SETTINGS, Store, Unavailable
from watchlist.text import counted
from watchlist.vision.encoder import Encoder
from watchlist.vision.track import Track, Tracker

GOOD_FACE_PX = 48
_FPS = 5
_LOW_DISK_BYTES = 10**9
_EXPECTED = (WatchlistError, Unavailable, OSError)


@dataclass(frozen=True)
class Finding:
    """Only what has `failed` stops the daemon from doing its job."""

    verdict: Literal["ok", "warning", "failed"]
    subject: str
    detail: str


def examine(
    load_encoder: Callable[[Config], Encoder], sources: Sequence[str], seconds: float
) -> Iterator[Finding]:
    """Carry on past a failure wherever the later checks still make sense."""
    subject = "config"
    try:
        config = load_config()
        for receiver in config.settings.delivery.receivers:
            make_receiver(receiver)
        plans = plan_cameras(config.settings, sources) if sources or config.settings.cameras else []
        yield Finding("ok", subject, str(config.file or "no file; defaults apply"))
        subject = "models"
        encoder = load_encoder(config)
        yield Finding("ok", subject, f"{encoder.fingerprint} on {encoder.backend.name}")
    except _EXPECTED as error:
        yield Finding("failed", subject, str(error))
        return
    try:
        store = Store(config, timeout_s=5)
        yield from _storage(store, config.home)
        yield from _lists(Mirror(store, encoder.fingerprint, RULE).roster, plans)
        if not users.count(store):
            yield Finding("warning", "review page", "no login yet; run `watchlist users add NAME`")
    except _EXPECTED as error:
        yield Finding("failed", "store", str(error))
    if not plans:
        yield Finding("warning", "cameras", "none is configured")
    with ThreadPoolExecutor(8) as pool:
        yield from pool.map(lambda plan: _camera(plan, encoder, config, seconds), plans)


def _storage(store: Store, home: Path) -> Iterator[Finding]:
    if (lossy := store.lossy_settings()) is None:
        advice = f"its settings are hidden; check that they are {SAFE_SETTINGS}"
        yield Finding("warning", "Redis", advice)
    elif lossy:
        wanted = ", ".join(f"{key} {value}" for key, value in lossy.items())
        yield Finding("warning", "Redis", f"it can lose entries and alarms; set {wanted}")
    else:
        yield Finding("ok", "Redis", "every write is on disk before it is acknowledged")
    if home.exists() and (free := shutil.disk_usage(home).free) < _LOW_DISK_BYTES:
        yield Finding("warning", "disk", f"only {free // 10**6} MB is free for {home}")


def _lists(roster: Roster, plans: list[CameraPlan]) -> Iterator[Finding]:
    yield Finding("ok" if len(roster) else "warning", "list", counted(len(roster), "entry"))
    for name in sorted({name for plan in plans for name in plan.lists}):
        if not roster.on([name]).any():
            yield Finding(
                "warning", "list", f"a camera watches the list {name}, and nobody is on it"
            )


def _camera(plan: CameraPlan, encoder: Encoder, config: Config, seconds: float) -> Finding:
    subject = f"camera {plan.source.name}"
    sampler, tracker, health = Sampler(_FPS), Tracker(), FeedHealth()
    largest: dict[Track, float] = {}
    try:
        for frame in encoder.backend.decode(plan.source):
            if sampler.takes(frame.offset_s):
                image = frame.image()
                state = health.judge(frame.thumbnail(), frame.offset_s)
                (faces,) = encoder.detector.in_frames([image], config.settings.detection.side)
                for track in tracker.update(frame.offset_s, faces):
                    largest[track] = max(largest.get(track, 0), track.width)
            if frame.offset_s >= seconds:
                break
    except WatchlistError as error:
        return Finding("failed", subject, str(error).removeprefix(f"{plan.source.name}: "))
    size = f"{image.shape[1]}x{image.shape[0]}"
    if state != "ok":
        return Finding("failed", subject, f"{size}, but the picture is {state}")
    if not largest:
        return Finding("warning", subject, f"{size}; no face was seen, so walk past and try again")
    width = np.median(list(largest.values()))
    if width < GOOD_FACE_PX:
        advice = f"move it closer or zoom in, toward {GOOD_FACE_PX} px"
        return Finding("warning", subject, f"{size}; faces reach only {width:.0f} px, so {advice}")
    return Finding("ok", subject, f"{size}; faces reach {width:.0f} px, which is large enough")
