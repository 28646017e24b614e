"""How the pages put times, scores and errors."""

from collections.abc import Callable
from datetime import date, datetime
from typing import Any

from watchlist.store.alarms import MAX_NOTE
from watchlist.store.records import NEVER
from watchlist.text import counted, iso, local, one_in


def sentence(message: object) -> str:
    """An error's line as a sentence. A leading file name keeps its case."""
    text = str(message)
    if text.partition(" ")[0].rstrip(":").isalpha():
        text = text[0].upper() + text[1:]
    return text if text.endswith((".", "?")) else f"{text}."


def moment(timestamp: float) -> str:
    """Such as "4 Jan, 14:02:11", with the year unless it is this one."""
    when = datetime.fromtimestamp(timestamp)
    day_shown = f"{when.day} {when:%b}" if when.year == date.today().year else day(timestamp)
    return f"{day_shown}, {when:%H:%M:%S}"


def day(timestamp: float) -> str:
    """Such as "4 Jan 2027"."""
    when = datetime.fromtimestamp(timestamp)
    return f"{when.day} {when:%b %Y}"


def expiry(timestamp: float) -> str:
    """When an entry ends."""
    return "never" if timestamp >= NEVER else f"{day(timestamp)}, {local(timestamp)[-8:-3]}"


FILTERS: dict[str, Callable[..., str]] = {
    "moment": moment,
    "day": day,
    "expiry": expiry,
    "iso": iso,
    "one_in": one_in,
    "counted": counted,
    "sentence": sentence,
    "thousands": "{:,}".format,
}
GLOBALS: dict[str, Any] = {"MAX_NOTE": MAX_NOTE}
