"""The alarm stream, the faces that matched, and what reviewers said."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from redis import Redis

from watchlist.errors import EntryError
from watchlist.store import entries, keys
from watchlist.store.records import Alarm, Case, Review, State
from watchlist.store.store import Store

_PAGE = 2000
Message = tuple[bytes, dict[bytes, bytes]]

# One step, so that a repeat adds nothing, and no face arrives after its entry was erased.
_RECORD = """
local stream, index, pending, entries, faces, face_expiry = unpack(KEYS)
local id, entry, json, time, face, face_until, restored = unpack(ARGV)
if redis.call('HEXISTS', index, id) == 1 then return 0 end
redis.call('HSET', index, id, redis.call('XADD', stream, '*', 'alarm', json, 'restored', restored))
redis.call('ZADD', pending, time, id)
if face ~= '' and redis.call('HEXISTS', entries, entry) == 1 then
  redis.call('HSET', faces, id, face)
  redis.call('ZADD', face_expiry, face_until, entry .. '/' .. id)
end
return 1
"""


def record(store: Store, alarm: Alarm, face: bytes, restored: Review | None = None) -> None:
    """Store an alarm, however often this is called. A `restored` one is not delivered again."""
    stored_keys = [keys.ALARMS, keys.ALARM_INDEX, keys.PENDING, keys.ENTRIES]
    stored_keys += [keys.faces(alarm.entry), keys.FACE_EXPIRY]
    face_until = alarm.time + store.retention.face_days * 86400
    values = [alarm.id, alarm.entry, alarm.dump(), alarm.time, face, face_until]
    pipe = store.redis.pipeline()
    pipe.eval(_RECORD, len(stored_keys), *stored_keys, *values, int(restored is not None))
    if restored and restored.votes and not store.redis.hexists(keys.REVIEWS, alarm.id):
        _put_review(store, pipe, alarm, restored)
    pipe.execute()


def drain_spool(store: Store) -> Iterator[Alarm]:
    """Move spooled alarms into Redis, and yield each once it is there."""
    for path in store.spool.waiting():
        with suppress(FileNotFoundError):  # Another process moved or erased it.
            alarm, jpeg = store.spool.read(path)
            record(store, alarm, jpeg)
            path.unlink()
            yield alarm


def cases(store: Store, messages: Sequence[Message]) -> list[Case]:
    """Stream messages, joined with their entries and reviews."""
    alarms = [Alarm.load(fields[b"alarm"]) for _, fields in messages]
    listed = entries.by_ids(store, list({alarm.entry for alarm in alarms}))
    reviews = store.redis.hmget(keys.REVIEWS, [alarm.id for alarm in alarms]) if alarms else []
    return [
        Case(alarm, listed.get(alarm.entry), Review.load(review) if review else Review())
        for alarm, review in zip(alarms, reviews, strict=True)
    ]


def history(store: Store, newest_first: bool = False, page_size: int = _PAGE) -> Iterator[Case]:
    """Every alarm, in the order stored."""
    read, after, end = (
        (store.redis.xrevrange, b"+", b"-") if newest_first else (store.redis.xrange, b"-", b"+")
    )
    while page := read(keys.ALARMS, after, end, page_size):
        yield from cases(store, page)
        after = b"(" + page[-1][0]


def follow(store: Store) -> Iterator[Case]:
    """Alarms from now on, as they arrive."""
    newest = store.redis.xrevrange(keys.ALARMS, count=1)
    after = newest[0][0] if newest else b"0"
    while True:
        for _, page in store.redis.xread({keys.ALARMS: after}, count=_PAGE, block=1000):
            yield from cases(store, page)
            after = page[-1][0]


def by_ids(store: Store, ids: Sequence[str | bytes]) -> list[Case]:
    """Those of the alarms that exist."""
    pipe = store.redis.pipeline(transaction=False)
    for place in filter(None, store.redis.hmget(keys.ALARM_INDEX, ids) if ids else []):
        pipe.xrange(keys.ALARMS, place, place)
    return cases(store, [message for found in pipe.execute() for message in found])


def find(store: Store, alarm_id: str) -> Case:
    """The alarm that an operator means."""
    for case in by_ids(store, [alarm_id.strip().lower().encode(errors="replace")]):
        return case
    raise EntryError(f"there is no alarm {alarm_id}")


def pending(store: Store, start: int, count: int) -> list[Case]:
    """A page of the alarms that await a decision, newest first."""
    return by_ids(store, store.redis.zrevrange(keys.PENDING, start, start + count - 1))


def pending_count(store: Store) -> int:
    """How many alarms await a decision."""
    return int(store.redis.zcard(keys.PENDING))


def face(store: Store, alarm: Alarm) -> bytes | None:
    """The JPEG of the face that matched, while it is kept."""
    jpeg: bytes | None = store.redis.hget(keys.faces(alarm.entry), alarm.id)
    return jpeg


def review(store: Store, alarm_id: str, verdict: State, reviewer: str) -> Case:
    """Record a verdict. One rejection decides; confirming takes `review.reviewers` people."""

    def change(pipe: Redis) -> dict[str, Any]:
        case = find(store, alarm_id)
        voters = [vote["by"] for vote in case.review.votes]
        if case.review.state != "pending":
            raise EntryError(f"alarm {alarm_id} was already {case.review.state} by {voters[-1]}")
        if verdict == "confirmed" and reviewer.casefold() in map(str.casefold, voters):
            raise EntryError(f"alarm {alarm_id} needs a second reviewer, other than {reviewer}")
        votes = [*case.review.votes, {"by": reviewer, "time": time.time(), "state": verdict}]
        enough = verdict == "rejected" or len(votes) >= store.reviewers
        _put_review(store, pipe, case.alarm, Review(verdict if enough else "pending", votes))
        return {"alarm": case.alarm.id, "entry": case.alarm.entry, "verdict": verdict}

    store.commit(reviewer, "review", change)
    return find(store, alarm_id)


def _put_review(store: Store, pipe: Redis, alarm: Alarm, outcome: Review) -> None:
    pipe.hset(keys.REVIEWS, alarm.id, outcome.dump())
    if outcome.state != "pending":
        pipe.zrem(keys.PENDING, alarm.id)
    if outcome.state == "rejected":
        face_until = alarm.time + store.retention.rejected_face_hours * 3600
        pipe.zadd(keys.FACE_EXPIRY, {f"{alarm.entry}/{alarm.id}": face_until}, xx=True, lt=True)
