"""Compares a store's audit log with an export's, to tell which knows better about what."""

from watchlist.store import audit, recovery
from watchlist.store.audit import AuditRecord
from watchlist.store.removals import ACTIONS, Removals, not_in
from watchlist.store.store import Store

_ENTRY_CHANGES = ("edit", "renew", "sync", "add-photos", "remove-photo")
_PROFILE_CHANGES = ("activate-profile", "roll-back-profile", "reembed")


class History:
    """What was done since the export, and what only the export knows of."""

    def __init__(self, store: Store, exported: list[AuditRecord], whole: bool) -> None:
        stored = audit.with_actions(store, {*ACTIONS, *_ENTRY_CHANGES, *_PROFILE_CHANGES})
        lost = recovery.lost_removals(store)
        since = sorted(not_in(exported, stored + lost), key=lambda record: record["time"])
        unknown = not_in(stored, exported)

        self.removed = Removals.of(since)
        """What must stay out of the store."""
        self.removed.entries |= Removals.of(exported).entries
        self.expiry_since = {
            r["entry"]: r["expires"] for r in since if {"entry", "expires"} <= set(r)
        }
        self.later_in_export = _changed(unknown) - _changed(since)
        """Entries that were changed in the export's past, and not in the store's."""
        self._profile_later_in_export = _switched(unknown) and not _switched(since)
        self._profile_switched_since = _switched(since)

        # Logins and tokens go by name, so those that another site removed are not this one's.
        self._same_site = whole and bool(exported) and _has(store, exported[0])
        theirs = [record for record in unknown if self._same_site or record["action"] == "remove"]
        self.removals_to_repeat = not_in(exported, lost) + theirs

    def takes_profiles(self, has_own: bool) -> bool:
        """Whether the export's profiles should be the store's."""
        if has_own:
            return self._same_site and self._profile_later_in_export
        return not (self._same_site and self._profile_switched_since)


def _changed(records: list[AuditRecord]) -> set[str]:
    return {id_ for r in records if r["action"] in _ENTRY_CHANGES for id_ in audit.entries_in(r)}


def _switched(records: list[AuditRecord]) -> bool:
    return any(record["action"] in _PROFILE_CHANGES for record in records)


def _has(store: Store, record: AuditRecord) -> bool:
    alike = audit.with_actions(store, [record["action"]])
    return not not_in(alike, [record])
