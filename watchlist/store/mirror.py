"""An in-memory copy of the list and profile that follows the store."""

import json
from collections.abc import Callable, Collection, Sequence

import numpy as np

from watchlist.arrays import Floats
from watchlist.compute.backend import Product
from watchlist.gallery.matcher import Matcher
from watchlist.gallery.profile import Kind, Profile
from watchlist.gallery.roster import Roster
from watchlist.store import entries, keys
from watchlist.store.profiles import active_profile, check_profile
from watchlist.store.store import Store

_PAGE = 5000  # Entries in one reply: a few MB, which the server sends without a pause for others.
_Changes = list[tuple[bytes, dict[bytes, bytes]]]


class Mirror:
    """`profile` and `roster` are replaced by `refresh`, never changed in place.

    While the store has lost data, `loss` says so, and the copy keeps what it had.
    """

    profile: Profile
    roster: Roster
    version: int
    _seen: bytes | None

    def __init__(self, store: Store, encoder: str, rule: int) -> None:
        self._store, self._encoder, self._rule = store, encoder, rule
        self.loss: str | None = None
        self._refs: dict[str, str] = {}
        self._stale = False
        self._load(first=True)

    def matcher(self, kind: Kind, far: float, product: Callable[[Floats], Product]) -> Matcher:
        """Decides against the list as it is now."""
        return Matcher(self.profile, self.roster, kind, far, product, self._store.now)

    def labels(self, entry_id: str) -> tuple[str, str | None, list[str]] | None:
        """An entry's name, ref and lists. None if it is not listed."""
        roster = self.roster
        for row in np.flatnonzero(roster.ids == entry_id.encode()):
            return roster.names[row], self._refs.get(entry_id), roster.lists[row].splitlines()
        return None

    def refresh(self) -> bool:
        """Catch up, reading only what changed. True if anything did."""
        # Reading from the last change seen, not after it, shows whether any were trimmed away.
        changes: _Changes = self._store.redis.xrange(keys.CHANGES, self._seen or "-")
        unbroken = bool(changes) and changes[0][0] == self._seen
        new = changes[1:] if unbroken else changes
        ids = {id_ for _, fields in new for id_ in fields[b"ids"].decode().split()}
        self.loss = self._store.loss()
        if self.loss:
            self._stale = True
        elif self._stale or "*" in ids or not (unbroken or (self._seen is None and not new)):
            return self._load()
        if new:
            self._update(ids - {"*"})
            self._seen, self.version = new[-1][0], self.version + len(new)
        return bool(new)

    def _update(self, ids: Collection[str]) -> None:
        entries.check_encoder(self._store, self._encoder)
        refs: dict[str, str] = {}
        self.roster = self.roster.updated(ids, self._read(list(ids), self.profile, refs))
        self._refs.update(refs)
        for id_ in set(ids).difference(refs):
            self._refs.pop(id_, None)

    def _load(self, first: bool = False) -> bool:
        store, refs = self._store, dict[str, str]()
        pipe = store.redis.pipeline()
        newest, version = pipe.xrevrange(keys.CHANGES, count=1).get(keys.VERSION).execute()
        entries.check_encoder(store, self._encoder)
        profile = check_profile(active_profile(store), self._encoder, self._rule)
        ids = store.redis.hkeys(keys.MODELS)
        pages = (ids[start : start + _PAGE] for start in range(0, max(len(ids), 1), _PAGE))
        roster = Roster.join((self._read(page, profile, refs) for page in pages), len(ids))
        self.loss = store.loss()
        self._stale = bool(self.loss)
        if self.loss and not first:
            return False
        self.profile, self.roster, self.version = profile, roster, int(version or 0)
        self._seen, self._refs = newest[0][0] if newest else None, refs
        return True

    def _read(self, ids: Sequence[str | bytes], profile: Profile, refs: dict[str, str]) -> Roster:
        """These entries' rows. Their refs are added to `refs`."""
        pipe = self._store.redis.pipeline()
        found = pipe.hmget(keys.ENTRIES, ids).hmget(keys.MODELS, ids).execute() if ids else [[], []]
        details, models = ([value for value in column if value] for column in found)
        with_refs = b",".join(stored for stored in details if b'"ref":"' in stored)
        refs.update((entry["id"], entry["ref"]) for entry in json.loads(b"[%s]" % with_refs))
        return Roster.read(details, models, profile.space)
