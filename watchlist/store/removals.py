"""Who and what was removed, as the audit log tells it, so that nothing brings them back."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from watchlist.store.audit import AuditRecord, entries_in
from watchlist.text import folded

ACTIONS = (
    *("remove", "remove-photo", "add-photos", "sync"),
    *("remove-user", "change-user", "add-user"),
    *("revoke-token", "add-token"),
)
_KEPT = ("time", "action", "entry", "entries", "removed", "user", "token")


def photo_mark(photo_id: str) -> str:
    """Enough of a photo's id to tell it from the entry's others, and too little to identify it."""
    return photo_id[:5]


def essentials(record: AuditRecord) -> AuditRecord:
    """The part of a record that `Removals` reads."""
    return {key: record[key] for key in _KEPT if key in record}


def not_in(log: Iterable[AuditRecord], records: Iterable[AuditRecord]) -> list[AuditRecord]:
    """The records that a log lacks. A record keeps its time and action wherever it is moved."""
    known = {(record["time"], record["action"]) for record in log}
    return [record for record in records if (record["time"], record["action"]) not in known]


@dataclass
class Removals:
    """The outcome of some audit records."""

    entries: set[str] = field(default_factory=set)
    photos: dict[str, set[str]] = field(default_factory=dict)
    """Entry id -> marks."""
    logins: set[str] = field(default_factory=set)
    """Folded names whose earlier password no longer holds."""
    tokens: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, records: Iterable[AuditRecord]) -> Self:
        """What these records take away."""
        found = cls()
        for record in records:
            match record["action"]:
                case "remove":
                    found.entries.update(entries_in(record))
                case _ if record.get("removed"):
                    found.photos.setdefault(record["entry"], set()).update(record["removed"])
                case "remove-user" | "change-user":
                    found.logins.add(folded(record["user"]))
                case "revoke-token":
                    found.tokens.add(folded(record["token"]))
        return found

    def has_photo(self, entry_id: str, photo_id: str) -> bool:
        """Whether this photo was taken from this entry."""
        return photo_mark(photo_id) in self.photos.get(entry_id, ())
