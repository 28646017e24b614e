"""Audit records as people read them. Names are looked up now, so an erased person has none."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from watchlist.store import audit, entries
from watchlist.store.audit import AuditRecord
from watchlist.store.records import NEVER, Entry
from watchlist.store.store import Store
from watchlist.text import counted, local

_PEOPLE_NAMED = 3  # One record can be about hundreds.
_ACTIONS = {
    "add": "Added to the list",
    "renew": "Changed the expiry",
    "remove": "Erased",
    "expire": "Erased on expiry",
    "add-photos": "Added photos",
    "remove-photo": "Erased a photo",
    "export": "Exported",
    "restore": "Restored from an export",
    "add-user": "Added a login",
    "change-user": "Changed a login",
    "remove-user": "Removed a login",
    "add-token": "Added an API token",
    "revoke-token": "Revoked an API token",
    "activate-profile": "Activated a profile",
    "roll-back-profile": "Went back to an earlier profile",
    "discard-dead-letters": "Discarded dead letters",
    "run-start": "Started a daemon",
    "run-reload": "Reloaded a daemon",
    "trial": "Ran a walk test",
    "run-stop": "Stopped a daemon",
    "reembed": "Changed the face model",
    "camera-retire": "Retired a camera",
    "set-rules": "Changed the store's rules",
    "remove-again": "Removed again what a loss had brought back",
    "find-loss": "Found that the store had lost data",
    "accept-loss": "Accepted the loss of data",
}
_FIELDS = {"expires": "expiry", "ignore": "alarm setting"}
# Shown in another column, in the phrase, or only of use to the program.
_UNSAID = {"number", "time", "author", "action", "hash", "was", "entry", "entries"}
_UNSAID |= {"alarm", "verdict", "before", "fields", "removed"}


@dataclass(frozen=True)
class AuditLine:
    """`people` has None for someone erased, and `others` counts those whom it leaves out."""

    number: int
    time: float
    author: str
    action: str
    what: str
    alarm: str | None
    people: dict[str, Entry | None]
    others: int


def readable(
    store: Store, records: Sequence[AuditRecord], first: Collection[str] = ()
) -> list[AuditLine]:
    """A line for each record. Where it is about many people, the ids in `first` are named."""
    about = [sorted(audit.entries_in(r), key=lambda id_: id_ not in first) for r in records]
    listed = entries.by_ids(store, list({id_ for ids in about for id_ in ids[:_PEOPLE_NAMED]}))
    return [
        AuditLine(
            record["number"],
            record["time"],
            record["author"],
            record["action"],
            _what(record),
            record.get("alarm"),
            {id_: listed.get(id_) for id_ in ids[:_PEOPLE_NAMED]},
            len(ids[_PEOPLE_NAMED:]),
        )
        for record, ids in zip(records, about, strict=True)
    ]


def _what(record: AuditRecord) -> str:
    facts = {key: value for key, value in record.items() if key not in _UNSAID}
    if record["action"] == "add" and not record.get("ignore"):
        facts.pop("ignore", None)
    details = [_detail(key, value) for key, value in facts.items()]
    said = "; ".join(filter(None, details))
    return f"{_phrase(record)}: {said}" if said else _phrase(record)


def _phrase(record: AuditRecord) -> str:
    action: str = record["action"]
    if action == "review":
        return f"{record['verdict'].capitalize()} an alarm"
    if action == "correct":
        return f"Corrected an alarm from {record['before']} to {record['verdict']}"
    if fields := record.get("fields"):
        return f"Changed the {', '.join(_FIELDS.get(field, field) for field in fields)}"
    return _ACTIONS.get(action, action.replace("-", " ").capitalize())


def _detail(key: str, value: object) -> str:
    if key == "expires" and isinstance(value, int | float):
        return "never expires" if value >= NEVER else f"expires {local(value)}"
    if key == "ignore":
        return "never raises an alarm" if value else "raises alarms"
    if key == "photos" and isinstance(value, int):
        return f"now {counted(value, 'photo')}"
    if key in ("user", "reason"):
        return str(value)
    shown = ", ".join(map(str, value)) if isinstance(value, list) else value
    return "" if shown in ("", None) else f"{key.replace('_', ' ')} {shown}"
