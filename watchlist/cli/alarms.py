"""`alarms`."""

from typing import Annotated

import typer

from watchlist.cli.context import author, open_store
from watchlist.cli.output import Csv, Json, csv_rows, json_lines, say, table
from watchlist.errors import ConfigError
from watchlist.store import alarms
from watchlist.store.alarms import ledger
from watchlist.store.mentions import someone_meant
from watchlist.store.records import Alarm, Case, Verdict
from watchlist.store.store import Store
from watchlist.text import counted, folded, local, local_days, one_in

app = typer.Typer(
    name="alarms", help="See alarms, and confirm or reject them.", no_args_is_help=True
)

AlarmId = Annotated[str, typer.Argument(metavar="ID", help="The alarm's id, or the start of it.")]
Note = Annotated[str | None, typer.Option(metavar="TEXT", help="Keep a note with the decision.")]
Correct = Annotated[bool, typer.Option("--correct", help="Replace a decision that was wrong.")]
FirstDay = Annotated[
    str | None, typer.Option("--from", metavar="DATE", help="From this day, such as 2030-12-01.")
]
LastDay = Annotated[
    str | None, typer.Option("--to", metavar="DATE", help="Up to and including this day.")
]
_CSV_COLUMNS = ("id", "time", "camera", "person", "entry", "offset_s", "psi", "threshold", "state")


def describe(alarm: Alarm, name: str) -> str:
    """An alarm as one line for a person."""
    return (
        f"{local(alarm.time)}  ALARM {alarm.id}  {name} on {alarm.camera} at {alarm.offset_s:.1f} s"
        f" ({one_in(alarm.rarity)} scores this high)"
    )


def _name(case: Case) -> str:
    return case.entry.name if case.entry else "(erased)"


def _row(case: Case) -> tuple[str, ...]:
    alarm = case.alarm
    key = case.entry.ref if case.entry and case.entry.ref else alarm.entry
    seen = local(alarm.time), alarm.id, alarm.camera
    return *seen, _name(case), key, case.review.summary(), one_in(alarm.rarity)


def _camera(store: Store, name: str) -> str:
    known = list(ledger.cameras(store).values())
    for camera in known:
        if folded(camera) == folded(name):
            return name if name in known else camera
    others = f"; those that have are {', '.join(known)}" if known else ""
    raise ConfigError(f"no camera named {name} has raised an alarm{others}")


@app.command("list")
def list_(
    pending: Annotated[bool, typer.Option("--pending", help="Only those not decided.")] = False,
    state: Annotated[
        alarms.StateFilter | None,
        typer.Option(
            metavar="STATE",
            help="Only pending, confirmed, rejected, decided (either of those) or undecidable.",
        ),
    ] = None,
    camera: Annotated[str | None, typer.Option(metavar="NAME", help="Only this camera.")] = None,
    person: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="An id, or any part of a name, ref or reason."),
    ] = None,
    first_day: FirstDay = None,
    last_day: LastDay = None,
    last: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the latest N.")] = None,
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """Show stored alarms, oldest first."""
    if pending and state not in (None, "pending"):
        raise typer.BadParameter("give --pending or --state, not both")
    store = open_store()
    wanted = alarms.Filter(
        "pending" if pending else state,
        _camera(store, camera) if camera else None,
        someone_meant(store, person) if person else None,
        *local_days(first_day, last_day),
    )
    cases = alarms.matching(store, wanted, last)
    if as_json:
        json_lines(case.public() for case in cases)
    elif as_csv:
        csv_rows(_CSV_COLUMNS, (case.public() for case in cases))
    else:
        headings = ["time", "id", "camera", "person", "ref or id", "state", "scores this high"]
        table(headings, map(_row, cases), "No alarms.")


@app.command()
def tail(as_json: Json = False) -> None:
    """Print alarms as they arrive, from any daemon on this store."""
    for case in alarms.follow(open_store()):
        if as_json:
            json_lines([case.public()])
        else:
            say(describe(case.alarm, _name(case)))


def _review(alarm_id: str, verdict: Verdict, note: str | None, correct: bool) -> None:
    case = alarms.review(open_store(write=True), alarm_id, verdict, author(), note, correct)
    say(f"Alarm {case.alarm.id} for {_name(case)} is {case.review.summary()}.")


@app.command()
def confirm(alarm_id: AlarmId, note: Note = None, correct: Correct = False) -> None:
    """Record that the alarm shows the listed person."""
    _review(alarm_id, "confirmed", note, correct)


@app.command()
def reject(alarm_id: AlarmId, note: Note = None, correct: Correct = False) -> None:
    """Record that the alarm shows someone else."""
    _review(alarm_id, "rejected", note, correct)


@app.command()
def reviewers(
    count: Annotated[
        int | None, typer.Argument(min=1, max=2, metavar="[COUNT]", help="The new number: 1 or 2.")
    ] = None,
) -> None:
    """Show or set how many people must confirm an alarm."""
    store = open_store(write=count is not None)
    if count is not None:
        store.set_reviewers(count, author())
    say(f"Confirming an alarm takes {counted(store.reviewers, 'reviewer')}.")
