"""Reads alarms, joined with their entries and reviews."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

from watchlist.store import entries, keys
from watchlist.store.alarms.layout import HALF_CONFIRMED, IMPROVED, NOTES, member
from watchlist.store.records import Alarm, Case, Review
from watchlist.store.store import Store
from watchlist.text import folded

PAGE = 2000
"""Alarms read in one round trip. More would keep other clients of the server waiting."""

Message = tuple[bytes, dict[bytes, bytes]]


def cases(store: Store, messages: Sequence[Message]) -> list[Case]:
    """Messages from the alarm stream, as they stand now."""
    if not messages:
        return []
    raised = [Alarm.load(fields[b"alarm"]) for _, fields in messages]
    ids = [alarm.id for alarm in raised]
    listed = entries.by_ids(store, list({alarm.entry for alarm in raised}))
    pipe = store.redis.pipeline().hmget(IMPROVED, ids).hmget(keys.REVIEWS, ids)
    pipe.hmget(NOTES, [member(alarm) for alarm in raised]).zmscore(keys.PENDING, ids)
    joined = []
    for alarm, improved, stored, notes, queued in zip(raised, *pipe.execute(), strict=True):
        entry = listed.get(alarm.entry)
        review = Review.load(stored) if stored else Review()
        if entry and notes:
            review = review.with_notes(json.loads(notes))
        if review.state == "pending" and (queued is None or entry is None):
            review = replace(review, state="undecidable")
        joined.append(Case(Alarm.load(improved) if improved else alarm, entry, review))
    return joined


def history(store: Store) -> Iterator[Case]:
    """Every alarm, in the order stored."""
    after = b"-"
    while page := store.redis.xrange(keys.ALARMS, after, b"+", PAGE):
        yield from cases(store, page)
        after = b"(" + page[-1][0]


def follow(store: Store) -> Iterator[Case]:
    """Alarms from now on, as they arrive."""
    newest = store.redis.xrevrange(keys.ALARMS, count=1)
    after = newest[0][0] if newest else b"0"
    while True:
        for _, page in store.redis.xread({keys.ALARMS: after}, count=PAGE, block=1000):
            yield from cases(store, page)
            after = page[-1][0]


def by_ids(store: Store, ids: Sequence[str | bytes]) -> list[Case]:
    """Those of the alarms that exist, in the order asked for."""
    pipe = store.redis.pipeline(transaction=False)
    for place in filter(None, store.redis.hmget(keys.ALARM_INDEX, ids) if ids else []):
        pipe.xrange(keys.ALARMS, place, place)
    return cases(store, [message for found in pipe.execute() for message in found])


def _confirmed_by(store: Store, reviewer: str | None) -> set[bytes]:
    if reviewer is None:
        return set()
    name = folded(reviewer).encode()
    return {id_ for id_, voter in store.redis.hgetall(HALF_CONFIRMED).items() if voter == name}


def pending(store: Store, count: int, reviewer: str | None = None) -> list[str]:
    """The ids of the newest alarms that await a decision, less those that `reviewer` confirmed."""
    done = _confirmed_by(store, reviewer)
    newest = store.redis.zrevrange(keys.PENDING, 0, count + len(done) - 1)
    return [id_.decode() for id_ in newest if id_ not in done][:count]


def pending_count(store: Store, reviewer: str | None = None) -> int:
    """How many alarms await a decision, less those that `reviewer` confirmed."""
    return max(int(store.redis.zcard(keys.PENDING)) - len(_confirmed_by(store, reviewer)), 0)


def face(store: Store, alarm: Alarm) -> bytes | None:
    """The JPEG of the face that matched, while it is kept."""
    jpeg: bytes | None = store.redis.hget(keys.faces(alarm.entry), alarm.id)
    return jpeg
