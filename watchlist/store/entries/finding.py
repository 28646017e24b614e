"""Finds the people and lists that an operator means."""

import difflib
from collections.abc import Collection, Iterable

from watchlist.config import Config
from watchlist.errors import EntryError
from watchlist.store import entry_index
from watchlist.store.entries.reading import (
    NotListedError,
    by_ids,
    by_ref,
    expired_ids,
    named,
)
from watchlist.store.records import DEFAULT_LIST, Entry
from watchlist.store.store import Store
from watchlist.text import folded

_SUGGESTIONS = 3
# difflib's ratio. Lower would offer names that only share a few letters.
_CLOSE_NAME = 0.75


def find(store: Store, text: str) -> Entry:
    """The one entry that an operator means by a name, id or ref."""
    found = by_ids(store, [folded(text)])
    if not found:
        found = {e.id: e for e in [by_ref(store, text.strip()), *named(store, text)] if e}
    if not found:
        raise NotListedError(f"{text} is not on the list{_did_you_mean(_similar(store, text))}")
    if len(found) > 1:
        choices = ", ".join(f"{e.id} ({e.ref or e.reason})" for e in found.values())
        raise EntryError(f"{len(found)} people are named {text}; give an id or ref: {choices}")
    return found.popitem()[1]


def _similar(store: Store, text: str) -> list[str]:
    """Names that hold the text or, failing that, are spelt much like it."""
    found = search(store, text, count=_SUGGESTIONS)[0] if text.strip() else []
    if not found:
        ids = entry_index.all_names(store.redis)
        close = difflib.get_close_matches(folded(text), ids, _SUGGESTIONS, _CLOSE_NAME)
        found = list(by_ids(store, [ids[name] for name in close]).values())
    return list(dict.fromkeys(entry.name for entry in found))


def _did_you_mean(names: list[str]) -> str:
    return f"; did you mean {' or '.join(names)}?" if names else ""


def search(
    store: Store, text: str = "", start: int = 0, count: int = 100, on: str | None = None
) -> tuple[list[Entry], int]:
    """A page of the entries that match, in name order, and how many match in all.

    Each word of `text` must be part of the name, ref or reason; case and accents do not count.
    `on` is a list's name.
    """
    ids, total = entry_index.search(store.redis, text, on, expired_ids(store), start, count)
    return list(by_ids(store, ids).values()), total


def list_names(store: Store) -> list[str]:
    """The lists that someone is on, in order."""
    return entry_index.list_names(store.redis)


def ids_on(store: Store, name: str) -> list[str]:
    """The ids of everyone on a list."""
    pages = entry_index.pages(store.redis, entry_index.ON_LIST, f"{name}\0")
    return [id_ for page in pages for id_ in page]


def watched_lists(config: Config) -> set[str]:
    """The lists that the configured cameras name."""
    return {folded(name) for camera in config.settings.cameras for name in camera.lists}


def empty_lists(store: Store, config: Config) -> list[str]:
    """The lists that configured cameras name and nobody is on, perhaps through a typing mistake."""
    return sorted(watched_lists(config).difference(list_names(store)))


def known_lists(store: Store, asked: Iterable[str], also: Collection[str] = ()) -> list[str]:
    """The lists' names as they are stored. One that nobody is on is refused, unless in `also`."""
    known = sorted({DEFAULT_LIST, *list_names(store), *also})
    names = sorted(set(map(folded, asked)))
    for name in names:
        if name not in known:
            raise EntryError(f"there is no list '{name}'; the lists are {', '.join(known)}")
    return names
