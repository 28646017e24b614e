"""`status`."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

import typer

from watchlist.cli.context import open_store
from watchlist.cli.output import Json, json_lines, table
from watchlist.config import load_config
from watchlist.daemon.overview import UNCHECKED_GROUPS, overview
from watchlist.text import counted, local

app = typer.Typer()

_ESTIMATED = (
    "the target is stricter than its data can check for a list of this size, "
    "so the threshold is an estimate"
)

Facts = dict[str, Any]
Row = tuple[str, str]


@app.command()
def status(as_json: Json = False) -> None:
    """Show the cameras, the list and the daemons. Exits 1 if a camera is not being watched."""
    config = load_config()
    facts = overview(config, open_store(config))
    if as_json:
        json_lines([facts])
    else:
        table([], [*_cameras(facts), *_list(facts), *_daemons(facts)])
    raise typer.Exit(0 if facts["healthy"] else 1)


def _cameras(facts: Facts) -> Iterator[Row]:
    cameras = facts["cameras"]
    missed = [camera for camera in cameras if not camera["watched"]]
    if missed:
        yield "Cameras", f"{len(missed):,} of {len(cameras):,} NOT watched"
    else:
        yield "Cameras", f"{len(cameras):,}, all in order" if cameras else "none is being watched"
    for camera in cameras:
        since = local(datetime.fromisoformat(camera["since"]).timestamp())
        why = f": {camera['problem']}" if camera["problem"] else ""
        yield "", f"{camera['name']} is {camera['state']} since {since}{why}"
    if any(camera["state"] == "unwatched" for camera in missed):
        yield "", "start `watchlist run`, or `watchlist cameras retire NAME` if it is gone for good"


def _list(facts: Facts) -> Iterator[Row]:
    dead_letters = counted(facts["dead_letters"], "dead letter")
    yield "Alarms", f"{facts['pending_alarms']:,} to check, {dead_letters}"
    yield "List", f"{counted(facts['entries'], 'entry')}, {facts['ignored']:,} ignored"
    yield "Target", f"at most {_odds(facts['far'])} raises a false alarm"
    if facts["threshold"] is None:
        yield "Calibration", "none for this model; run `watchlist calibrate DIR`"
    else:
        yield "Calibration", "from {origin} (profile {id})".format(**facts["profile"])
        groups = facts["profile"]["groups"]
        yield "", f"checked on {groups} groups of people" if groups > 1 else UNCHECKED_GROUPS
        if facts["extrapolated"]:
            yield "", _ESTIMATED
    yield "Models", facts["encoder"]
    yield "Config", facts["config"] or "none; defaults apply"
    yield "State", f"{facts['home']}, {facts['redis']} Redis"
    yield from (("Warning", warning) for warning in facts["warnings"])


def _daemons(facts: Facts) -> Iterator[Row]:
    if not facts["daemons"]:
        yield "Daemon", "not running"
    for daemon in facts["daemons"]:
        about = "{host}, pid {pid}, {backend}".format(**daemon)
        yield "Daemon", f"{about}, since {local(daemon['started'])}"
        yield from (("", f"NOT ready: {problem}") for problem in daemon.get("problems", ()))
        if daemon["far"] != facts["far"]:
            yield "", f"its own target is {_odds(daemon['far'])}"
        yield "", "review page {review}, metrics {metrics}".format(**daemon)
        yield "", ", ".join("{name} ({state})".format(**camera) for camera in daemon["cameras"])
        yield from (("", f"receiver {name}: {n} waiting") for name, n in daemon["backlog"].items())


def _odds(far: float) -> str:
    return f"1 passing stranger in {1 / far:,.0f}"
