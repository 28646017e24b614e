"""The audit log: each record's hash covers the record before it."""

import hashlib
import json
import time
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from redis import Redis

from watchlist.errors import DataError
from watchlist.store import keys
from watchlist.text import iso

if TYPE_CHECKING:
    from watchlist.store.store import Store

START = "0:"
"""The head of an empty log. A head is a record's number, a colon and its hash."""

AuditRecord = dict[str, Any]
_PAGE = 2000


def _digest(previous: str, record: AuditRecord) -> str:
    fields = {key: value for key, value in record.items() if key != "hash"}
    return hashlib.sha256((previous + json.dumps(fields, sort_keys=True)).encode()).hexdigest()


def head_of(record: AuditRecord) -> str:
    """The log's head when this is its last record."""
    return f"{record['number']}:{record['hash']}"


def chained(head: str, author: str, action: str, details: dict[str, Any]) -> AuditRecord:
    """The record that follows `head`. Details name entries by id, never by name."""
    number = int(head.partition(":")[0]) + 1
    record = {"number": number, "time": time.time(), "author": author, "action": action, **details}
    return record | {"hash": _digest(head, record)}


def append(redis: Redis, records: list[AuditRecord]) -> None:
    """Add records that continue the log."""
    redis.rpush(keys.AUDIT, *map(json.dumps, records))
    redis.set(keys.AUDIT_HEAD, head_of(records[-1]))


def read(store: "Store", start: int = 0, stop: int | None = None) -> Iterator[AuditRecord]:
    """Records by position, oldest first. A negative `start` counts from the end."""
    redis = store.redis
    length = redis.llen(keys.AUDIT)
    positions = range(length)[start:stop]
    for first in positions[::_PAGE]:
        page = redis.lrange(keys.AUDIT, first, min(first + _PAGE, positions.stop) - 1)
        for number, stored in enumerate(page, first + 1):
            try:
                yield dict(json.loads(stored))
            except (ValueError, TypeError):
                raise DataError(f"audit record {number} is not readable") from None


def names(record: AuditRecord, entry: str) -> bool:
    """Whether a record is about this entry."""
    return entry in (record.get("entry"), *record.get("entries", ()))


def summary(record: AuditRecord) -> str:
    """A record's details on one line."""
    common = ("number", "time", "author", "action", "hash")
    details = {key: value for key, value in record.items() if key not in common}
    if "expires" in details:
        details["expires"] = iso(details["expires"])
    return " ".join(
        f"{key}={','.join(value) if isinstance(value, list) else value}"
        for key, value in details.items()
    )


def follow_chain(records: Iterable[AuditRecord], anchor: str | None = None) -> str:
    """Check every link, and return the head. `anchor` is an earlier head that must be there."""
    head, anchored = START, anchor in (None, START)
    for number, record in enumerate(records, 1):
        if record.get("number") != number or record.get("hash") != _digest(head, record):
            raise DataError(f"audit record {number} was changed, removed or moved")
        head = head_of(record)
        anchored = anchored or head == anchor
    if not anchored:
        raise DataError("the audit log does not contain the anchor: it was cut short or rewritten")
    return head


def verify(store: "Store", anchor: str | None = None) -> str:
    """Check the stored log, and return its head."""
    stored, length, changed = (
        store.redis.pipeline().get(keys.AUDIT_HEAD).llen(keys.AUDIT).exists(keys.VERSION).execute()
    )
    head = follow_chain(read(store, 0, length), anchor)
    if head != (stored or START.encode()).decode() or (changed and not length):
        raise DataError(f"the audit log was cut short after record {length}")
    return head
