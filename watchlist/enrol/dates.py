"""Reads an expiry as people write it, and refuses to guess."""

import re
from contextlib import suppress
from datetime import datetime, time, timedelta
from enum import StrEnum

from dateutil import parser
from dateutil.relativedelta import relativedelta

from watchlist.enrol.refusals import DateOrderError
from watchlist.errors import EntryError
from watchlist.store.records import NEVER

DEFAULT_EXPIRY = "1y"
# Dates beyond these are slips, or what another system writes for "no date": 1970, 1900 or 9999.
_MAX_YEARS, _FIRST_YEAR = 100, 2001
_UNITS = {
    "seconds": "s|sec|second",
    "minutes": "min|minute",
    "hours": "h|hr|hour",
    "days": "d|day",
    "weeks": "w|wk|week",
    "months": "mo|month",
    "years": "y|yr|year",
}
_UNIT = "|".join(f"(?P<{unit}>{spellings})" for unit, spellings in _UNITS.items())
_SPAN = re.compile(rf"(\d{{1,12}})\s*(?:{_UNIT})s?")
_NUMERIC = re.compile(r"(\d{1,4})[-/.] ?(\d{1,2})[-/.] ?(\d{1,4})\.?(?:[ t,]+(.*))?")
_SPREADSHEET_DAY_ZERO = datetime(1899, 12, 30)


class DateOrder(StrEnum):
    """The order of day, month and year in dates such as 01/02/2030."""

    DMY = "dmy"
    MDY = "mdy"
    YMD = "ymd"


def parse_expiry(text: str, order: DateOrder | None = None, now: datetime | None = None) -> float:
    """`read_expiry`, which must be in the future."""
    now = now or datetime.now()
    if (expires := read_expiry(text, order, now)) <= now.timestamp():
        raise EntryError(f"the expiry '{text}' is not in the future")
    return expires


def read_expiry(text: str, order: DateOrder | None = None, now: datetime | None = None) -> float:
    """`never`, a span such as `90d`, or a date, which lasts to that day's end in local time."""
    now, words = now or datetime.now(), " ".join(text.lower().split())
    if words == "never":
        return NEVER
    try:
        length = span(words)
        moment = _moment(words, order) if length is None else now + length
        if moment.year > now.year + _MAX_YEARS:
            raise EntryError(
                f"the expiry '{text}' is more than {_MAX_YEARS} years away; "
                "write never if that is meant"
            )
        if moment.year < _FIRST_YEAR:
            raise EntryError(f"the expiry '{text}' is not in the future, nor a recent date")
        if moment.time() == time.min and not moment.tzinfo:  # Spreadsheets add 00:00 to a day.
            moment += timedelta(days=1, seconds=-1)
        return moment.timestamp()
    except (ValueError, OverflowError):
        raise EntryError(
            f"cannot read the expiry '{text}': write a date as 2030-06-30, a span as "
            "30min, 12h, 90d, 6mo or 1y, or never"
        ) from None


def span(text: str) -> relativedelta | None:
    """How long a text such as `90d` says, or None if it is not a span."""
    if found := _SPAN.fullmatch(text.strip().lower()):
        return relativedelta(**{found.lastgroup: int(found[1])})  # type: ignore[arg-type]
    return None


def _moment(text: str, order: DateOrder | None) -> datetime:
    if re.fullmatch(r"[4-9]\d{4}", text):
        return _SPREADSHEET_DAY_ZERO + timedelta(days=int(text))
    if numeric := _NUMERIC.fullmatch(text):
        day = _date(numeric.groups()[:3], order, text)
        if not numeric[4]:
            return day
        text = f"{day:%Y-%m-%d} {numeric[4]}"
    elif not re.search(r"[a-z]{3}|^\d{8}(t|$)", text):
        raise ValueError
    # Whatever the text leaves out comes from the default, so two defaults must agree.
    first, second = (parser.parse(text.upper(), default=datetime(2000 + n, n, n)) for n in (1, 3))
    if first != second:
        raise ValueError
    return first


def _date(parts: tuple[str, ...], order: DateOrder | None, text: str) -> datetime:
    readings = set()
    for layout in [order] if order and len(parts[0]) < 4 else DateOrder:
        day, month, year = (parts[layout.index(letter)] for letter in "dmy")
        if len(year) in (2, 4):
            with suppress(ValueError):
                readings.add(datetime(int(f"20{year}"[-4:]), int(month), int(day)))
    if len(readings) > 1:
        dates = " or ".join(f"{reading:%Y-%m-%d}" for reading in sorted(readings))
        raise DateOrderError(f"the expiry '{text}' may be {dates}: write it that way")
    if not readings:
        raise ValueError
    return readings.pop()
