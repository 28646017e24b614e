"""Long tables come a page at a time, and say how long they are."""

from dataclasses import dataclass
from urllib.parse import urlencode

from flask import request

ROWS = 50
"""Few enough for a phone to load with their pictures."""

_LAST_PAGE = 1_000_000  # Keeps a mistyped number within what the store takes as an offset.


def link(**changes: object) -> str:
    """This page's address, with some of its query changed."""
    return f"?{urlencode(request.args.to_dict() | changes)}"


@dataclass(frozen=True)
class Pager:
    """Which rows of a table the query's `argument` asks for. Pages count from 1."""

    argument: str = "page"
    rows: int = ROWS

    @property
    def page(self) -> int:
        """The page asked for."""
        return min(max(request.args.get(self.argument, 1, int), 1), _LAST_PAGE)

    @property
    def start(self) -> int:
        """How many rows come before it."""
        return (self.page - 1) * self.rows

    def link(self, page: int) -> str:
        """The address of another page, with the same filters."""
        return link(**{self.argument: page})
