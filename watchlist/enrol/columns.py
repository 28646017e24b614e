"""Says which field each column of a register holds, and refuses to pass over one that may count."""

import re
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from watchlist.enrol.dates import DateOrder, read_expiry
from watchlist.enrol.table import Table
from watchlist.errors import DataError, EntryError
from watchlist.text import unaccented

_NUMBER = r"(id|no|nr|number|ref|key)"
FIELDS = {
    "name": r"(full |person |persons |customer |display )?name|person|nom|nombre|naam",
    "first": r"(first|given|fore|christian) ?names?|first|vorname|prenom|voornaam",
    "middle": r"middle ?(names?|initial)",
    "last": r"(last|family|sur) ?names?|last|nachname|familienname|apellidos?|achternaam",
    "photo": r"(photo(graph)?|image|picture|file|foto|bild)s?( ?(path|file|name))* ?\d*",
    "reason": r"(ban |barring )?reason( for (ban|barring|exclusion|listing))?|grund|motif|motivo",
    "expires": r"(expires|expiry|expiration)( ?(date|on|at))?|(ban )?(ends?|end ?date)"
    r"|((banned|barred|excluded|listed|valid) ?)?(until|till)|valid to",
    "lists": r"(watch ?)?lists?",
    "ignore": r"ignored?",
    "face": r"face",
    "ref": rf"(ref|reference)( {_NUMBER})?|id|(member|membership|customer|person) ?{_NUMBER}",
}
"""Each field's usual titles, in lower case and without accents or punctuation."""

_TITLE_HINTS = {
    "expires": (
        r"expir|until|perman|indefinit|\b(till|ban\w* to|lift\w*|ends?|bis)\b"
        r"|\b(duration|length|term|period|years|months|weeks|days)\b"
    ),
    "lists": r"\b(lists?|groups?|zones?|areas?|category)\b",
    "ignore": r"\b(ignor\w*|staff|exempt|allowed|whitelist\w*)\b",
    "last": r"name\b",
}
# Enough of a column's cells to tell what it holds.
_SAMPLE = 200
_FOR_GOOD = re.compile(r"(?i)perman\w*|life(time)?|indefinite\w*|for ?ever")
_WORDS = re.compile(r"[^\W\d_]+([ '\u2019-][^\W\d_]+)?")


@dataclass(frozen=True)
class Columns:
    """What the operator said: the field for some titles, and titles that are not to be read."""

    mapped: Mapping[str, str] = field(default_factory=dict)
    skipped: Collection[str] = ()

    @classmethod
    def parse(cls, pairs: Collection[str], skipped: Collection[str]) -> "Columns":
        """From texts such as `expires=Banned until`."""
        mapped = {}
        for pair in pairs:
            name, _, title = pair.partition("=")
            if name.strip().lower() not in FIELDS or not title.strip():
                raise DataError(f"'{pair}' is not FIELD=TITLE; the fields are {', '.join(FIELDS)}")
            mapped[_key(title)] = name.strip().lower()
        return cls(mapped, [_key(title) for title in skipped])

    def rank(self, titles: list[str]) -> int:
        """How many fields a row would name, were it the header."""
        return len({self._field(title) for title in titles} - {None})

    def fields(self, table: Table, given: Collection[str]) -> list[str | None]:
        """Each column's field. `given` are the fields that have a value for the whole file."""
        keys = [_key(title) for title in table.titles]
        fields = [self._field(title) for title in table.titles]
        if not any(fields):
            raise DataError(
                "no header row with the columns name and photo; if they have other titles, "
                "say so with --column 'name=TITLE' --column 'photo=TITLE'"
            )
        if "ref" in keys and self._field("ref") == "ref":  # An id beside it is some other key.
            fields = [
                None if held == "ref" and key != "ref" else held
                for key, held in zip(keys, fields, strict=True)
            ]
        for key in self.mapped:
            if key not in keys:
                raise DataError(f"there is no column '{key}'; {_found(table)}")
        for name in FIELDS:
            if name != "photo" and fields.count(name) > 1:
                titles = (t for t, held in zip(table.titles, fields, strict=True) if held == name)
                raise DataError(
                    f"two columns are for {name}: {' and '.join(titles)}; "
                    f"choose one with --column '{name}=TITLE'"
                )
        if not {"name", "first"} & set(fields):
            raise missing("name", table)
        if "photo" not in fields:
            raise missing("photo", table)
        for index, key in enumerate(keys):
            if not fields[index] and key not in self.skipped:
                _check_unread(table, index, fields, given)
        return fields

    def _field(self, title: str) -> str | None:
        key = _key(title)
        if key in self.mapped or key in self.skipped:
            return self.mapped.get(key)
        usual = (name for name, pattern in FIELDS.items() if re.fullmatch(pattern, key))
        return next((name for name in usual if name not in self.mapped.values()), None)


