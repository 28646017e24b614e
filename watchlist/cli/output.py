"""Results go to stdout, and everything else to stderr. Users' text is printed as text."""

import csv
import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any

import typer
from rich.cells import cell_len

from watchlist.text import cell, printable

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Csv = Annotated[bool, typer.Option("--csv", help="Print CSV for a spreadsheet.")]

_WIDEST_PADDED = 48


def say(text: str) -> None:
    """One line of result."""
    print(printable(text), flush=True)


def note(text: str) -> None:
    """One line that is not a result."""
    print(printable(text), file=sys.stderr)


def complain(text: str) -> None:
    """One line about something that failed."""
    note(f"error: {text}")


def json_lines(rows: Iterable[object]) -> None:
    """A line of JSON for each row."""
    for row in rows:
        sys.stdout.write(json.dumps(row) + "\n")
    sys.stdout.flush()


def csv_rows(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    """CSV whose byte order mark tells Excel that it is UTF-8."""
    sys.stdout.write("\ufeff")
    writer = csv.writer(sys.stdout, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(columns)
    for row in rows:
        values = (row[column] for column in columns)
        writer.writerow(cell(", ".join(map(str, v)) if isinstance(v, list) else v) for v in values)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], empty: str = "") -> None:
    """Aligned columns, never cut short. Rich's own tables take minutes for a long list."""
    lines = [[printable(str(value)) for value in row] for row in rows]
    if not lines:
        note(empty)
        return
    if headings:
        lines.insert(0, [heading.upper() for heading in headings])
    sizes = [[len(text) if text.isascii() else cell_len(text) for text in line] for line in lines]
    widths = [min(max(column), _WIDEST_PADDED) for column in zip(*sizes, strict=True)]
    for line, row in zip(lines, sizes, strict=True):
        padded = (t + " " * (w - s) for t, s, w in zip(line, row, widths, strict=True))
        sys.stdout.write("  ".join(padded).rstrip() + "\n")
