"""Finds entries' ids by name, ref, list, or any part of their text.

Each index is a sorted set whose members end in NUL and the entry's id. No label can hold a NUL.
"""

import heapq
import re
from collections.abc import Collection, Iterator

from redis import Redis

from watchlist.store import keys
from watchlist.store.records import Entry
from watchlist.text import folded, unaccented

REFS = "watchlist:refs"  # Ref, id.
ON_LIST = "watchlist:on-list"  # List name, folded name, id.
TEXTS = "watchlist:texts"  # Name, ref and reason without accents, id.

_PAGE = 2000
# Members that one ZSCAN looks at. More would keep the server from storing an alarm for longer.
_SCAN = 20_000


def members(entry: Entry) -> Iterator[tuple[str, str]]:
    """Each index that holds the entry, with its member there."""
    named = f"{folded(entry.name)}\0{entry.id}"
    yield keys.NAMES, named
    yield (
        TEXTS,
        "\0".join([*map(unaccented, (entry.name, entry.ref or "", entry.reason)), entry.id]),
    )
    for name in entry.lists:
        yield ON_LIST, f"{name}\0{named}"
    if entry.ref:
        yield REFS, f"{entry.ref}\0{entry.id}"


def pages(redis: Redis, index: str, prefix: str) -> Iterator[list[str]]:
    """The ids of the members that start so, in order, some thousands at a time."""
    first, last = _range(prefix)
    while page := redis.zrangebylex(index, first, last, 0, _PAGE):
        yield [_id(member) for member in page]
        if len(page) < _PAGE:
            return
        first = b"(" + page[-1]


def list_names(redis: Redis) -> list[str]:
    """Every list that someone is on. Costs one look for each list, however long it is."""
    names, after = [], b"-"
    while found := redis.zrangebylex(ON_LIST, after, b"+", 0, 1):
        name = found[0].partition(b"\0")[0]
        names.append(name.decode())
        after = b"(" + name + b"\0\xff"
    return names


def all_names(redis: Redis) -> dict[str, str]:
    """An id for each folded name."""
    return dict(member.decode().split("\0") for member in redis.zrange(keys.NAMES, 0, -1))


def search(
    redis: Redis, text: str, on: str | None, hidden: Collection[Entry], start: int, count: int
) -> tuple[list[str], int]:
    """A page of the ids that match, in name order, and how many match in all."""
    skipped = {member.encode() for entry in hidden for _, member in members(entry)}
    index, prefix = (ON_LIST, f"{on}\0") if on else (keys.NAMES, "")
    if words := unaccented(text).encode().split():
        found = _holding(redis, words) - skipped
        if on:
            listed = set(map(_id, redis.zrangebylex(index, *_range(prefix))))
            found = {member for member in found if _id(member) in listed}
    elif skipped:
        found = set(redis.zrangebylex(index, *_range(prefix))) - skipped
    else:
        page = redis.zrangebylex(index, *_range(prefix), start, count)
        return [_id(member) for member in page], redis.zlexcount(index, *_range(prefix))
    return [_id(member) for member in heapq.nsmallest(start + count, found)[start:]], len(found)


def _holding(redis: Redis, words: list[bytes]) -> set[bytes]:
    """The members of `TEXTS` that hold every word. The server picks by the longest."""
    *others, longest = sorted(words, key=len)
    # The NUL keeps a word from being found in the id.
    pattern = b"*" + re.sub(rb"[][*?\\]", rb"\\\g<0>", longest) + b"*\0*"
    found: set[bytes] = set()
    cursor = None
    while cursor != 0:
        cursor, page = redis.zscan(TEXTS, cursor or 0, pattern, _SCAN)
        found.update(member for member, _ in page)
    for word in others:
        found = {member for member in found if word in member.rpartition(b"\0")[0]}
    return found


def _range(prefix: str) -> tuple[bytes, bytes]:
    start = prefix.encode(errors="replace")
    return b"[" + start, b"(" + start + b"\xff"


def _id(member: bytes) -> str:
    return member.rpartition(b"\0")[2].decode()
