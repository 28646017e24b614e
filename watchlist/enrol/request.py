"""What an operator asks to enrol, checked before any photo is opened."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from watchlist.enrol.dates import DEFAULT_EXPIRY, parse_expiry
from watchlist.errors import EntryError
from watchlist.store.records import DEFAULT_LIST
from watchlist.text import clean_label, folded

MAX_PHOTOS = 1000
_MAX_REASON = 2000

FaceChoice = int | Literal["centre", "largest"] | None
"""Which face of a group photo: a number counts from the left, from 1."""


@dataclass(frozen=True)
class Picture:
    """A photo, and the face meant in it. With `content`, the path only names it in messages."""

    path: Path
    face: FaceChoice = None
    content: bytes | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Request:
    """One person to enrol."""

    name: str
    reason: str
    expires: float
    lists: list[str]
    ignore: bool
    pictures: list[Picture]
    ref: str | None = None


def details(
    name: str | None = None,
    reason: str | None = None,
    expires: str | None = None,
    lists: Iterable[str] | None = None,
    ignore: bool | None = None,
    ref: str | None = None,
) -> dict[str, Any]:
    """Those of an entry's details that were typed, as they are stored. An empty ref is none."""
    given: dict[str, Any] = {}
    if name is not None:
        given["name"] = label("name", name)
    if reason is not None:
        given["reason"] = label("reason", reason)
    if expires is not None:
        given["expires"] = parse_expiry(expires)
    if lists is not None:
        given["lists"] = list_names(lists)
    if ignore is not None:
        given["ignore"] = ignore
    if ref is not None:
        given["ref"] = label("ref", ref) if ref.strip() else None
    return given


def new_request(pictures: list[Picture], given: dict[str, Any]) -> Request:
    """A request from `details` that hold a name and a reason. The rest take their defaults."""
    defaults = details(expires=DEFAULT_EXPIRY, lists=[], ignore=False)
    return Request(pictures=pictures, **defaults | given)


def face_choice(text: str | None) -> FaceChoice:
    """Read `--face`, or a spreadsheet's `face` cell."""
    choice = (text or "").strip().lower()
    if choice in ("centre", "center"):
        return "centre"
    if choice == "largest":
        return "largest"
    if number := re.fullmatch(r"([1-9]\d{0,3})([.,]0+)?", choice):
        return int(number[1])
    if choice:
        raise EntryError(f"the face '{text}' must be centre, largest or a number from 1")
    return None


def label(what: str, text: str) -> str:
    """A name, ref, reason or list name, as it is stored."""
    try:
        return clean_label(text, _MAX_REASON) if what == "reason" else clean_label(text)
    except ValueError as error:
        raise EntryError(f"the {what} {error}") from None


def list_names(names: Iterable[str] | None) -> list[str]:
    """List names as they are stored: lower case, sorted, and never none."""
    return sorted({folded(label("list name", name)) for name in names or ()}) or [DEFAULT_LIST]
