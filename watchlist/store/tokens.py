"""The HTTP API's tokens. Only a hash of each secret is stored."""

import hashlib
import secrets
import time
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from redis import Redis

from watchlist.errors import EntryError
from watchlist.store import keys
from watchlist.store.records import Record
from watchlist.store.store import Store
from watchlist.text import folded, iso


class Scope(StrEnum):
    """What a token may do. None includes another."""

    READ_ENTRIES = "entries:read"
    WRITE_ENTRIES = "entries:write"
    READ_ALARMS = "alarms:read"
    DECIDE_ALARMS = "alarms:decide"
    READ_CAMERAS = "cameras:read"


READ_ONLY = (Scope.READ_ENTRIES, Scope.READ_ALARMS, Scope.READ_CAMERAS)


@dataclass(frozen=True)
class Token(Record):
    """One program's access."""

    name: str
    scopes: list[Scope]
    digest: str
    added: float
    added_by: str

    @property
    def author(self) -> str:
        """Its name in the audit log and in reviews, which no login can have."""
        return f"token:{self.name}"

    def public(self) -> dict[str, Any]:
        """The line that `tokens list --json` prints."""
        added = {"added": iso(self.added), "added_by": self.added_by}
        return {"name": self.name, "scopes": self.scopes} | added


def everything(store: Store) -> list[Token]:
    """All tokens, by name."""
    return [Token.load(stored) for _, stored in sorted(store.redis.hgetall(keys.TOKENS).items())]


def holding(store: Store, secret: str) -> Token | None:
    """The token that has this secret, unless it was revoked."""
    digest = _digest(secret)
    return next((t for t in everything(store) if secrets.compare_digest(t.digest, digest)), None)


def add(store: Store, name: str, scopes: Collection[Scope], author: str) -> str:
    """Make a token, and return its secret, which cannot be had again."""
    secret = f"wl_{secrets.token_urlsafe(32)}"
    token = Token(name, sorted(set(scopes)), _digest(secret), time.time(), author)

    def change(pipe: Redis) -> dict[str, Any]:
        if store.redis.hexists(keys.TOKENS, folded(name)):
            raise EntryError(f"the token {name} exists; revoke it first, or choose another name")
        pipe.hset(keys.TOKENS, folded(name), token.dump())
        return {"token": name, "scopes": token.scopes}

    store.commit(author, "add-token", change)
    return secret


def revoke(store: Store, name: str, author: str) -> None:
    """Its next request is refused."""

    def change(pipe: Redis) -> dict[str, Any]:
        if not store.redis.hexists(keys.TOKENS, folded(name)):
            raise EntryError(f"there is no token {name}; `watchlist tokens list` shows them")
        pipe.hdel(keys.TOKENS, folded(name))
        return {"token": name}

    store.commit(author, "revoke-token", change)


def _digest(secret: str) -> str:
    """A quick hash will do, since a secret is 256 random bits and not a password."""
    return hashlib.sha256(secret.encode()).hexdigest()
