"""The alarms' part in erasure. These functions queue writes; the caller commits and scrubs."""

import json
from collections.abc import Collection, Sequence

from redis import Redis

from watchlist.store import keys
from watchlist.store.alarms import ledger
from watchlist.store.alarms.layout import IMPROVED, LUA, NOTES, member
from watchlist.store.alarms.reading import by_ids
from watchlist.store.records import Alarm, Entry
from watchlist.store.store import Store
from watchlist.text import words

_DROP = f"""{LUA}
for _, id in ipairs(ARGV) do
  local place = redis.call('HGET', KEYS[2], id)
  if place then redis.call('XDEL', KEYS[1], place) end
  redis.call('HDEL', KEYS[2], id)
  dequeue(id)
end
drop_rows(ARGV)
"""

_DROP_FACE = f"""{LUA}
close(ARGV[1])
return redis.call('HDEL', KEYS[1], ARGV[1])
"""

# Every pending alarm has a face, so an entry's faces name all of the alarms to close.
_FORGET = f"""{LUA}
for _, faces in ipairs(KEYS) do
  for _, id in ipairs(redis.call('HKEYS', faces)) do close(id) end
  redis.call('DEL', faces)
end
"""


def older_than(store: Store, cutoff: float, most: int) -> list[Alarm]:
    """Up to `most` alarms whose own time is before `cutoff`. One small read if there is none."""
    if not ledger.days(store, None, cutoff):
        return []
    ids = ledger.rows(store, until=cutoff)["id"][:most]
    return [case.alarm for case in by_ids(store, [ledger.id_of(id_) for id_ in ids])]


def drop(pipe: Redis, alarms: Sequence[Alarm]) -> None:
    """Erase alarms, with their faces, reviews and notes."""
    if not alarms:
        return
    ids, members = [alarm.id for alarm in alarms], [member(alarm) for alarm in alarms]
    pipe.eval(_DROP, 2, keys.ALARMS, keys.ALARM_INDEX, *ids)
    pipe.hdel(keys.REVIEWS, *ids)
    pipe.hdel(IMPROVED, *ids)
    pipe.hdel(NOTES, *members)
    pipe.zrem(keys.FACE_EXPIRY, *members)
    for alarm in alarms:
        pipe.hdel(keys.faces(alarm.entry), alarm.id)


def drop_faces(pipe: Redis, members: Sequence[str]) -> None:
    """Erase these members of FACE_EXPIRY, and close their alarms if they are pending.

    The first replies, one for each member, say whether there was a face.
    """
    for entry, alarm in (each.split("/") for each in members):
        pipe.eval(_DROP_FACE, 1, keys.faces(entry), alarm)
    if members:
        pipe.zrem(keys.FACE_EXPIRY, *members)


def forget(store: Store, pipe: Redis, people: Collection[Entry]) -> None:
    """Leave these people's alarms anonymous, and close those that are pending.

    Their faces and notes go, and so does any note on another alarm that holds their whole name
    or their ref.
    """
    if not people:
        return
    pipe.eval(_FORGET, len(people), *(keys.faces(entry.id) for entry in people))
    ids = {entry.id for entry in people}
    labels = [label for entry in people for label in (entry.name, entry.ref) if label]
    phrases = {phrase for phrase in map(words, labels) if phrase}
    for field, stored in store.redis.hscan_iter(NOTES, count=1000):
        if field.decode().partition("/")[0] in ids:
            pipe.hdel(NOTES, field)
            continue
        notes = json.loads(stored)
        kept = [None if note and _mentions(note, phrases) else note for note in notes]
        if kept != notes:
            pipe.hset(NOTES, field, json.dumps(kept))


def _mentions(note: str, phrases: Collection[str]) -> bool:
    text = f" {words(note)} "
    # Scripts such as Chinese and Thai put no space around a name.
    return any(f" {phrase} " in text if phrase.isascii() else phrase in text for phrase in phrases)
