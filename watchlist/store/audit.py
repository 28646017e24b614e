"""The audit log: each record's hash covers the record before it."""

import hashlib
import json
import threading
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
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
"""One that a restore moved has `was`: the head that it followed, in each of its earlier places."""

_PAGE = 2000
_COMMON = ("number", "time", "author", "action", "hash", "was")


def _linked(head: str, record: AuditRecord) -> AuditRecord:
    """The record, numbered and hashed to follow `head`."""
    fields = {"number": 0} | record | {"number": number_of(head) + 1}
    fields.pop("hash", None)
    digest = hashlib.sha256((head + json.dumps(fields, sort_keys=True)).encode())
    return fields | {"hash": digest.hexdigest()}


def head_of(record: AuditRecord) -> str:
    """The log's head when this is its last record."""
    return f"{record['number']}:{record['hash']}"


def number_of(head: str) -> int:
    """How many records lead up to a head."""
    return int(head.partition(":")[0])


def chained(head: str, author: str, action: str, details: dict[str, Any]) -> AuditRecord:
    """The record that follows `head`. Details name entries by id, never by name."""
    return _linked(head, {"time": time.time(), "author": author, "action": action, **details})


def append(redis: Redis, records: list[AuditRecord]) -> None:
    """Add records that continue the log."""
    redis.rpush(keys.AUDIT, *map(json.dumps, records))
    redis.set(keys.AUDIT_HEAD, head_of(records[-1]))


def _parsed(stored: bytes, number: int) -> AuditRecord:
    try:
        return dict(json.loads(stored))
    except (ValueError, TypeError):
        raise DataError(f"audit record {number} is not readable") from None


def _stored(store: "Store", start: int = 0, stop: int | None = None) -> Iterator[tuple[int, bytes]]:
    positions = range(store.redis.llen(keys.AUDIT))[start:stop]
    for first in positions[::_PAGE]:
        page = store.redis.lrange(keys.AUDIT, first, min(first + _PAGE, positions.stop) - 1)
        yield from enumerate(page, first + 1)


def read(store: "Store", start: int = 0, stop: int | None = None) -> Iterator[AuditRecord]:
    """Records by position, oldest first. A negative `start` counts from the end."""
    return (_parsed(stored, number) for number, stored in _stored(store, start, stop))


def with_actions(store: "Store", actions: Collection[str], start: int = 0) -> list[AuditRecord]:
    """The readable records of these actions, oldest first."""
    wanted, found = {action.encode() for action in actions}, []
    for number, stored in _stored(store, start):
        if stored.partition(b'"action": "')[2].partition(b'"')[0] in wanted:
            with suppress(DataError):  # `verify` reports it.
                found.append(_parsed(stored, number))
    return found


def about(store: "Store", ids: Collection[str]) -> list[AuditRecord]:
    """The records about any of these entries, oldest first."""
    # Most records are ruled out by their text, which is many times quicker than parsing them.
    needles = [json.dumps(id_).encode() for id_ in ids]
    likely = (_parsed(text, n) for n, text in _stored(store) if any(i in text for i in needles))
    return [record for record in likely if not set(entries_in(record)).isdisjoint(ids)]


def entries_in(record: AuditRecord) -> list[str]:
    """The ids of the entries that a record is about."""
    return [record["entry"]] if record.get("entry") else list(record.get("entries", ()))


def summary(record: AuditRecord) -> str:
    """A record's details on one line."""
    details = {key: value for key, value in record.items() if key not in _COMMON}
    if "expires" in details:
        details["expires"] = iso(details["expires"])
    return " ".join(
        f"{key}={','.join(map(str, value)) if isinstance(value, list) else value}"
        for key, value in details.items()
    )


def _earlier_places(record: AuditRecord) -> Iterator[tuple[str, str]]:
    """For each place that a record was moved from: the head before it there, and its own."""
    unmoved = {key: value for key, value in record.items() if key != "was"}
    places = record.get("was", [])
    for moves, previous in enumerate(places):
        then = unmoved | {"was": places[:moves]} if moves else unmoved
        yield previous, head_of(_linked(previous, then))


def merged(one: list[AuditRecord], other: list[AuditRecord]) -> list[AuditRecord]:
    """One log with the records of both, in which every head of either still verifies.

    Where they part, the older branch stays as it is, and the other's records follow it.
    """
    forks = ((a, b) for a, b in zip(one, other, strict=False) if a["hash"] != b["hash"])
    if not (fork := next(forks, None)):
        return max(one, other, key=len)
    if fork[1]["time"] < fork[0]["time"]:
        one, other = other, one
    known = {head_of(record) for record in one}
    known.update(head for record in one for _, head in _earlier_places(record))
    log, previous = list(one), START
    for record in other:
        if head_of(record) not in known:
            log.append(
                _linked(head_of(log[-1]), record | {"was": [*record.get("was", []), previous]})
            )
        previous = head_of(record)
    return log


class Chain:
    """Checks a log, link by link, and remembers every head that it proves."""

    def __init__(self) -> None:
        self.head, self._heads = START, {START}

    def extend(self, records: Iterable[AuditRecord]) -> None:
        """Raise unless these records continue the log."""
        for record in records:
            expected = _linked(self.head, record)
            if record != expected:
                raise DataError(f"audit record {expected['number']} was changed, removed or moved")
            self.head = head_of(record)
            self._heads.add(self.head)
            if "was" in record:
                self._prove_earlier_places(record)

    def _prove_earlier_places(self, record: AuditRecord) -> None:
        for previous, head in _earlier_places(record):
            if previous not in self._heads:
                raise DataError(f"a record before audit record {record['number']} was changed")
            self._heads.add(head)

    def require(self, anchor: str | None) -> None:
        """Raise unless this earlier head is part of the log."""
        if anchor is not None and anchor not in self._heads:
            raise DataError(
                "the audit log does not contain the anchor: it was cut short or rewritten"
            )


# The last log that verified, under a digest of its bytes. Hashing bytes is far quicker than
# checking links, so a page that verifies on every visit checks only the links that are new.
_verified: dict[bytes, Chain] = {}
_verifying = threading.Lock()


def verify(store: "Store", anchor: str | None = None) -> str:
    """Check the stored log, and return its head."""
    loss = store.loss()
    pipe = store.redis.pipeline()
    head, length, changed = (
        pipe.get(keys.AUDIT_HEAD).llen(keys.AUDIT).exists(keys.VERSION).execute()
    )
    stored = [record for _, record in _stored(store, 0, length)]
    with _verifying:
        digest, chain = _verified.popitem() if _verified else (b"", Chain())
        if _digest(stored[: number_of(chain.head)]) != digest:
            chain = Chain()
        done = number_of(chain.head)
        chain.extend(map(_parsed, stored[done:], range(done + 1, length + 1)))
        _verified[digest if done == length else _digest(stored)] = chain
        chain.require(anchor)
        if chain.head != (head or START.encode()).decode() or (changed and not length):
            raise DataError(f"the audit log was cut short after record {length}")
        if loss:
            raise DataError(loss)
        return chain.head


def _digest(stored: list[bytes]) -> bytes:
    return hashlib.sha256(b"\n".join(stored)).digest()
