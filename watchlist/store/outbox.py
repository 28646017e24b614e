"""Which events each receiver still has to get.

A receiver has a consumer group on the alarm stream, and one on the stream of all other events.
"""

import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from redis import ResponseError

from watchlist.settings.daemon import EventKind
from watchlist.store import keys
from watchlist.store.records import Alarm, Record, new_id
from watchlist.store.store import Store, Writes

EVENTS = "watchlist:events"  # Stream: `event` -> JSON. It names alarms by id, and nobody.

_STREAMS = (keys.ALARMS, EVENTS)
_CONSUMER = "daemon"
_WAIT_MS = 500  # How long a read waits for news. It must stay below the client's time-out.
_BACKLOG_COUNTED = 1000  # Counting means reading, and any figure this high is bad news alike.
_EVENT_LETTER = "event"  # Stands where the key of an alarm's dead letter has the entry's id.


@dataclass(frozen=True)
class Event(Record):
    """Something that happened to the alarm with the id `alarm`, or else to `camera`."""

    id: str
    kind: EventKind
    time: float
    alarm: str = ""
    camera: str = ""
    state: str = ""
    previous: str = ""
    problem: str = ""


@dataclass(frozen=True)
class Parcel:
    """An event on its way to one receiver."""

    event: Event
    stream: str
    place: bytes
    subject: str
    """How a dead letter's key starts."""
    tried_before: bool


@dataclass(frozen=True)
class DeadLetter:
    """A delivery that was given up. `entry` is for new alarms, and `alarm` for decisions too."""

    error: str
    entry: str | None
    alarm: str | None
    receiver: str
    type: EventKind
    event_id: str
    key: str

    def public(self) -> dict[str, Any]:
        """The line that `dead-letters list --json` prints."""
        return {field: value for field, value in vars(self).items() if field != "key"}


def publish(target: Store | Writes, kind: EventKind, **facts: str) -> None:
    """Tell receivers of a decision or of a camera's new state. `facts` are fields of `Event`.

    Nothing is written at a site that has never had a receiver.
    """
    writes = target.redis if isinstance(target, Store) else target
    event = Event(new_id(), kind, round(time.time(), 3), **facts)
    writes.xadd(EVENTS, {"event": event.dump()}, nomkstream=True)


class Outbox:
    """Daemons share it. What one took and did not finish is due again after `retry_after_s`."""

    def __init__(self, store: Store, receiver: str, retry_after_s: float) -> None:
        self._redis, self._receiver = store.redis, receiver
        self._idle_ms = int(retry_after_s * 1000)
        self._cursors = dict.fromkeys(_STREAMS, b"0")

    def subscribe(self, after: str = "$") -> None:
        """A new receiver gets events from now on. A known one carries on where it was."""
        for stream in _STREAMS:
            try:
                self._redis.xgroup_create(stream, self._receiver, after, mkstream=True)
            except ResponseError as error:
                if "BUSYGROUP" not in str(error):
                    raise

    def due(self) -> Iterator[Parcel]:
        """From each stream, at most one event to try again and one new one. Waits briefly."""
        try:
            idle = True
            for stream, cursor in self._cursors.items():
                self._cursors[stream], again, *_ = self._redis.xautoclaim(
                    stream, self._receiver, _CONSUMER, self._idle_ms, cursor, count=1
                )
                idle = idle and not again
                yield from self._parcels(stream, again, tried_before=True)
            unread = dict.fromkeys(_STREAMS, ">")
            wait_ms = _WAIT_MS if idle else None
            for name, new in self._redis.xreadgroup(self._receiver, _CONSUMER, unread, 1, wait_ms):
                yield from self._parcels(name.decode(), new, tried_before=False)
        except ResponseError as error:
            if not str(error).startswith(("NOGROUP", "UNBLOCKED")):
                raise
            self.subscribe("0")  # Redis has lost its data, so whatever it has now is new.

    def _parcels(
        self, stream: str, messages: list[tuple[bytes, dict[bytes, bytes]]], tried_before: bool
    ) -> Iterator[Parcel]:
        for place, fields in messages:
            if stream == EVENTS:
                subject = f"{_EVENT_LETTER}/{place.decode()}"
                yield Parcel(Event.load(fields[b"event"]), stream, place, subject, tried_before)
            elif fields.get(b"restored") == b"1":
                self._redis.xack(stream, self._receiver, place)
            else:
                alarm = Alarm.load(fields[b"alarm"])
                event = Event(alarm.id, "alarm", alarm.time, alarm.id)
                yield Parcel(event, stream, place, f"{alarm.entry}/{alarm.id}", tried_before)

    def done(self, parcel: Parcel) -> None:
        """The receiver has this one, or does not want it."""
        self._redis.xack(parcel.stream, self._receiver, parcel.place)

    def give_up(self, parcel: Parcel, error: str) -> None:
        """Move it to the dead letters."""
        pipe = self._redis.pipeline()
        pipe.hset(keys.DEAD_LETTERS, f"{parcel.subject}/{self._receiver}", error)
        pipe.xack(parcel.stream, self._receiver, parcel.place).execute()

    def backlog(self) -> int:
        """How many events the receiver lacks. Those not yet tried are counted up to 1,000."""
        count = 0
        for stream in _STREAMS:
            for group in _groups(self._redis, stream):
                if group["name"].decode() == self._receiver:
                    after = b"(" + group["last-delivered-id"]
                    untried = self._redis.xrange(stream, after, count=_BACKLOG_COUNTED)
                    count += group["pending"] + len(untried)
        return count


