"""Reads the people to import from a folder or a register."""

import os
import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from watchlist.enrol.columns import Columns, missing
from watchlist.enrol.dates import DateOrder, read_expiry, span
from watchlist.enrol.request import FaceChoice, Picture, Request, details, face_choice, new_request
from watchlist.enrol.table import Table, read_table
from watchlist.errors import DataError, EntryError, WatchlistError
from watchlist.store.records import Entry
from watchlist.text import folded
from watchlist.vision.folders import files_under, people_in

_YES, _NO = {"yes", "y", "true", "1", "x"}, {"no", "n", "false", "0"}
# What a spreadsheet leaves of a broken formula, or of a long number.
_MANGLED = re.compile(r"#(N/A|[A-Z/0]+[!?]|#+)|\d[.,]\d+E\+\d+")
# A span counts from when its entry was added, and an import may take hours to get to a row.
_SPAN_SLACK_S = 86400

Cells = dict[str, list[str]]
"""A row's filled cells, by field."""


@dataclass(frozen=True)
class Options:
    """How to read a source, and the values for what it leaves out."""

    reason: str | None = None
    expires: str | None = None
    lists: list[str] | None = None
    ignore: bool | None = None
    face: FaceChoice = None
    dates: DateOrder | None = None
    encoding: str | None = None
    sheet: str | None = None
    columns: Columns = field(default_factory=Columns)


@dataclass(frozen=True)
class Listing:
    """One person in a source. `details` holds only what is stated, as it would be stored."""

    details: dict[str, Any]
    pictures: list[Picture]
    expiry: str | None = None
    """As it was written."""
    lines: tuple[int, ...] = ()

    def request(self) -> Request:
        """To enrol them, with defaults for what is not stated."""
        return new_request(self.pictures, self.details)

    def differences(self, entry: Entry) -> dict[str, Any]:
        """The stated details that the entry does not have."""
        wanted = dict(self.details)
        if self.expiry and span(self.expiry) is not None:
            end = read_expiry(self.expiry, now=datetime.fromtimestamp(entry.added))
            settled = abs(end - entry.expires) < _SPAN_SLACK_S or end < datetime.now().timestamp()
            wanted["expires"] = entry.expires if settled else end
        return {key: value for key, value in wanted.items() if value != getattr(entry, key)}


@dataclass(frozen=True)
class Problem:
    """Something that was refused. `about` holds whatever may be its person's ref or name."""

    error: WatchlistError
    lines: tuple[int, ...] = ()
    about: tuple[str, ...] = ()


@dataclass(frozen=True)
class Batch:
    """The people in a source, what could not be read, and the titles that were passed over."""

    listings: list[Listing]
    problems: list[Problem]
    table: Table = field(default_factory=lambda: Table([], {}))
    unread: list[str] = field(default_factory=list)


def from_folder(root: Path, options: Options) -> Batch:
    """Each folder is a person, and gives them their name."""
    people, loose = people_in(root)
    batch = Batch([], [Problem(DataError(f"{path}: not in a person's folder")) for path in loose])
    for name, paths in people.items():
        try:
            given = details(name, options.reason, options.expires, options.lists, options.ignore)
            pictures = [Picture(path, options.face) for path in paths]
            batch.listings.append(Listing(given, pictures, options.expires))
        except EntryError as error:
            batch.problems.append(Problem(EntryError(f"{root / name}: {error}")))
    return batch


def from_register(file: Path, options: Options, needs_refs: bool = False) -> Batch:
    """Rows with the same ref, or with none and the same name, are one person."""
    table = read_table(file, options.columns.rank, options.encoding, options.sheet)
    try:
        fields = _fields(table, options, needs_refs)
    except DataError as error:
        raise DataError(f"{file}: {error}") from None
    # An empty cell in one of these columns states the default, so that a sync can go back to it.
    if "lists" in fields and not options.lists:
        options = replace(options, lists=[])
    if "ignore" in fields and not options.ignore:
        options = replace(options, ignore=False)
    unread = [title for title, held in zip(table.titles, fields, strict=True) if title and not held]
    batch = Batch([], [], table, unread)
    rows_of: dict[tuple[str, str], dict[int, Cells]] = defaultdict(dict)
    for line, texts in table.rows.items():
        cells: Cells = defaultdict(list)
        for held, text in zip(fields, texts, strict=False):
            if held and text:
                cells[held].append(text)
        if any(texts[len(fields) :]):
            wide = DataError("more cells than columns; put quotes around any that holds a comma")
            batch.problems.append(Problem(wide, (line,), (*texts, _name(cells))))
        elif cells and texts[: len(fields)] != table.titles:
            ref = " ".join(cells["ref"])
            rows_of[ref, "" if ref else folded(_name(cells))][line] = cells
    for (ref, _), rows in rows_of.items():
        try:
            if needs_refs and not ref:
                raise EntryError("there is no ref")
            batch.listings.append(_listing(rows, file.parent, options))
        except EntryError as error:
            batch.problems.append(Problem(error, tuple(rows), (ref, *map(_name, rows.values()))))
    return batch


