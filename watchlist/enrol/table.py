"""Reads a CSV or XLSX file into a header and rows of text."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, time
from functools import cache
from pathlib import Path
from typing import Any

from watchlist.errors import DataError

MAX_BYTES = 200_000_000
# Titles and notes may stand above the header.
_HEADER_WITHIN = 50
_LONGEST_HEADER = 10_000
# A sheet's stray cell far to the right would otherwise make every row that wide.
_MAX_COLUMNS = 200

Rows = dict[int, list[str]]
"""The rows that hold anything, by the line on which each starts."""

Rank = Callable[[list[str]], int]
"""How much a row looks like the header: 0 for not at all."""


@dataclass(frozen=True)
class Table:
    """The header's titles, and the rows under it."""

    titles: list[str]
    rows: Rows


def read_table(file: Path, rank: Rank, encoding: str | None, sheet: str | None) -> Table:
    """The table under the row that ranks highest. Raises `DataError` if the file is unreadable."""
    _check_size(file, file.stat().st_size)
    if file.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise DataError(f"{file}: save it as .xlsx or as 'CSV UTF-8'")
    if file.suffix.lower() in (".xlsx", ".xlsm"):
        return _from_workbook(file, rank, sheet)
    return _from_csv(file, rank, encoding or "utf-8")


def _check_size(file: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise DataError(f"{file}: holds more than the limit of {MAX_BYTES // 10**6} MB")


def _from_csv(file: Path, rank: Rank, encoding: str) -> Table:
    try:
        lines = io.StringIO(file.read_text(encoding).removeprefix("\ufeff")).readlines()
    except LookupError:
        raise DataError(f"there is no encoding '{encoding}'; try cp1252 or utf-16") from None
    except UnicodeError:
        raise DataError(
            f"{file}: not {encoding} text; save it as 'CSV UTF-8', or name its code page, "
            "as in --encoding cp1252 or --encoding utf-16"
        ) from None
    headers = [
        (next(csv.reader([line[:_LONGEST_HEADER]], delimiter=mark, skipinitialspace=True)), n, mark)
        for n, line in enumerate(lines[:_HEADER_WITHIN], 1)
        for mark in ",;\t|"
    ]
    if not headers:
        raise DataError(f"{file}: the file is empty")
    titles, start, mark = max(headers, key=lambda header: rank(header[0]))
    reader = csv.reader(lines[start:], delimiter=mark, skipinitialspace=True, strict=True)
    numbered, line = [], start + 1
    try:
        for cells in reader:
            numbered.append((line, cells))
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise DataError(f"{file}, line {line}: unpaired quotes ({error})") from None
    return Table([title.strip() for title in titles], _filled(numbered))


def _from_workbook(file: Path, rank: Rank, wanted: str | None) -> Table:
    try:
        with zipfile.ZipFile(file) as archive:
            _check_size(file, sum(member.file_size for member in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # About styles, which are not used.
            sheets = dict(_sheets(file, wanted))
    except DataError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise.
        raise DataError(
            f"{file}: not a workbook, or damaged, or locked with a password ({error})"
        ) from None
    tables = {name: _under_header(rows, rank) for name, rows in sheets.items() if rows}
    if not tables:
        raise DataError(f"{file}: the file is empty")
    ranks = {name: rank(table.titles) for name, table in tables.items()}
    best = max(ranks, key=ranks.__getitem__)
    # One known title does not make a sheet a register; two may.
    if len(rivals := [name for name in tables if ranks[name] > 1 and tables[name].rows]) > 1:
        raise DataError(f"{file}: choose a sheet with --sheet: {', '.join(rivals)}")
    return tables[best]


def _sheets(file: Path, wanted: str | None) -> Iterator[tuple[str, Rows]]:
    """The sheet asked for, or else each that is not hidden."""
    from openpyxl import load_workbook

    with file.open("rb") as stream:
        book = load_workbook(stream, read_only=True)
        results = cache(lambda: load_workbook(stream, read_only=True, data_only=True))
        if wanted and wanted not in book.sheetnames:
            raise DataError(f"{file}: no sheet '{wanted}', only {', '.join(book.sheetnames)}")
        for sheet in book.worksheets:
            if sheet.title == wanted or (not wanted and sheet.sheet_state == "visible"):
                rows = _cells(sheet)
                if any(cell.data_type == "f" for row in rows.values() for cell in row):
                    rows = _results(file, rows, _cells(results()[sheet.title]))
                texts = _filled((line, list(map(_text, rows[line]))) for line in rows)
                yield sheet.title, _unmerged(sheet, texts)


def _unmerged(sheet: Any, rows: Rows) -> Rows:
    """A cell that is merged over several rows belongs to each, and is stored only in the first."""
    from openpyxl.utils import coordinate_to_tuple

    with sheet._get_source() as source:  # A sheet that is read row by row does not list them.
        merges = re.findall(rb"mergeCell ref=\"([A-Z]+\d+):[A-Z]+(\d+)", source.read())
    for first, bottom in merges:
        top, column = coordinate_to_tuple(first.decode())
        if shown := "".join(rows.get(top, [])[column - 1 : column]):
            for line in rows.keys() & range(top + 1, int(bottom) + 1):
                rows[line] += [""] * (column - len(rows[line]))
                rows[line][column - 1] = shown
    return rows


def _cells(sheet: Any) -> dict[int, Any]:
    sheet.reset_dimensions()  # Some programs write a wrong size, which would cut rows off.
    return {line: row[:_MAX_COLUMNS] for line, row in enumerate(sheet.iter_rows(), 1) if row}


def _results(file: Path, formulas: dict[int, Any], results: dict[int, Any]) -> dict[int, Any]:
    """A formula that a program wrote and no spreadsheet worked out would read as an empty cell."""
    for line, row in formulas.items():
        for cell, result in zip(row, results[line], strict=True):
            if cell.data_type == "f" and result.value is None and result.data_type == "n":
                raise DataError(
                    f"{file}: the formula in {cell.coordinate} has no result yet; "
                    "open the file in a spreadsheet program, and save it"
                )
    return results


def _text(cell: Any) -> str:
    """The cell as the same sheet saved as CSV would have it, but with dates in one form."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime) and value.time() == time.min:
        return value.date().isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool) and value == int(value):
        zeros = re.fullmatch("0+", cell.number_format or "")
        return str(int(value)).zfill(len(zeros[0]) if zeros else 0)
    return str(value)


def _under_header(rows: Rows, rank: Rank) -> Table:
    header = max(list(rows)[:_HEADER_WITHIN], key=lambda line: rank(rows[line]))
    below = {line: cells for line, cells in rows.items() if line > header}
    # A cell to the right of the last title is in a column without one.
    untitled = max(map(len, rows.values())) - len(rows[header])
    return Table(rows[header] + [""] * untitled, below)


def _filled(numbered: Iterable[tuple[int, list[str]]]) -> Rows:
    stripped = ((line, [cell.strip() for cell in cells]) for line, cells in numbered)
    return {line: cells for line, cells in stripped if any(cells)}
