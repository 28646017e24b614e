"""What the store holds, as plain values. Times are seconds since 1970."""

import secrets
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, Self

from pydantic import TypeAdapter

from watchlist.text import iso

DEFAULT_LIST = "default"
NEVER = 253_402_128_000.0
"""The expiry of an entry that has none: the last days that a date can name."""
State = Literal["pending", "confirmed", "rejected"]


def new_id() -> str:
    """Random, so that an id says nothing about the person."""
    return secrets.token_hex(8)


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


class Record:
    """Stored as a JSON object of its fields, which Pydantic writes and checks."""

    def dump(self) -> str:
        """The stored form."""
        return _adapter(type(self)).dump_json(self).decode()

    @classmethod
    def load(cls, stored: bytes) -> Self:
        """The reverse of `dump`."""
        record: Self = _adapter(cls).validate_json(stored)
        return record


@dataclass(frozen=True)
class Entry(Record):
    """A listed person. Someone who is `ignore`d, such as staff, never raises an alarm."""

    id: str
    name: str
    reason: str
    author: str
    added: float
    expires: float
    lists: list[str]
    ignore: bool
    photos: list[str]
    ref: str | None = None
    """The site's own key for this person."""

    def public(self) -> dict[str, Any]:
        """The line that `list --json` prints."""
        expires = None if self.expires >= NEVER else iso(self.expires)
        return vars(self) | {"added": iso(self.added), "expires": expires}


@dataclass(frozen=True)
class StoredPhoto:
    """What is kept of an enrolment photo. Its id is a hash of the original file."""

    id: str
    jpeg: bytes
    vector: bytes


@dataclass(frozen=True)
class Alarm(Record):
    """A match. It holds no name, so that erasing the entry leaves it anonymous."""

    id: str
    entry: str
    camera: str
    time: float
    offset_s: float
    psi: float
    threshold: float
    box: list[int]
    rarity: float
    """The share of strangers who score this high against the list as it was."""
    far: float
    profile: str

    def public(self, person: str | None) -> dict[str, Any]:
        """The line that `run --json` prints and receivers get."""
        return {"id": self.id, "person": person} | vars(self) | {"time": iso(self.time)}


@dataclass(frozen=True)
class Review(Record):
    """Each vote has `by`, `time` and `state`."""

    state: State = "pending"
    votes: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class Case:
    """An alarm with its review, and its entry unless that has been erased."""

    alarm: Alarm
    entry: Entry | None
    review: Review

    def public(self) -> dict[str, Any]:
        """The line that `alarms list --json` prints."""
        votes = [vote | {"time": iso(vote["time"])} for vote in self.review.votes]
        line = self.alarm.public(self.entry.name if self.entry else None)
        return line | {"state": self.review.state, "reviews": votes}


@dataclass(frozen=True)
class User(Record):
    """A login for the review page."""

    name: str
    role: Literal["reviewer", "admin"]
    password_hash: str
