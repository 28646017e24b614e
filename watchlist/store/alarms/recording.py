"""Stores alarms, and the better pictures that follow them."""

from collections.abc import Iterator, Sequence
from itertools import islice

from redis import Redis

from watchlist.settings.store import Retention
from watchlist.store import keys
from watchlist.store.alarms import ledger
from watchlist.store.alarms.deciding import put_review
from watchlist.store.alarms.layout import IMPROVED, LUA
from watchlist.store.alarms.reading import PAGE, history
from watchlist.store.records import Alarm, Review
from watchlist.store.store import Store

# One step, so that a repeat adds nothing, and no face arrives after its entry was erased. An
# entry that is missing because the store has lost data was not erased.
_RECORD = f"""{LUA}
local stream, index, pending, entries, lost, faces, face_expiry = unpack(KEYS)
local entry, json, time, face, face_until, restored, id, day, camera, row = unpack(ARGV)
if redis.call('HEXISTS', index, id) == 1 then return end
redis.call('HSET', index, id, redis.call('XADD', stream, '*', 'alarm', json, 'restored', restored))
redis.call('ZADD', pending, time, id)
add_row(id, day, camera, row)
if face ~= '' and redis.call('HEXISTS', entries, entry) + redis.call('EXISTS', lost) > 0 then
  redis.call('HSET', faces, id, face)
  redis.call('ZADD', face_expiry, face_until, entry .. '/' .. id)
else
  close(id)
end
"""

_IMPROVE = """
local pending, faces, improved, reviews = unpack(KEYS)
local id, json, face = unpack(ARGV)
if redis.call('HEXISTS', reviews, id) == 1 then return 0 end
if not redis.call('ZSCORE', pending, id) or redis.call('HEXISTS', faces, id) == 0 then return 0 end
redis.call('HSET', faces, id, face)
redis.call('HSET', improved, id, json)
return 1
"""

_INDEX = f"""{LUA}
add_row(unpack(ARGV))
if redis.call('HEXISTS', KEYS[1], ARGV[1]) == 0 then close(ARGV[1]) end
"""


def record(store: Store, alarm: Alarm, face: bytes) -> None:
    """Store an alarm, however often this is called.

    Without a face, or once its entry is erased, it is undecidable from the start.
    """
    store.loss()  # Marks a loss in the store, where the script looks for it.
    _add(store.redis, store.retention, alarm, face, restored=False)


def restore(store: Store, exported: Sequence[tuple[Alarm, bytes, Review]]) -> None:
    """Store alarms from an export without delivering them. A decision that is here stays."""
    retention = store.retention
    for start in range(0, len(exported), PAGE):
        batch = exported[start : start + PAGE]
        reviews = store.redis.hmget(keys.REVIEWS, [alarm.id for alarm, _, _ in batch])
        pipe = store.redis.pipeline()
        for (alarm, face, review), stored in zip(batch, reviews, strict=True):
            _add(pipe, retention, alarm, face, restored=True)
            if review.votes and (
                not stored or (review.decided and not Review.load(stored).decided)
            ):
                put_review(pipe, retention, alarm, review)
        pipe.execute()


def _add(redis: Redis, retention: Retention, alarm: Alarm, face: bytes, restored: bool) -> None:
    stored_keys = [keys.ALARMS, keys.ALARM_INDEX, keys.PENDING, keys.ENTRIES, keys.LOST]
    stored_keys += [keys.faces(alarm.entry), keys.FACE_EXPIRY]
    face_until = alarm.time + retention.face_days * 86400
    values = [alarm.entry, alarm.dump(), alarm.time, face, face_until, int(restored)]
    redis.eval(_RECORD, len(stored_keys), *stored_keys, *values, *ledger.new_row(alarm, Review()))


def improve(store: Store, alarm: Alarm, face: bytes) -> bool:
    """Give a stored alarm a better score, box and picture. Nothing is delivered again.

    False if the alarm is not stored, or has a vote: a reviewer keeps the picture that they judged.
    """
    stored_keys = [keys.PENDING, keys.faces(alarm.entry), IMPROVED, keys.REVIEWS]
    return bool(store.redis.eval(_IMPROVE, 4, *stored_keys, alarm.id, alarm.dump(), face))


def drain_spool(store: Store) -> Iterator[Alarm]:
    """Move spooled alarms into Redis, and yield each once it is there."""
    for path, alarm, jpeg in store.spool.alarms():
        record(store, alarm, jpeg)
        path.unlink(missing_ok=True)
        yield alarm


def reindex(store: Store) -> None:
    """Index the alarms of a format 1 store, and close those that cannot be decided. Repeatable."""
    every, retention = history(store), store.retention
    while batch := list(islice(every, PAGE)):
        pipe = store.redis.pipeline()
        for case in batch:
            alarm = case.alarm
            pipe.eval(_INDEX, 1, keys.faces(alarm.entry), *ledger.new_row(alarm, case.review))
            if case.review.state == "pending" and case.review.votes:
                put_review(pipe, retention, alarm, case.review)
        pipe.execute()