def missing(name: str, table: Table, other_way: str = "") -> DataError:
    """The refusal of a file that lacks a required column."""
    return DataError(
        f"there is no {name} column; {_found(table)}. "
        f"Name it with --column '{name}=TITLE'{other_way}"
    )


def _found(table: Table) -> str:
    return f"the columns are {', '.join(filter(None, table.titles))}"


def _key(title: str) -> str:
    """A title as it is compared. A remark in brackets, such as "(optional)", does not count."""
    return unaccented(re.sub(r"(?<=.)\(.*\)|[\W_]", " ", title))


def _check_unread(
    table: Table, index: int, fields: list[str | None], given: Collection[str]
) -> None:
    """Refuse a column that nothing reads, if it may hold what would otherwise be defaulted."""
    title = table.titles[index]
    wanted = [name for name in _TITLE_HINTS if name not in given]
    if "last" in fields or not _halves_of_names(table, fields):
        wanted.remove("last")
    for name in wanted:
        cells = _sample(table, index, fields.index(name) if name in fields else None)
        hinted = re.search(_TITLE_HINTS[name], f"{_key(title)} {title.lower()}")
        if cells and (hinted or _may_be(name, cells)):
            what = {"expires": "the expiry", "last": "the rest of the name"}.get(name, name)
            if not title:
                raise DataError(
                    f"column {index + 1} may hold {what}, but has no title; give it one"
                )
            mend = f"read it with --column '{name}={title}'"
            if name in fields:
                mend = f"fill in the empty cells of '{table.titles[fields.index(name)]}'"
            raise DataError(
                f"the column '{title}' may hold {what}; {mend}, "
                f"or leave it out with --skip-column '{title}'"
            )


def _sample(table: Table, index: int, unless: int | None = None) -> list[str]:
    """A column's filled cells, apart from the rows in which the column `unless` is filled."""
    rows = (r for r in table.rows.values() if unless is None or not any(r[unless : unless + 1]))
    cells = (row[index] for row in rows if index < len(row))
    return list(islice(filter(None, cells), _SAMPLE))


def _halves_of_names(table: Table, fields: list[str | None]) -> bool:
    """Whether the names that are read may be only first names."""
    if "name" not in fields:
        return True
    names = _sample(table, fields.index("name"))
    return "first" not in fields and 2 * sum(" " not in name for name in names) > len(names)


def _may_be(name: str, cells: list[str]) -> bool:
    if name == "expires":
        if any(_FOR_GOOD.fullmatch(cell) for cell in cells):
            return True
        # A number may be a spreadsheet's date, but is far more often a number.
        return any(_is_future(cell) for cell in cells if not cell.isdecimal())
    if name == "last":
        return 2 * sum(bool(_WORDS.fullmatch(c)) and not c.islower() for c in cells) > len(cells)
    return False


def _is_future(cell: str) -> bool:
    """Whether some reading of the cell is later than tomorrow. Today is when things are noted."""
    for order in (DateOrder.DMY, DateOrder.MDY):
        with suppress(EntryError):
            if read_expiry(cell, order) > time.time() + 2 * 86400:
                return True
    return False
