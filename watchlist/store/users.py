"""Logins for the review page, and the browsers that are signed in."""

import hashlib
import secrets
from typing import Any, Literal

from redis import Redis
from werkzeug.security import check_password_hash, generate_password_hash

from watchlist.errors import EntryError
from watchlist.store import keys
from watchlist.store.records import User
from watchlist.store.store import Store
from watchlist.text import folded

MIN_PASSWORD = 10
SESSION_S = 12 * 3600
"""A long shift, so that a phone handed to the next guard has signed out."""
ATTEMPT_WINDOW_S = 300
# Enough for slips of the finger. A whole shift may sign in from one address.
_ATTEMPTS_FOR_NAME, _ATTEMPTS_FROM_ADDRESS = 5, 30


def everyone(store: Store) -> list[User]:
    """All logins, by name."""
    return [User.load(stored) for _, stored in sorted(store.redis.hgetall(keys.USERS).items())]


def count(store: Store) -> int:
    """How many logins there are."""
    return int(store.redis.hlen(keys.USERS))


def cookie_secret(store: Store) -> bytes:
    """What signs the page's cookies. Every daemon on this store has the same."""
    store.redis.set(keys.PAGE_SECRET, secrets.token_hex(32), nx=True)
    return bytes(store.redis.get(keys.PAGE_SECRET))


def get(store: Store, name: str) -> User | None:
    """The login with this name, in any case."""
    stored = store.redis.hget(keys.USERS, folded(name))
    return User.load(stored) if stored else None


def save(
    store: Store,
    name: str,
    role: Literal["reviewer", "admin"],
    password: str,
    author: str,
    new: bool,
) -> None:
    """Add a login, or replace one, which signs its browsers out."""
    if new and ":" in name:
        raise EntryError(
            "a login's name cannot hold ':', which marks an API token in the audit log"
        )
    if len(password) < MIN_PASSWORD:
        raise EntryError(f"a password needs at least {MIN_PASSWORD} characters")
    user = User(name, role, generate_password_hash(password))

    def change(pipe: Redis) -> dict[str, Any]:
        if new and get(store, name):
            raise EntryError(f"the login {name} exists; `watchlist users password` changes it")
        pipe.hset(keys.USERS, folded(name), user.dump())
        return {"user": name, "role": role}

    store.commit(author, "add-user" if new else "change-user", change)


def remove(store: Store, name: str, author: str) -> None:
    """Delete a login. Its browsers are signed out at once."""

    def change(pipe: Redis) -> dict[str, Any]:
        if not get(store, name):
            raise EntryError(f"there is no login {name}")
        pipe.hdel(keys.USERS, folded(name))
        return {"user": name}

    store.commit(author, "remove-user", change)


def may_try(store: Store, name: str, address: str) -> bool:
    """Count a sign-in attempt, and say whether it is within the limits."""
    pipe = store.redis.pipeline()
    for key in _attempt_keys(name, address):
        pipe.set(key, 0, ex=ATTEMPT_WINDOW_S, nx=True).incr(key)
    _, for_name, _, from_address = pipe.execute()
    return bool(for_name <= _ATTEMPTS_FOR_NAME and from_address <= _ATTEMPTS_FROM_ADDRESS)


def sign_in(store: Store, name: str, password: str, address: str) -> str | None:
    """A session token, if the password is right."""
    user = get(store, name)
    if user is None:
        generate_password_hash(password)  # Take as long as for a name that exists.
        return None
    if not check_password_hash(user.password_hash, password):
        return None
    token = secrets.token_urlsafe()
    store.redis.set(keys.session(_digest(token)), _stamp(user), ex=SESSION_S)
    store.redis.delete(_attempt_keys(name, address)[0])
    return token


def signed_in(store: Store, token: str) -> User | None:
    """Whose session this is. Any change to the login ends it."""
    stored = store.redis.get(keys.session(_digest(token)))
    return next((user for user in everyone(store) if _stamp(user) == stored), None)


def sign_out(store: Store, token: str) -> None:
    """End a session."""
    store.redis.delete(keys.session(_digest(token)))


def _stamp(user: User) -> bytes:
    """What a session holds, so that it keeps nothing of a login that is removed."""
    return _digest(user.dump()).encode()


def _attempt_keys(name: str, address: str) -> list[str]:
    return [keys.attempts(_digest(what)) for what in (f"name {folded(name)}", f"from {address}")]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
