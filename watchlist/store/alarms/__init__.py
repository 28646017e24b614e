"""Alarms, the faces that matched, and what reviewers said."""

from watchlist.store.alarms.deciding import MAX_NOTE, ReviewError, review
from watchlist.store.alarms.erasing import drop, drop_faces, forget, older_than
from watchlist.store.alarms.reading import (
    Message,
    by_ids,
    cases,
    face,
    follow,
    history,
    pending,
    pending_count,
)
from watchlist.store.alarms.recording import drain_spool, improve, record, reindex
from watchlist.store.alarms.searching import Filter, Found, find, matching, search

__all__ = [
    "MAX_NOTE",
    "Filter",
    "Found",
    "Message",
    "ReviewError",
    "by_ids",
    "cases",
    "drain_spool",
    "drop",
    "drop_faces",
    "face",
    "find",
    "follow",
    "forget",
    "history",
    "improve",
    "matching",
    "older_than",
    "pending",
    "pending_count",
    "record",
    "reindex",
    "review",
    "search",
]
