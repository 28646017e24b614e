"""Adds the people and photos of a source that are new, and changes no entry's details."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from watchlist.enrol.enroller import Enroller, Outcome
from watchlist.enrol.prepared import Prepared
from watchlist.enrol.request import Request
from watchlist.enrol.sources import Listing, Problem
from watchlist.enrol.table import Table
from watchlist.errors import EntryError
from watchlist.progress import each
from watchlist.text import cell


def merge_all(
    enroller: Enroller, listings: list[Listing], now: float, look_alike: bool
) -> Iterator[tuple[Listing, Outcome]]:
    """Each person is stored as soon as their photos are read, so a repeat carries on from there."""

    def read(request: Request) -> Prepared | None:
        if request.expires <= now:
            return None
        return enroller.prepare(request.pictures, enroller.candidates(request))

    requests = [listing.request() for listing in listings]
    ready = each(read, requests, "Importing")
    for listing, request, prepared in zip(listings, requests, ready, strict=True):
        if prepared is None:
            passed = EntryError(f"the expiry '{listing.expiry}' is not in the future")
            yield listing, Outcome("refused", None, [passed])
        else:
            yield listing, enroller.merge(request, prepared, look_alike)


def write_refused(target: Path, table: Table, problems: Iterable[Problem]) -> None:
    """A CSV file with each refused row's line and problems, and then its own cells."""
    causes: dict[int, list[str]] = defaultdict(list)
    for problem in problems:
        for line in problem.lines:
            causes[line].append(str(problem.error))
    with target.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(map(cell, ["line", "problem", *table.titles]))
        for line in sorted(causes):
            writer.writerow(map(cell, [line, "; ".join(causes[line]), *table.rows[line]]))
