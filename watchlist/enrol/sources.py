"""Reads the people to import from a folder or a CSV file."""

import csv
import io
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from watchlist.enrol.dates import DateOrder, parse_expiry
from watchlist.enrol.request import FaceChoice, Picture, Request, face_choice, label, list_names
from watchlist.errors import DataError, EntryError
from watchlist.text import folded
from watchlist.vision.folders import files_under, people_in

MAX_CSV_BYTES = 200_000_000
_HEADER_WITHIN = 50
_COLUMNS = {
    "name": r"(full )?name",
    "photo": r"(photo|image|picture|file)s?( ?(path|file|name))? ?\d*",
    "reason": r"reason",
    "expires": r"(expires|expiry|expiration)( (date|on|at))?",
    "lists": r"lists?",
    "ignore": r"ignored?",
    "face": r"face",
    "ref": r"ref|reference|id",
}
_YES, _NO = {"yes", "y", "true", "1", "x"}, {"no", "n", "false", "0"}

Row = dict[str, list[str]]


@dataclass
class Batch:
    """The people who can be enrolled, and a line for each thing that cannot or was passed over."""

    requests: list[Request] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def from_folder(root: Path, defaults: Request, face: FaceChoice) -> Batch:
    """Each folder is a person, and gives them their name."""
    people, loose = people_in(root)
    batch = Batch(problems=[f"{path}: not in a person's folder" for path in loose])
    for name, paths in people.items():
        try:
            pictures = [Picture(path, face) for path in paths]
            batch.requests.append(replace(defaults, name=label("name", name), pictures=pictures))
        except EntryError as error:
            batch.problems.append(f"{root / name}: {error}")
    return batch


def from_csv(file: Path, defaults: Request, face: FaceChoice, order: DateOrder | None) -> Batch:
    """Rows with the same name and `ref` are one person. Empty cells take the defaults."""
    batch = Batch()
    people: dict[tuple[str, ...], dict[int, Row]] = defaultdict(dict)
    for line, row in _rows(file, batch).items():
        people[folded(" ".join(row["name"])), *row["ref"]][line] = row
    for rows in people.values():
        try:
            batch.requests.append(_request(list(rows.values()), file.parent, defaults, face, order))
        except EntryError as error:
            batch.problems.append(f"{file}, line {', '.join(map(str, rows))}: {error}")
    return batch


def _request(
    rows: list[Row], folder: Path, defaults: Request, face: FaceChoice, order: DateOrder | None
) -> Request:
    def value(column: str) -> str:
        values = {" ".join(cell.split()) for row in rows for cell in row[column]}
        if len(values) > 1:
            raise EntryError(
                f"one name has different values for {column}; make them agree, or tell two "
                "people apart with a ref column"
            )
        return values.pop() if values else ""

    reason, expires, lists = value("reason") or defaults.reason, value("expires"), value("lists")
    if not reason:
        raise EntryError("there is no reason; fill in the reason column, or give --reason")
    if (ignore := value("ignore").lower()) and ignore not in _YES | _NO:
        raise EntryError(f"ignore is '{ignore}', and must be yes or no")
    return Request(
        name=label("name", " ".join(rows[0]["name"])),
        reason=label("reason", reason),
        expires=parse_expiry(expires, order) if expires else defaults.expires,
        lists=list_names(re.findall(r"[^,;|\s][^,;|]*", lists)) if lists else defaults.lists,
        ignore=ignore in _YES if ignore else defaults.ignore,
        pictures=[
            Picture(path, face_choice("".join(row["face"])) or face)
            for row in rows
            for cell in row["photo"]
            for path in _paths(folder, cell)
        ],
    )


def _paths(folder: Path, cell: str) -> list[Path]:
    """A cell names a file, a folder or several files, perhaps as Windows or macOS spell them."""
    for spelling in (cell, cell.replace("\\", "/")):
        for form in ("NFC", "NFD"):
            path = folder / unicodedata.normalize(form, spelling)
            if len(path.name.encode()) < 256 and path.exists():
                return files_under(path)
    if len(parts := re.split(r"\s*[;|\n]\s*", cell)) > 1:
        return [path for part in parts if part for path in _paths(folder, part)]
    return [folder / cell]


def _rows(file: Path, batch: Batch) -> dict[int, Row]:
    """The filled cells of each row under the header, by line number and column."""
    if file.stat().st_size > MAX_CSV_BYTES:
        raise DataError(f"{file}: larger than the limit of {MAX_CSV_BYTES // 10**6} MB")
    try:
        text = file.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise DataError(f"{file}: not UTF-8 text; save it as 'CSV UTF-8'") from None
    lines = io.StringIO(text).readlines()
    start, delimiter, titles = _header(file, lines)
    columns = [_column(title) for title in titles]
    if twice := [c for c in _COLUMNS if c != "photo" and columns.count(c) > 1]:
        raise DataError(f"{file}: two columns are for {twice[0]}")
    if unknown := [title for title, c in zip(titles, columns, strict=True) if title and not c]:
        batch.notes.append(f"{file}: columns not used: {', '.join(unknown)}")

    rows = {}
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            row: Row = defaultdict(list)
            for column, cell in zip(columns, cells, strict=False):
                if column and cell.strip():
                    row[column].append(cell.strip())
            if "".join(cells[len(columns) :]).strip():
                batch.problems.append(
                    f"{file}, line {start + reader.line_num}: more cells than columns; "
                    f"put quotes around any cell that holds '{delimiter}'"
                )
            elif row and [_column(cell) for cell in cells] != columns:
                rows[start + reader.line_num] = row
    except csv.Error as error:
        raise DataError(
            f"{file}, line {start + reader.line_num}: unpaired quotes ({error})"
        ) from None
    return rows


def _header(file: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    """The first line that names both needed columns; titles may stand above it."""
    for number, line in enumerate(lines[:_HEADER_WITHIN], 1):
        for delimiter in ",;\t|":
            titles = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True))
            if {"name", "photo"} <= set(map(_column, titles)):
                return number, delimiter, titles
    raise DataError(f"{file}: no header row with the columns name and photo")


def _column(title: str) -> str | None:
    title = folded(re.sub(r"[\W_]", " ", title))
    return next((name for name, pattern in _COLUMNS.items() if re.fullmatch(pattern, title)), None)
