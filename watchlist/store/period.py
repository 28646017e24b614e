"""The time that a report covers. Days and months are those of the site's time zone."""

import time
from calendar import monthrange
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Self

from watchlist.errors import DataError
from watchlist.store.records import NEVER
from watchlist.text import local_days

DEFAULT_DAYS = 30


@dataclass(frozen=True)
class Period:
    """From `start` up to, but not including, `end`."""

    start: float
    end: float

    @classmethod
    def chosen(
        cls,
        month: str | None = None,
        first: str | None = None,
        last: str | None = None,
        days: float | None = None,
    ) -> Self:
        """A month, or from one day to another with both included, or the latest `days`."""
        if [bool(month), bool(first or last), days is not None].count(True) > 1:
            raise DataError("give a month, or dates, or a number of days, but only one of these")
        start, end = local_days(*(_first_and_last(month) if month else (first, last)))
        end = min(midnight(date.today() + timedelta(days=1)) if end is None else end, NEVER)
        if month or first or last:
            start = max(start or 0, 0)
            if start >= end:
                raise DataError("the period is in the future, or before 1970")
            return cls(start, end)
        if days is not None and not days >= 0:
            raise DataError("the number of days must be 0 or more")
        return cls(max(time.time() - 86400 * (DEFAULT_DAYS if days is None else days), 0), end)

    def days(self) -> list[date]:
        """Every day that the period touches."""
        first, last = date.fromtimestamp(self.start), date.fromtimestamp(self.end - 1)
        return [first + timedelta(days=number) for number in range((last - first).days + 1)]


def midnight(day: date) -> float:
    """When a day begins."""
    return datetime(day.year, day.month, day.day).timestamp()


def _first_and_last(month: str) -> tuple[str, str]:
    try:
        first = datetime.strptime(month.strip(), "%Y-%m").date()
    except ValueError:
        raise DataError(f"'{month}' is not a month; write it as 2030-12") from None
    return str(first), str(first.replace(day=monthrange(first.year, first.month)[1]))
