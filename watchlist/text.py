"""Text that users give, and text that is shown to them."""

import re
import unicodedata
from datetime import UTC, date, datetime, timedelta

from watchlist.errors import DataError

# Controls, bidirectional overrides and bytes that were not text: all can forge terminal output.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# Drops combining accents, and spells out the Latin letters whose stroke Unicode does not split off.
_BARE = dict.fromkeys(range(0x300, 0x370), "") | str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "\u0131": "i", "\u2019": "'"}
    | {"æ": "ae", "œ": "oe", "þ": "th"}
)
_PLURALS = {"entry": "entries", "different person": "different people"}


def clean_label(text: str, limit: int = 200) -> str:
    """One composed line with single spaces. Raises `ValueError` if that is not possible."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    if not text:
        raise ValueError("is empty")
    if len(text) > limit:
        raise ValueError(f"is longer than the limit of {limit} characters")
    if _UNSAFE.search(text):
        raise ValueError("holds a control character, or bytes that are not UTF-8")
    return text


def folded(text: str) -> str:
    """The form in which names are compared: case, composition and spacing do not count."""
    return " ".join(unicodedata.normalize("NFKC", printable(text).casefold()).split())


def unaccented(text: str) -> str:
    """The form in which text is searched: `folded`, and accents do not count either."""
    if text.isascii():
        return folded(text)
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", folded(text)).translate(_BARE))


def words(text: str) -> str:
    """The `unaccented` text with a single space in place of any punctuation."""
    return " ".join(re.findall(r"\w+", unaccented(text)))


def printable(text: str) -> str:
    """The text on one line, with whatever a terminal would act on written as an escape."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def cell(value: object) -> object:
    """A CSV value that a spreadsheet shows as text, even if it looks like a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip()[:1] in tuple("=+-@") else value


def iso(timestamp: float) -> str:
    """For programs: RFC 3339, in UTC."""
    return datetime.fromtimestamp(timestamp, UTC).isoformat(timespec="milliseconds")


def local(timestamp: float) -> str:
    """For people: the machine's time zone, to the second."""
    return f"{datetime.fromtimestamp(timestamp):%Y-%m-%d %H:%M:%S}"


def local_days(first: str | None, last: str | None) -> tuple[float | None, float | None]:
    """When the `first` day starts and the `last` one ends, in local time. Either may be empty."""
    since, until = _midnight(first, 0), _midnight(last, 1)
    if since is not None and until is not None and since >= until:
        raise DataError(f"the period ends on {last}, before it starts")
    return since, until


def _midnight(day: str | None, days_later: int) -> float | None:
    if not day:
        return None
    try:
        chosen = date.fromisoformat(day.strip()) + timedelta(days_later)
        return datetime(chosen.year, chosen.month, chosen.day).timestamp()
    except (ValueError, OverflowError):
        raise DataError(f"'{day}' is not a date; write it as 2030-12-31") from None


def one_in(share: float) -> str:
    """A rate as odds to one figure, such as "about 1 stranger in 20,000"."""
    if share < 1e-6:
        return "fewer than 1 stranger in a million"
    return f"about 1 stranger in {float(f'{1 / share:.0e}'):,.0f}"


def counted(number: int, noun: str) -> str:
    """Such as "1 photo" and "2,000 photos"."""
    return f"{number:,} {noun if number == 1 else _PLURALS.get(noun, noun + 's')}"


def percent(share: float | None, digits: int = 1) -> str:
    """A fraction for a table; a dash if there was nothing to measure."""
    return "-" if share is None else f"{share:.{digits}%}"
