"""Reads the CSV file that says which group each person of a data set is in."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from unicodedata import normalize

from watchlist.errors import DataError
from watchlist.text import folded

_WHO = ("file", "filename", "photo", "name", "person")


@dataclass(frozen=True)
class Groups:
    """People are named as `key` names them."""

    group: dict[str, str] = field(default_factory=dict)
    subgroup: dict[str, str] = field(default_factory=dict)
    repeats: list[tuple[str, str]] = field(default_factory=list)
    """Pairs that are one person, and so are not strangers to each other."""


def key(name: str) -> str:
    """A photo's file name or a person's folder, without the folders above it."""
    return folded(PureWindowsPath(name.strip()).name)


def read_groups(path: Path, names: Sequence[str]) -> Groups:
    """From the columns `file` and `group`, and optionally `subgroup` and `same_as`.

    Rows about people who are not among `names` are passed over.
    """
    known, groups, spelling = set(map(key, names)), Groups(), dict[str, str]()
    for line, who, group, subgroup, same_as in _rows(path):
        if who not in known:
            continue
        if group:
            group = spelling.setdefault(folded(group), normalize("NFC", " ".join(group.split())))
            if groups.group.setdefault(who, group) != group:
                raise DataError(f"{path}, line {line}: {who} is in two groups")
        if subgroup and groups.subgroup.setdefault(who, subgroup) != subgroup:
            raise DataError(f"{path}, line {line}: {who} is in two subgroups")
        groups.repeats.extend((who, other) for other in map(key, same_as) if other in known)
    if not groups.group:
        raise DataError(f"{path} gives a group to nobody in the folder, such as {names[0]}")
    return groups


def _rows(path: Path) -> Iterator[tuple[int, str, str, str, list[str]]]:
    try:
        lines = path.read_text("utf-8-sig").splitlines(keepends=True)
    except UnicodeDecodeError:
        raise DataError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from None
    for delimiter in ",;\t":
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        try:
            header = next((row for row in reader if "group" in map(_column, row)), [])
            columns = list(map(_column, header))
            if who := next((name for name in _WHO if name in columns), None):
                for row in reader:
                    cells = dict(zip(columns, map(str.strip, row), strict=False))
                    yield (
                        reader.line_num,
                        key(cells.get(who, "")),
                        cells.get("group", ""),
                        folded(cells.get("subgroup", "")),
                        cells.get("sameas", "").split("|"),
                    )
                return
        except csv.Error as error:
            raise DataError(f"{path}, line {reader.line_num}: {error}") from None
    raise DataError(f"{path} needs a header with the columns file and group")


def _column(heading: str) -> str:
    """So that `Same as`, `same-as` and `same_as` are one."""
    return "".join(filter(str.isalnum, folded(heading)))
