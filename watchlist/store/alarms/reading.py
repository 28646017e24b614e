"""Reads alarms, joined with their entries and reviews."""

import json
import math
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

# In the server, since a command for each alarm costs the client several times as much.
_BY_IDS = """
local found = {}
for _, id in ipairs(ARGV) do
  local place = redis.call('HGET', KEYS[1], id)
  local message = place and redis.call('XRANGE', KEYS[2], place, place)[1]
  if message then found[#found + 1] = message[2][2] end
end
return found
"""


def _cases(store: Store, messages: Sequence[Message]) -> list[Case]:
    return _joined(store, [fields[b"alarm"] for _, fields in messages])


def _joined(store: Store, as_raised: Sequence[bytes]) -> list[Case]:
    if not as_raised:
        return []
    raised = [Alarm.load(stored) for stored in as_raised]
    ids = [alarm.id for alarm in raised]
    listed = entries.by_ids(store, list({alarm.entry for alarm in raised}))
    members = [member(alarm) for alarm in raised]
    pipe = store.redis.pipeline().hmget(IMPROVED, ids).hmget(keys.REVIEWS, ids)
    pipe.hmget(NOTES, members).zmscore(keys.PENDING, ids).zmscore(keys.FACE_EXPIRY, members)
    rows = zip(raised, *pipe.execute(), strict=True)
    joined = []
    for alarm, improved, stored, notes, queued, face_until in rows:
        entry = listed.get(alarm.entry)
        review = Review.load(stored) if stored else Review()
        if entry and notes:
            review = review.with_notes(json.loads(notes))
        if review.state == "pending" and (queued is None or entry is None):
            review = replace(review, state="undecidable")
        has_face = entry is not None and face_until is not None
        joined.append(Case(Alarm.load(improved) if improved else alarm, entry, review, has_face))
    return joined


def history(store: Store) -> Iterator[Case]:
    """Every alarm, in the order stored."""
    after = b"-"
    while page := store.redis.xrange(keys.ALARMS, after, b"+", PAGE):
        yield from _cases(store, page)
        after = b"(" + page[-1][0]


def bookmark(store: Store) -> str:
    """The place in the stream after which the next alarm will be stored."""
    newest = store.redis.xrevrange(keys.ALARMS, count=1)
    return str(newest[0][0].decode()) if newest else "0-0"


def arrived(store: Store, after: str, most: int) -> list[Case]:
    """The alarms stored last since a `bookmark`, newest first."""
    return _cases(store, store.redis.xrevrange(keys.ALARMS, "+", f"({after}", most))


def follow(store: Store) -> Iterator[Case]:
    """Alarms from now on, as they arrive."""
    after = bookmark(store)
    while True:
        for _, page in store.redis.xread({keys.ALARMS: after}, count=PAGE, block=1000):
            yield from _cases(store, page)
            after = page[-1][0]


def by_ids(store: Store, ids: Sequence[str | bytes]) -> list[Case]:
    """Those of the alarms that exist, in the order asked for."""
    return _joined(store, store.redis.eval(_BY_IDS, 2, keys.ALARM_INDEX, keys.ALARMS, *ids))


def _confirmed_by(store: Store, reviewer: str | None) -> set[bytes]:
    if reviewer is None:
        return set()
    name = folded(reviewer).encode()
    return {id_ for id_, voter in store.redis.hgetall(HALF_CONFIRMED).items() if voter == name}


def pending(store: Store, count: int, reviewer: str, latest: float = math.inf) -> list[Case]:
    """The newest alarms up to the time `latest` that await a decision from this reviewer."""
    done = _confirmed_by(store, reviewer)
    newest = store.redis.zrevrangebyscore(keys.PENDING, latest, "-inf", 0, count + len(done))
    return by_ids(store, [id_ for id_ in newest if id_ not in done][:count])


def pending_count(store: Store, reviewer: str | None = None) -> int:
    """How many alarms await a decision, less those that `reviewer` confirmed."""
    return max(int(store.redis.zcard(keys.PENDING)) - len(_confirmed_by(store, reviewer)), 0)


def face(store: Store, alarm: Alarm) -> bytes | None:
    """The JPEG of the face that matched, while it is kept."""
    jpeg: bytes | None = store.redis.hget(keys.faces(alarm.entry), alarm.id)
    return jpeg


def faces(store: Store, alarms: Sequence[Alarm]) -> list[bytes | None]:
    """The `face` of each alarm, in one round trip."""
    pipe = store.redis.pipeline(transaction=False)
    for alarm in alarms:
        pipe.hget(keys.faces(alarm.entry), alarm.id)
    return list(pipe.execute())
