"""What an operator asks to enrol, checked before any photo is opened."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from watchlist.errors import EntryError
from watchlist.store.records import DEFAULT_LIST
from watchlist.text import clean_label, folded

MAX_PHOTOS = 1000
_MAX_REASON = 2000

FaceChoice = int | Literal["centre", "largest"] | None
"""Which face of a group photo: a number counts from the left, from 1."""


@dataclass(frozen=True)
class Picture:
    """A photo file, and the face meant in it."""

    path: Path
    face: FaceChoice = None


@dataclass(frozen=True)
class Request:
    """One person to enrol."""

    name: str
    reason: str
    expires: float
    lists: list[str]
    ignore: bool
    pictures: list[Picture]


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
    """A name, reason or list name, as it is stored."""
    try:
        return clean_label(text, _MAX_REASON) if what == "reason" else clean_label(text)
    except ValueError as error:
        raise EntryError(f"the {what} {error}") from None


def list_names(names: Iterable[str] | None) -> list[str]:
    """List names as they are stored: lower case, sorted, and never none."""
    return sorted({folded(label("list name", name)) for name in names or ()}) or [DEFAULT_LIST]
