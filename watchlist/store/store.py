"""An open store, and the audited transaction that every change goes through."""

import hashlib
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

from redis import BusyLoadingError, Redis, RedisError, ResponseError

from watchlist.config import Config
from watchlist.errors import ConfigError, StoreError
from watchlist.settings.store import Retention
from watchlist.store import audit, keys
from watchlist.store.clock import HOLD_S, Clock, Reading
from watchlist.store.connection import address, connect
from watchlist.store.spool import Spool
from watchlist.store.witness import Witness

_CHANGES_KEPT = 5000  # A daemon that is further behind than this reads the whole list again.
_CLOCKS_KEPT = 100  # One for each boot of each machine.
SAFE_SETTINGS = {"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction"}

Writes: TypeAlias = Redis
"""A transaction's queue. Code outside this package only passes it on to the functions here."""

Change: TypeAlias = Callable[[Writes], dict[str, Any] | None]

Unavailable: TypeAlias = RedisError
"""Raised when the server is away, or refuses a command."""


class Store:
    """Methods here and in this package raise `Unavailable` when the server is away."""

    def __init__(self, config: Config, timeout_s: float = 30) -> None:
        settings = config.settings
        self.server = settings.redis
        self.private_folder = None if settings.redis.url else config.home / "redis"
        self.redis = connect(config, timeout_s)
        self.old_cache = config.cache / "embeddings"
        """Where the first release kept vectors from any folder of photos named as LFW's are."""
        self.spool = Spool(config.home / "spool")
        name = hashlib.sha256(address(settings.redis).encode()).hexdigest()[:16]
        self.witness = Witness(config.home / "witness" / name)
        self._own_reviewers = settings.review.reviewers
        self._own_retention = settings.retention.model_dump(exclude_unset=True)
        stored_format = self._format()
        readings = [Reading.load(stored) for stored in self.redis.hvals(keys.CLOCKS)]
        self.clock = Clock(readings)
        self._shared_reading = next((r for r in readings if r.boot == self.clock.read().boot), None)
        self._open(stored_format)
        with suppress(ResponseError):  # A server whose disk is full can still be read.
            self.share_clock()

    def _open(self, stored: bytes | None) -> None:
        if stored is None:
            self.redis.set(keys.FORMAT, keys.FORMAT_VERSION, nx=True)
        elif int(stored) > keys.FORMAT_VERSION:
            raise StoreError(
                f"the store has format {int(stored)}, and this watchlist reads up to "
                f"{keys.FORMAT_VERSION}; upgrade it"
            )
        elif int(stored) < keys.FORMAT_VERSION:
            from watchlist.store.migrations import migrate

            migrate(self, int(stored))

    def _format(self) -> Any:
        while True:
            with suppress(BusyLoadingError):
                return self.redis.get(keys.FORMAT)
            time.sleep(0.02)

    def now(self) -> float:
        """The time to compare an expiry with. It needs no server, and ignores a brief leap."""
        return self.clock.read().believed

    def share_clock(self) -> None:
        """Store this machine's reading of the clock, if other processes would learn from it."""
        reading, shared = self.clock.read(), self._shared_reading
        if shared and shared.ahead == reading.ahead and abs(reading.wall - shared.wall) < HOLD_S:
            return
        if self.redis.hlen(keys.CLOCKS) >= _CLOCKS_KEPT:
            oldest = min(map(Reading.load, self.redis.hvals(keys.CLOCKS)), key=lambda r: r.wall)
            self.redis.hdel(keys.CLOCKS, oldest.boot)
        self.redis.hset(keys.CLOCKS, reading.boot, reading.dump())
        self._shared_reading = reading

    def loss(self) -> str | None:
        """What to tell an operator, if the server has lost data and nobody has answered yet."""
        if lost := self.witness.check(self):
            return (
                f"the store has lost data: {lost}; run `watchlist restore` on the latest export, "
                "or `watchlist accept-loss` to go on with what is left"
            )
        return None

    def require_whole(self, refused: str) -> None:
        """Refuse what would spoil a later restore, for as long as a loss is unanswered."""
        if loss := self.loss():
            raise StoreError(f"{refused}, because {loss}")

    def commit(self, author: str, action: str, change: Change) -> bool:
        """Make a change and its audit record together, or neither. True if there was one.

        `change` reads from `self.redis`, queues writes on its argument, and returns the record's
        details, or None if there is nothing to do. It runs again if anyone else commits meanwhile.
        """
        if self._own_reviewers > 1 or self._own_retention:
            self.transact(author, "set-rules", self._adopt_rules)
        changed = self.transact(author, action, change)
        with suppress(Unavailable):  # The change is made, whatever happens now.
            self.witness.check(self)
        return changed

    def transact(self, author: str, action: str, change: Change) -> bool:
        """The transaction of `commit` alone."""

        def attempt(pipe: Any) -> None:
            head = (pipe.get(keys.AUDIT_HEAD) or audit.START.encode()).decode()
            pipe.multi()
            if (details := change(pipe)) is not None:
                pipe.set(keys.FORMAT, keys.FORMAT_VERSION, nx=True)
                audit.append(pipe, [audit.chained(head, author, action, details)])

        return bool(self.redis.transaction(attempt, keys.AUDIT_HEAD))

    def rules(self) -> dict[str, float]:
        """The settings that the store keeps, so that they bind whoever uses it."""
        return {key.decode(): float(value) for key, value in self.redis.hgetall(keys.RULES).items()}

    @property
    def reviewers(self) -> int:
        """How many people must confirm an alarm. A configuration can raise it, never lower it."""
        return max(int(self.rules().get("reviewers", 1)), self._own_reviewers)

    @property
    def retention(self) -> Retention:
        """What this configuration sets; for the rest, what any other last set."""
        stored = {key: value for key, value in self.rules().items() if key != "reviewers"}
        return Retention.model_validate(stored | self._own_retention)

    def set_reviewers(self, count: int, author: str) -> None:
        """Change how many people must confirm an alarm."""
        if count < self._own_reviewers:
            raise ConfigError(
                f"first take review.reviewers: {self._own_reviewers} out of the config"
            )
        self.commit(author, "set-rules", lambda pipe: self._put_rules(pipe, {"reviewers": count}))

    def _adopt_rules(self, pipe: Writes) -> dict[str, Any] | None:
        return self._put_rules(pipe, self._own_retention | {"reviewers": self.reviewers})

    def _put_rules(self, pipe: Writes, rules: dict[str, Any]) -> dict[str, Any] | None:
        stored = Retention().model_dump() | {"reviewers": 1} | self.rules()
        if changed := {key: value for key, value in rules.items() if stored[key] != value}:
            pipe.hset(keys.RULES, mapping=changed)
        return changed or None

    def lossy_settings(self) -> dict[str, str] | None:
        """The server's settings that can lose data, each with its safe value. None if hidden."""
        try:
            actual = self.redis.config_get(*SAFE_SETTINGS)
        except ResponseError:
            return None
        return {key: value for key, value in SAFE_SETTINGS.items() if actual[key] != value}

    def version(self) -> int:
        """How many times the list or the profile has changed."""
        return int(self.redis.get(keys.VERSION) or 0)


def announce(pipe: Redis, entries: Sequence[str] | None) -> None:
    """Tell daemons which entries changed, or with None, to read everything again."""
    pipe.incr(keys.VERSION)
    pipe.xadd(keys.CHANGES, {"ids": " ".join(entries or "*")}, maxlen=_CHANGES_KEPT)
