"""What the store holds, as plain values. Times are seconds since 1970."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import zip_longest
from typing import Annotated, Any, Literal, Self

from pydantic import StringConstraints, TypeAdapter

from watchlist.text import folded, iso

DEFAULT_LIST = "default"
NEVER = 253_402_128_000.0
"""The expiry of an entry that has none: the last days that a date can name."""
State = Literal["pending", "confirmed", "rejected", "undecidable"]
"""An alarm is undecidable if its person or its picture was erased before anyone decided."""
Verdict = Literal["confirmed", "rejected"]
Id = Annotated[str, StringConstraints(pattern="^[0-9a-f]{16}$")]


def new_id() -> str:
    """Random, so that an id says nothing about the person."""
    return secrets.token_hex(8)


class Record:
    """Stored as a JSON object of its fields, which Pydantic writes and checks."""

    @classmethod
    @cache
    def _adapter(cls) -> TypeAdapter[Any]:
        return TypeAdapter(cls)

    def dump(self) -> str:
        """The stored form."""
        return self._adapter().dump_json(self).decode()

    @classmethod
    def load(cls, stored: bytes) -> Self:
        """The reverse of `dump`."""
        record: Self = cls._adapter().validate_json(stored)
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

    id: Id
    entry: Id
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

    def public(
        self, person: str | None, ref: str | None = None, lists: Sequence[str] | None = None
    ) -> dict[str, Any]:
        """The line that `run --json` prints and receivers get, given its entry's details."""
        details = {"id": self.id, "person": person, "ref": ref, "lists": lists}
        return details | vars(self) | {"time": iso(self.time)}


@dataclass(frozen=True)
class Vote:
    """What one reviewer said. A correction sets the votes before it aside."""

    by: str
    time: float
    state: Verdict
    note: str | None = None
    correction: bool = False

    def public(self) -> dict[str, Any]:
        """An item of an alarm's `reviews`."""
        return vars(self) | {"time": iso(self.time)}


@dataclass(frozen=True)
class Review(Record):
    """An alarm's state, and every vote on it, oldest first."""

    state: State = "pending"
    votes: list[Vote] = field(default_factory=list)

    @property
    def decided(self) -> bool:
        """Whether it is confirmed or rejected."""
        return self.state in ("confirmed", "rejected")

    @property
    def standing(self) -> list[Vote]:
        """The votes that the state rests on: the last, and those that agree and led up to it."""
        standing: list[Vote] = []
        for vote in self.votes:
            if vote.correction or (standing and standing[-1].state != vote.state):
                standing.clear()
            standing.append(vote)
        return standing

    def awaits(self, reviewer: str) -> bool:
        """Whether it is pending, and this reviewer has not confirmed it yet."""
        voters = {folded(vote.by) for vote in self.standing}
        return self.state == "pending" and folded(reviewer) not in voters

    def with_vote(self, vote: Vote, reviewers: int) -> "Review":
        """One rejection decides; confirming takes `reviewers` votes."""
        voted = Review("pending", [*self.votes, vote])
        enough = vote.state == "rejected" or len(voted.standing) >= reviewers
        return replace(voted, state=vote.state) if enough else voted

    def with_notes(self, notes: Sequence[str | None]) -> "Review":
        """The same votes with these notes in place of theirs. Votes beyond the notes get none."""
        pairs = zip_longest(self.votes, notes[: len(self.votes)])
        return replace(self, votes=[replace(vote, note=note) for vote, note in pairs])

    def summary(self) -> str:
        """Such as "rejected by bob", which names only those who said so."""
        voters = " and ".join(vote.by for vote in self.standing)
        if self.decided:
            return f"{self.state} by {voters}"
        if self.state == "pending" and voters:
            return f"confirmed by {voters}, and needs a second reviewer"
        return self.state


@dataclass(frozen=True)
class Case:
    """An alarm with its review, and its entry unless that has been erased."""

    alarm: Alarm
    entry: Entry | None
    review: Review
    has_face: bool = False

    def announcement(self) -> dict[str, Any]:
        """The alarm's public form, without the review."""
        if self.entry is None:
            return self.alarm.public(None)
        return self.alarm.public(self.entry.name, self.entry.ref, self.entry.lists)

    def public(self) -> dict[str, Any]:
        """The line that `alarms list --json` prints."""
        votes = [vote.public() for vote in self.review.votes]
        return self.announcement() | {"state": self.review.state, "reviews": votes}


@dataclass(frozen=True)
class User(Record):
    """A login for the review page."""

    name: str
    role: Literal["reviewer", "admin"]
    password_hash: str
