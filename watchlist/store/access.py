"""All that is held about one person, for as long as any record of them remains."""

from dataclasses import dataclass

from watchlist.errors import EntryError
from watchlist.store import alarms, audit, entries, keys
from watchlist.store.erasure import ref_digest
from watchlist.store.records import Case, Entry, StoredPhoto
from watchlist.store.store import Store
from watchlist.text import folded


@dataclass(frozen=True)
class Dossier:
    """`ids` has one id for each time that they were listed. `entry` is None once it is erased."""

    ids: list[str]
    entry: Entry | None
    photos: list[StoredPhoto]
    alarms: list[tuple[Case, bytes | None]]
    """Oldest first, each with its image if it was confirmed. Any other may show someone else."""
    records: list[audit.AuditRecord]


def identify(store: Store, text: str) -> tuple[list[str], Entry | None]:
    """The ids that a name, id or ref has stood for, and the entry if it is still listed."""
    try:
        entry = entries.find(store, text)
    except entries.NotListedError as error:
        if ids := _formerly(store, text.strip()) or _still_named(store, folded(text)):
            return ids, None
        raise EntryError(f"{error}. Someone who was erased is found by their id or ref") from None
    earlier = _formerly(store, entry.ref) if entry.ref else []
    return [entry.id, *(id_ for id_ in earlier if id_ != entry.id)], entry


def dossier(store: Store, text: str) -> Dossier:
    """What the store holds about whoever has, or had, this name, id or ref."""
    ids, entry = identify(store, text)
    cases = list(alarms.matching(store, alarms.Filter(entries=ids)))
    faces = alarms.faces(store, [case.alarm for case in cases])
    return Dossier(
        ids,
        entry,
        entries.photos(store, entry) if entry else [],
        [
            (case, face if case.review.state == "confirmed" else None)
            for case, face in zip(cases, faces, strict=True)
        ],
        audit.about(store, ids),
    )


def _formerly(store: Store, ref: str) -> list[str]:
    stored = store.redis.hgetall(keys.FORMER_REFS).items()
    return sorted(i.decode() for i, kept in stored if kept.decode() == ref_digest(i.decode(), ref))


def _still_named(store: Store, entry_id: str) -> list[str]:
    """The id, if the audit log names it. Every entry was added or restored, so the log does."""
    return [entry_id] if audit.about(store, [entry_id]) else []
