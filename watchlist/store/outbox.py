"""Which alarms each receiver still has to get: a consumer group on the alarm stream."""

from collections.abc import Iterator
from dataclasses import dataclass

from redis import ResponseError

from watchlist.store import keys
from watchlist.store.alarms import Message
from watchlist.store.records import Alarm
from watchlist.store.store import Store

_CONSUMER = "daemon"
_BACKLOG_COUNTED = 1000


class Outbox:
    """Daemons share it. What one took and did not finish is due again after `retry_after_s`."""

    def __init__(self, store: Store, receiver: str, retry_after_s: float) -> None:
        self._redis, self._receiver = store.redis, receiver
        self._idle_ms = int(retry_after_s * 1000)
        self._cursor = b"0"
        self._group = (keys.ALARMS, receiver, _CONSUMER)

    def subscribe(self, after: str = "$") -> None:
        """A new receiver gets alarms from now on. A known one carries on where it was."""
        try:
            self._redis.xgroup_create(keys.ALARMS, self._receiver, after, mkstream=True)
        except ResponseError as error:
            if "BUSYGROUP" not in str(error):
                raise

    def due(self) -> Iterator[Message]:
        """At most one alarm to try again, then at most one new one, waiting briefly for it."""
        try:
            self._cursor, again, *_ = self._redis.xautoclaim(
                *self._group, self._idle_ms, self._cursor, count=1
            )
            yield from again
            block = None if again else 500
            new = self._redis.xreadgroup(self._receiver, _CONSUMER, {keys.ALARMS: ">"}, 1, block)
            yield from (message for _, messages in new for message in messages)
        except ResponseError as error:
            if "NOGROUP" not in str(error):
                raise
            self.subscribe("0")  # Redis has lost its data, so whatever it has now is new.

    def done(self, message: Message) -> None:
        """The receiver has this one."""
        self._redis.xack(keys.ALARMS, self._receiver, message[0])

    def give_up(self, message: Message, alarm: Alarm, error: str) -> None:
        """Move it to the dead letters."""
        letter = f"{alarm.entry}/{alarm.id}/{self._receiver}"
        pipe = self._redis.pipeline().hset(keys.DEAD_LETTERS, letter, error)
        pipe.xack(keys.ALARMS, self._receiver, message[0]).execute()

    def backlog(self) -> int:
        """How many alarms the receiver lacks. Those not yet tried are counted up to 1,000."""
        for group in self._redis.xinfo_groups(keys.ALARMS):
            if group["name"].decode() == self._receiver:
                after = b"(" + group["last-delivered-id"]
                untried = self._redis.xrange(keys.ALARMS, after, count=_BACKLOG_COUNTED)
                return int(group["pending"]) + len(untried)
        return 0


@dataclass(frozen=True)
class DeadLetter:
    """A delivery that was given up."""

    error: str
    entry: str
    alarm: str
    receiver: str


def dead_letters(store: Store) -> list[DeadLetter]:
    """All of them."""
    stored = store.redis.hgetall(keys.DEAD_LETTERS).items()
    return [DeadLetter(error.decode(), *key.decode().split("/", 2)) for key, error in stored]


def dead_letter_count(store: Store) -> int:
    """How many there are."""
    return int(store.redis.hlen(keys.DEAD_LETTERS))


def retry(store: Store, letter: DeadLetter) -> None:
    """Hand a dead letter back to its receiver's outbox."""
    pipe = store.redis.pipeline()
    if place := store.redis.hget(keys.ALARM_INDEX, letter.alarm):
        pipe.xclaim(keys.ALARMS, letter.receiver, _CONSUMER, 0, [place], time=1, force=True)
    pipe.hdel(keys.DEAD_LETTERS, f"{letter.entry}/{letter.alarm}/{letter.receiver}").execute()
