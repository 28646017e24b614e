"""Checks an installation from end to end, and says what to mend."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from watchlist.compute.choose import unused_card
from watchlist.config import Config, load_config
from watchlist.daemon.checkup import Checkup, Finding
from watchlist.daemon.overview import UNCHECKED_GROUPS, store_warnings
from watchlist.daemon.plan import CameraPlan, plan_cameras
from watchlist.daemon.receivers import make_receiver
from watchlist.errors import WatchlistError
from watchlist.gallery.roster import Roster
from watchlist.recognition.views import RULE
from watchlist.store import users
from watchlist.store.mirror import Mirror
from watchlist.store.scrub import obstacles
from watchlist.store.store import SAFE_SETTINGS, Store, Unavailable
from watchlist.text import counted
from watchlist.vision.encoder import Encoder
from watchlist.vision.photos import jpeg

_LOW_DISK_BYTES = 10**9
_CAMERAS_AT_ONCE = 8
_EXPECTED = (WatchlistError, Unavailable, OSError)


def examine(
    load_encoder: Callable[[Config], Encoder],
    sources: Sequence[str],
    seconds: float,
    snapshots: Path | None = None,
) -> Iterator[Finding]:
    """Carry on past a failure wherever the later checks still make sense."""
    subject = "config"
    try:
        config = load_config()
        settings = config.settings
        for receiver in settings.delivery.receivers:
            make_receiver(receiver)
        plans = plan_cameras(settings, sources) if sources or settings.cameras else []
        yield Finding("ok", subject, str(config.file or "no file; defaults apply"))
        subject = "models"
        encoder = load_encoder(config)
        yield Finding("ok", subject, f"{encoder.fingerprint} on {encoder.backend.name}")
    except _EXPECTED as error:
        yield Finding("failed", subject, "; ".join([str(error), *getattr(error, "__notes__", [])]))
        return
    if settings.backend == "auto" and (cause := unused_card()):
        yield Finding("warning", "GPU", cause)
    matcher = None
    try:
        store = Store(config, timeout_s=5)
        yield from _storage(store, config.home)
        yield from _safekeeping(store)
        mirror = Mirror(store, encoder.fingerprint, RULE)
        product = encoder.backend.product
        matcher = mirror.matcher("passages", settings.far, product)
        if mirror.profile.groups < 2:
            yield Finding("warning", "calibration", UNCHECKED_GROUPS)
        yield from _lists(mirror.roster, plans)
        if not users.count(store):
            yield Finding("warning", "review page", "no login yet; run `watchlist users add NAME`")
    except _EXPECTED as error:
        yield Finding("failed", "store", str(error))
    if not plans:
        yield Finding("warning", "cameras", "none is configured")

    def check(plan: CameraPlan) -> list[Finding]:
        checkup = Checkup(plan, encoder, settings.detection.side)
        findings = checkup.run(seconds, matcher)
        return findings + _save(checkup, plan.source.name, snapshots) if snapshots else findings

    with ThreadPoolExecutor(_CAMERAS_AT_ONCE) as pool:
        for findings in pool.map(check, plans):
            yield from findings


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


def _safekeeping(store: Store) -> Iterator[Finding]:
    causes = obstacles(store)
    yield from (Finding("failed", "erasure", cause) for cause in causes)
    if not causes:
        yield Finding("ok", "erasure", "it reaches Redis's files")
    if loss := store.loss():
        yield Finding("failed", "store", loss)
    yield from (Finding("warning", "store", warning) for warning in store_warnings(store))


def _save(checkup: Checkup, camera: str, folder: Path) -> list[Finding]:
    if (picture := checkup.snapshot()) is None:
        return []
    path = folder / f"{camera.replace('/', '%2F')}.jpg"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(jpeg(picture))
    except OSError as error:
        return [Finding("failed", "snapshot", f"{path}: {error.strerror}")]
    return [Finding("ok", "snapshot", str(path))]
