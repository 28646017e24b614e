"""The line that every page keeps in view. It is green only if a listed person would alarm now."""

from dataclasses import dataclass
from typing import Literal

from flask import g, render_template
from markupsafe import Markup

from watchlist.store import alarms, daemons, entries
from watchlist.store.daemons import CameraStatus
from watchlist.store.store import Store, Unavailable
from watchlist.text import counted
from watchlist.web.wording import sentence

NO_STORE = "The store cannot be reached."
Level = Literal["good", "idle", "warn", "bad"]


@dataclass(frozen=True)
class Status:
    """`details` is HTML about each camera, and `queue` puts the `waiting` alarms into words."""

    level: Level
    text: str
    details: str = ""
    waiting: int = 0
    queue: str = ""


def at_first() -> Status:
    """What a page shows until its script has asked."""
    try:
        if g.user and not g.get("store_failed"):
            return current(g.store, g.user.name)
    except Unavailable:
        pass
    return Status("bad", f"{NO_STORE} New alarms are not shown.")


def current(store: Store, reviewer: str) -> Status:
    """The state of the site, and of this reviewer's queue."""
    cameras = daemons.cameras(store, g.config.settings.live_cameras)
    level, text = _summary(store, cameras)
    rows = [(camera, _level(camera)) for camera in cameras]
    details = Markup(render_template("cameras.html", text=text, cameras=rows))
    waiting = alarms.pending_count(store, reviewer)
    queue = f"{counted(waiting, 'alarm')} to check" if waiting else "No alarms to check"
    return Status(level, text, details, waiting, queue)


def _level(camera: CameraStatus) -> Level:
    if camera.state == "ok":
        return "good"
    return "idle" if camera.watched else "bad"


def _summary(store: Store, cameras: list[CameraStatus]) -> tuple[Level, str]:
    if loss := store.loss():
        return "bad", sentence(loss)
    if stuck := [each for daemon in daemons.running(store) for each in daemon.get("problems", ())]:
        return "bad", f"A daemon is not ready: {'; '.join(stuck)}"
    if blind := [f"{camera.name} ({camera.state})" for camera in cameras if not camera.watched]:
        share = f"{len(blind)} of {counted(len(cameras), 'camera')}"
        return "bad", f"Not watching {share}: {', '.join(blind)}"
    if not cameras:
        return "bad", "No camera is being watched"
    if entries.watched_count(store) <= 0:
        return "warn", "Nobody is listed, so no alarm can be raised"
    if empty := entries.empty_lists(store, g.config):
        return "warn", f"Nobody is on a camera's list: {', '.join(empty)}"
    resting = sum(camera.state != "ok" for camera in cameras)
    if resting == len(cameras):
        return "idle", "Every camera is outside its hours"
    if resting:
        return "good", f"Watching {counted(len(cameras) - resting, 'camera')}; {resting} off-hours"
    return "good", f"Watching {counted(len(cameras), 'camera')}"
