"""`report`."""

import textwrap
from pathlib import Path
from typing import Annotated

import typer

from watchlist.cli.alarms import FirstDay, LastDay
from watchlist.cli.context import open_store
from watchlist.cli.output import Csv, Json, csv_rows, json_lines, note, say, table
from watchlist.store.period import DEFAULT_DAYS, Period

app = typer.Typer()

_CSV_COLUMNS = (
    *("by", "name", "entry", "alarms", "confirmed", "rejected", "pending", "rejected_share"),
    "undecidable",
)
_TEXT_WIDTH = 100


@app.command()
def report(
    month: Annotated[
        str | None, typer.Option(metavar="YYYY-MM", help="Report on this month.")
    ] = None,
    first: FirstDay = None,
    last: LastDay = None,
    days: Annotated[
        float | None,
        typer.Option(
            min=0, metavar="DAYS", help="How far back to look.", show_default=str(DEFAULT_DAYS)
        ),
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the report as a page to print.")
    ] = None,
    as_json: Json = False,
    full: Annotated[
        bool,
        typer.Option(
            "--full",
            help="Print the whole report as one JSON object, not only cameras and entries.",
        ),
    ] = False,
    as_csv: Csv = False,
) -> None:
    """Show passages, alarms, decisions and the real false alarm rate for a period."""
    from watchlist.eval import oversight
    from watchlist.store.report import Report

    store = open_store()  # First, since it sets the time zone.
    made = Report(store, Period.chosen(month, first, last, days))
    if html:
        oversight.document(made).save(html)
        note(f"Wrote {html}.")
    if as_json or full:
        json_lines([made.public()] if full else made.lines())
    elif as_csv:
        csv_rows(_CSV_COLUMNS, made.lines())
    elif not html:
        for section in oversight.sections(made):
            say(section.heading)
            for paragraph in section.text:
                for line in textwrap.wrap(paragraph, _TEXT_WIDTH):
                    say(line)
            if section.rows.total:
                table(list(section.columns), section.cells(0, section.rows.total))
            else:
                say("None.")
            say("")
