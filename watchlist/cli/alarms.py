"""`alarms` and `report`."""

import time
from typing import Annotated

import typer

from watchlist.cli.context import author, open_store
from watchlist.cli.output import Csv, Json, csv_rows, json_lines, say, table
from watchlist.store import alarms
from watchlist.store.records import Alarm, Case, State
from watchlist.store.report import report as make_report
from watchlist.text import local, one_in, percent

app = typer.Typer()
alarms_app = typer.Typer(help="See alarms, and confirm or reject them.", no_args_is_help=True)
app.add_typer(alarms_app, name="alarms")

AlarmId = Annotated[str, typer.Argument(metavar="ID")]
_CSV_COLUMNS = ("id", "time", "camera", "person", "entry", "offset_s", "psi", "threshold", "state")


def describe(alarm: Alarm, name: str) -> str:
    """An alarm as one line for a person."""
    return (
        f"{local(alarm.time)}  ALARM {alarm.id}  {name} on {alarm.camera} at {alarm.offset_s:.1f} s"
        f" ({one_in(alarm.rarity)} scores this high)"
    )


def _name(case: Case) -> str:
    return case.entry.name if case.entry else "(erased)"


@alarms_app.command("list")
def list_(
    pending: Annotated[bool, typer.Option("--pending", help="Only those not decided.")] = False,
    last: Annotated[int | None, typer.Option(min=1, help="Only the latest N.")] = None,
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """Show stored alarms, oldest first."""
    cases = alarms.matching(open_store(), alarms.Filter("pending" if pending else None), last)
    if as_json:
        json_lines(case.public() for case in cases)
    elif as_csv:
        csv_rows(_CSV_COLUMNS, (case.public() for case in cases))
    else:
        table(
            ["time", "id", "camera", "person", "state", "scores this high"],
            (
                (local(a.time), a.id, a.camera, _name(case), case.review.state, one_in(a.rarity))
                for case in cases
                for a in [case.alarm]
            ),
            "No alarms.",
        )


@alarms_app.command()
def tail(as_json: Json = False) -> None:
    """Print alarms as they arrive, from any daemon on this store."""
    for case in alarms.follow(open_store()):
        if as_json:
            json_lines([case.public()])
        else:
            say(describe(case.alarm, _name(case)))


def _review(alarm_id: str, verdict: State) -> None:
    case = alarms.review(open_store(), alarm_id, verdict, author())
    waiting = ", and needs a second reviewer" * (case.review.state == "pending")
    say(f"Alarm {case.alarm.id} is {verdict}{waiting}.")


@alarms_app.command()
def confirm(alarm_id: AlarmId) -> None:
    """Record that the alarm shows the listed person."""
    _review(alarm_id, "confirmed")


@alarms_app.command()
def reject(alarm_id: AlarmId) -> None:
    """Record that the alarm shows someone else."""
    _review(alarm_id, "rejected")


@app.command()
def report(
    days: Annotated[float, typer.Option(min=0, help="How far back to look.")] = 30,
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """Count alarms, and the share rejected, by camera and by entry."""
    rows = make_report(open_store(), time.time() - days * 86400)
    counts = ["alarms", "confirmed", "rejected", "pending"]
    if as_json:
        json_lines(rows)
    elif as_csv:
        csv_rows(["by", "name", "entry", *counts, "rejected_share"], rows)
    else:
        table(
            ["by", "name", *counts, "rejected share"],
            (
                (
                    r["by"],
                    r["name"] or "(erased)",
                    *map(r.get, counts),
                    percent(r["rejected_share"], 0),
                )
                for r in rows
            ),
            "No alarms.",
        )
