"""Alarms, the faces that matched, and what reviewers said."""

from watchlist.store.alarms.deciding import MAX_NOTE, ReviewError, review
from watchlist.store.alarms.erasing import drop, drop_faces, forget, older_than
from watchlist.store.alarms.reading import (
    arrived,
    bookmark,
    by_ids,
    face,
    faces,
    follow,
    history,
    pending,
    pending_count,
)
from watchlist.store.alarms.recording import drain_spool, improve, record, reindex, restore
from watchlist.store.alarms.searching import Filter, Found, StateFilter, find, matching, search

__all__ = [
    "MAX_NOTE",
    "Filter",
    "Found",
    "ReviewError",
    "StateFilter",
    "arrived",
    "bookmark",
    "by_ids",
    "drain_spool",
    "drop",
    "drop_faces",
    "face",
    "faces",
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
    "restore",
    "review",
    "search",
]