def _fields(table: Table, options: Options, needs_refs: bool) -> list[str | None]:
    given = [name for name in ("expires", "lists", "ignore") if getattr(options, name) is not None]
    fields = options.columns.fields(table, given)
    if needs_refs and "ref" not in fields:
        raise missing("ref", table)
    if "reason" not in fields and not options.reason:
        raise missing("reason", table, ", or give everyone one with --reason")
    return fields


def _name(cells: Cells) -> str:
    """The whole name. Beside only a first or a last name, a name column holds the other."""
    name, first, middle, last = (" ".join(cells[f]) for f in ("name", "first", "middle", "last"))
    if not name or (first and last):
        return name or " ".join(filter(None, (first, middle, last)))
    if f" {folded(first or last)} " in f" {folded(name.replace(',', ' '))} " and " " in name:
        return name
    parts = (first, middle, name) if first else (name, middle, last)
    return " ".join(filter(None, parts))


def _listing(rows: dict[int, Cells], folder: Path, options: Options) -> Listing:
    def value(held: str) -> str | None:
        """The one value that the person's rows give, if any."""
        texts = [_name(row) if held == "name" else " ".join(row[held]) for row in rows.values()]
        if len({folded(text) for text in texts if text}) > 1:
            raise EntryError(
                f"one {'ref' if first['ref'] else 'name'} has different values for {held}; "
                "make them agree, or give each person a ref of their own"
            )
        text = next(filter(None, texts), None)
        if text and _MANGLED.fullmatch(text):
            raise EntryError(f"the {held} '{text}' was mangled by a spreadsheet")
        return text

    first = next(iter(rows.values()))
    if not (reason := value("reason") or options.reason):
        raise EntryError("there is no reason; fill in the reason column, or give --reason")
    named_lists = re.findall(r"[^,;|\s][^,;|\n]*", value("lists") or "")
    ignore = value("ignore")
    given = details(
        name=value("name") or "",
        reason=reason,
        lists=named_lists or options.lists,
        ignore=_yes(ignore) if ignore else options.ignore,
        ref=value("ref"),
    )
    if expiry := value("expires") or options.expires:
        given["expires"] = read_expiry(expiry, options.dates)
    pictures = [
        Picture(path, face_choice("".join(row["face"])) or options.face)
        for row in rows.values()
        for cell in row["photo"]
        for path in _paths(folder, cell)
    ]
    return Listing(given, pictures, expiry, tuple(rows))


def _yes(text: str) -> bool:
    if text.lower() not in _YES | _NO:
        raise EntryError(f"ignore is '{text}', and must be yes or no")
    return text.lower() in _YES


def _paths(folder: Path, cell: str) -> list[Path]:
    """A cell names a file, a folder or several files, perhaps as Windows or macOS spell them."""
    for spelling in (cell, cell.replace("\\", "/")):
        for form in ("NFC", "NFD"):
            path = _path(folder, unicodedata.normalize(form, spelling))
            with suppress(OSError):  # Too long to be one name, or not ours to look at.
                if path.exists():
                    return files_under(path)
    if len(parts := re.split(r"\s*[;|\n]\s*", cell)) > 1:
        return [path for part in parts if part for path in _paths(folder, part)]
    return [_path(folder, cell)]


def _path(folder: Path, name: str) -> Path:
    """Files' names are taken to be UTF-8, whatever the locale."""
    if "\0" in name:
        raise EntryError("the photo's name holds a control character")
    return folder / os.fsdecode(name.encode())
