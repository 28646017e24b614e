"""Whom a filter's text means, where alarms and audit records are searched by person."""

import re

from watchlist.errors import EntryError
from watchlist.store import entries
from watchlist.store.access import identify
from watchlist.store.store import Store

_MOST_PEOPLE = 1000  # Each is read from the store, and a filter this wide tells nobody anything.


def people_meant(store: Store, text: str) -> list[str]:
    """The ids for an id (even of someone erased), a ref, a whole name, or else any part of them."""
    text = text.strip()
    if holder := entries.by_ref(store, text):
        return [holder.id]
    if re.fullmatch("[0-9a-f]{16}", text.lower()):
        return [text.lower()]
    if named := entries.named(store, text):
        return [entry.id for entry in named]
    found, total = entries.search(store, text, count=_MOST_PEOPLE)
    if total > _MOST_PEOPLE:
        raise EntryError(f"'{text}' fits more than {_MOST_PEOPLE:,} people; give more of the name")
    return [entry.id for entry in found]


def someone_meant(store: Store, text: str) -> list[str]:
    """The same, or else an erased person's ref. Anything else is an error that suggests names."""
    return people_meant(store, text) or identify(store, text)[0]
