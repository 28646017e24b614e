"""Finds entries' ids by name, ref, list, or any part of their text.

Each index is a sorted set whose members end in NUL and the entry's id. No label can hold a NUL.
"""

from collections.abc import Collection, Iterator

from redis import Redis

from watchlist.store import keys
from watchlist.store.records import Entry
from watchlist.text import folded, unaccented

REFS = "watchlist:refs"  # Ref, id.
ON_LIST = "watchlist:on-list"  # List name, folded name, id.
TEXTS = "watchlist:texts"  # Name, ref and reason without accents, id.

# Members in one reply. More would keep the server from storing an alarm for longer.
_PAGE = 5000
_ID_BYTES = 16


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


def pages(redis: Redis, key: str, prefix: str) -> Iterator[list[str]]:
    """The ids of the members that start so, in order, some thousands at a time."""
    return (list(map(_id, page)) for page in _member_pages(redis, key, prefix))


def _member_pages(redis: Redis, key: str, prefix: str) -> Iterator[list[bytes]]:
    first, last = _range(prefix)
    while page := redis.zrangebylex(key, first, last, 0, _PAGE):
        yield page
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
    redis: Redis, text: str, on: str | None, hidden: Collection[str], start: int, count: int
) -> tuple[list[str], int]:
    """A page of the ids that match and are not `hidden`, in name order, and how many there are."""
    key, prefix = (ON_LIST, f"{on}\0") if on else (keys.NAMES, "")
    words = unaccented(text).encode().split()
    if not (words or hidden):
        page = redis.zrangebylex(key, *_range(prefix), start, count)
        return list(map(_id, page)), redis.zlexcount(key, *_range(prefix))
    found = _holding(redis, TEXTS, "", words) if words else _holding(redis, key, prefix, [])
    if words and on:
        on_list = {member[-_ID_BYTES:] for member in _holding(redis, key, prefix, [])}
        found = [member for member in found if member[-_ID_BYTES:] in on_list]
    if skipped := {id_.encode() for id_ in hidden}:
        found = [member for member in found if member[-_ID_BYTES:] not in skipped]
    return list(map(_id, found[start : start + count])), len(found)


def _holding(redis: Redis, key: str, prefix: str, words: list[bytes]) -> list[bytes]:
    """The members that hold every word before their id. Redis's own matching is slower."""
    found = []
    for page in _member_pages(redis, key, prefix):
        for word in words:
            page = [member for member in page if member.find(word, 0, -_ID_BYTES) >= 0]
        found += page
    return found


def _range(prefix: str) -> tuple[bytes, bytes]:
    start = prefix.encode(errors="replace")
    return b"[" + start, b"(" + start + b"\xff"


def _id(member: bytes) -> str:
    return member[-_ID_BYTES:].decode()