def dead_letters(store: Store, receivers: Collection[str] = ()) -> list[DeadLetter]:
    """Those of these receivers, or of all."""
    letters = []
    for key, error in store.redis.hgetall(keys.DEAD_LETTERS).items():
        entry, id_, receiver = key.decode().split("/", 2)
        text, name = error.decode(), key.decode()
        if entry != _EVENT_LETTER:
            letters.append(DeadLetter(text, entry, id_, receiver, "alarm", id_, name))
            continue
        for _, fields in store.redis.xrange(EVENTS, id_, id_):
            event = Event.load(fields[b"event"])
            alarm = event.alarm or None
            letters.append(DeadLetter(text, None, alarm, receiver, event.kind, event.id, name))
    return [letter for letter in letters if not receivers or letter.receiver in receivers]


def dead_letter_count(store: Store) -> int:
    """How many there are."""
    return int(store.redis.hlen(keys.DEAD_LETTERS))


def retry(store: Store, letter: DeadLetter) -> None:
    """Hand a dead letter back to its receiver's outbox."""
    if letter.type == "alarm":
        stream, place = keys.ALARMS, store.redis.hget(keys.ALARM_INDEX, letter.event_id)
    else:
        stream, place = EVENTS, letter.key.split("/")[1]
    pipe = store.redis.pipeline()
    if place:
        pipe.xclaim(stream, letter.receiver, _CONSUMER, 0, [place], time=1, force=True)
    pipe.hdel(keys.DEAD_LETTERS, letter.key).execute()


def discard(store: Store, letters: Collection[DeadLetter], author: str) -> None:
    """Forget dead letters that need not be delivered any more. Their alarms stay."""

    def change(pipe: Writes) -> dict[str, list[str]] | None:
        if not letters:
            return None
        pipe.hdel(keys.DEAD_LETTERS, *(letter.key for letter in letters))
        return {"events": sorted({letter.event_id for letter in letters})}

    store.commit(author, "discard-dead-letters", change)


def trim(store: Store, cutoff: float) -> None:
    """Drop the events that every receiver has, and all from before `cutoff` with their letters."""
    redis = store.redis
    if not redis.xlen(EVENTS):
        return
    # Events move between unread, pending and dead meanwhile, so the last two are read at once.
    groups, pipe = _groups(redis, EVENTS), redis.pipeline()
    for group in groups:
        pipe.xpending(EVENTS, group["name"])
    *pending, letters = pipe.hkeys(keys.DEAD_LETTERS).execute()
    needed = [_order(summary["min"]) for summary in pending if summary["min"]]
    for group in groups:
        milliseconds, number = _order(group["last-delivered-id"])
        needed.append((milliseconds, number + 1))
    too_old = (max(int(cutoff * 1000), 0), 0)
    for key in letters:
        subject, place, _ = key.split(b"/", 2)
        if subject.decode() == _EVENT_LETTER:
            needed.append(_order(place))
            if _order(place) < too_old:
                redis.hdel(keys.DEAD_LETTERS, key)
    milliseconds, number = max(min(needed, default=too_old), too_old)
    redis.xtrim(EVENTS, minid=f"{milliseconds}-{number}", approximate=False)


def _groups(redis: Writes, stream: str) -> list[dict[str, Any]]:
    return list(redis.xinfo_groups(stream)) if redis.exists(stream) else []


def _order(place: bytes) -> tuple[int, int]:
    milliseconds, number = place.split(b"-")
    return int(milliseconds), int(number)
