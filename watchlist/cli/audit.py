"""`audit`."""

from typing import Annotated

import typer

from watchlist.cli.alarms import FirstDay, LastDay
from watchlist.cli.context import open_store
from watchlist.cli.output import Csv, Json, csv_rows, json_lines, say, table
from watchlist.store import audit
from watchlist.store.audit_index import AuditFilter, select
from watchlist.store.audit_lines import AuditLine, readable
from watchlist.store.mentions import someone_meant
from watchlist.text import iso, local, local_days

app = typer.Typer(name="audit", help="Read and check the audit log.", no_args_is_help=True)


def _row(line: AuditLine) -> tuple[object, ...]:
    people = [
        f"{entry.name} ({entry.ref or id_})" if entry else f"erased ({id_})"
        for id_, entry in line.people.items()
    ]
    if line.others:
        people.append(f"{line.others:,} more")
    what = f"{line.what} ({line.alarm})" if line.alarm else line.what
    return line.number, local(line.time), line.author, line.action, ", ".join(people), what


@app.command("list")
def list_(
    entry: Annotated[
        str | None,
        typer.Option(
            "--entry",
            "--person",
            metavar="TEXT",
            help="Only about this person: an id, or any part of a name, ref or reason.",
        ),
    ] = None,
    author: Annotated[str | None, typer.Option(metavar="NAME", help="Only by this author.")] = None,
    action: Annotated[
        str | None, typer.Option(metavar="WORD", help="Only this action, such as remove.")
    ] = None,
    first_day: FirstDay = None,
    last_day: LastDay = None,
    last: Annotated[int, typer.Option(min=0, metavar="N", help="Only the latest N.")] = 0,
    as_json: Json = False,
) -> None:
    """Show who did what, and when."""
    store = open_store()
    people = someone_meant(store, entry) if entry else None
    wanted = AuditFilter(people, author, action, *local_days(first_day, last_day))
    records = select(store, wanted, last)
    if as_json:
        json_lines(records)
    else:
        headings = ["number", "time", "author", "action", "person", "details"]
        table(headings, map(_row, readable(store, records, people or ())), "No records.")


@app.command()
def verify(
    anchor: Annotated[
        str | None,
        typer.Option(metavar="HEAD", help="A head from earlier that must still be there."),
    ] = None,
) -> None:
    """Check the hash chain, and print its head. Keep the head elsewhere, as an anchor."""
    say(f"The audit log is whole. Head: {audit.verify(open_store(), anchor)}")


@app.command()
def export(as_csv: Csv = False) -> None:
    """Print the whole log, as JSON lines with their hashes."""
    records = audit.read(open_store())
    if as_csv:
        rows = (r | {"time": iso(r["time"]), "details": audit.summary(r)} for r in records)
        csv_rows(["number", "time", "author", "action", "details", "hash"], rows)
    else:
        json_lines(records)
