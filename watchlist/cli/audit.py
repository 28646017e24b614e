"""`audit`."""

from typing import Annotated

import typer

from watchlist.cli.context import open_store
from watchlist.cli.output import Csv, Json, csv_rows, json_lines, say, table
from watchlist.store import audit
from watchlist.text import iso, local

app = typer.Typer(name="audit", help="Read and check the audit log.", no_args_is_help=True)


@app.command("list")
def list_(
    entry: Annotated[str | None, typer.Option(metavar="ID", help="Only about this entry.")] = None,
    last: Annotated[int, typer.Option(min=0, help="Only among the latest N.")] = 0,
    as_json: Json = False,
) -> None:
    """Show who did what, and when."""
    records = (r for r in audit.read(open_store(), -last) if not entry or audit.names(r, entry))
    if as_json:
        json_lines(records)
    else:
        table(
            ["number", "time", "author", "action", "details"],
            (
                (r["number"], local(r["time"]), r["author"], r["action"], audit.summary(r))
                for r in records
            ),
            "No records.",
        )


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
