"""An in-memory copy of the list and profile that follows the store."""

from collections.abc import Sequence

from watchlist.gallery.profile import Profile
from watchlist.gallery.roster import Roster
from watchlist.store import entries, keys
from watchlist.store.profiles import active_profile, check_profile
from watchlist.store.store import Store

_PAGE = 5000


class Mirror:
    """`profile` and `roster` are replaced by `refresh`, never changed in place."""

    profile: Profile
    roster: Roster
    version: int
    _seen: bytes | None

    def __init__(self, store: Store, encoder: str, rule: int) -> None:
        self._store, self._encoder, self._rule = store, encoder, rule
        self._load()

    def refresh(self) -> bool:
        """Catch up, reading only what changed. True if anything did."""
        # Reading from the last change seen, not after it, shows whether any were lost in between:
        # to trimming, to a failover, or to a restored backup.
        changes = self._store.redis.xrange(keys.CHANGES, self._seen or "-")
        if [place for place, _ in changes] == ([self._seen] if self._seen else []):
            return False
        ids = {id_ for _, fields in changes[1:] for id_ in fields[b"ids"].decode().split()}
        if not changes or changes[0][0] != self._seen or "*" in ids:
            self._load()
        else:
            self.roster = self.roster.updated(ids, self._read(list(ids), self.profile))
            self._seen, self.version = changes[-1][0], self.version + len(changes) - 1
        return True

    def _load(self) -> None:
        store = self._store
        pipe = store.redis.pipeline()
        newest, version = pipe.xrevrange(keys.CHANGES, count=1).get(keys.VERSION).execute()
        entries.check_encoder(store, self._encoder)
        profile = check_profile(active_profile(store), self._encoder, self._rule)
        ids = store.redis.hkeys(keys.MODELS)
        starts = range(0, max(len(ids), 1), _PAGE)
        roster = Roster.join((self._read(ids[s : s + _PAGE], profile) for s in starts), len(ids))
        self.profile, self.roster, self.version = profile, roster, int(version or 0)
        self._seen = newest[0][0] if newest else None

    def _read(self, ids: Sequence[str | bytes], profile: Profile) -> Roster:
        pipe = self._store.redis.pipeline()
        found = pipe.hmget(keys.ENTRIES, ids).hmget(keys.MODELS, ids).execute() if ids else [[], []]
        details, models = ([value for value in column if value] for column in found)
        return Roster.read(details, models, profile.space)
