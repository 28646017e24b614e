"""After the server has lost data: what was removed goes again, and the loss is closed."""

import time
from dataclasses import replace
from typing import Any

from watchlist.errors import StoreError
from watchlist.store import alarms, audit, entries, erasure, keys
from watchlist.store.audit import AuditRecord
from watchlist.store.removals import ACTIONS, Removals, not_in
from watchlist.store.scrub import mark, scrub
from watchlist.store.store import Store, Writes
from watchlist.text import folded

_AGAIN = "repeats a removal that this store had no record of"


def accept_loss(store: Store, author: str) -> None:
    """Go on with what the store still holds."""
    if not store.loss():
        raise StoreError("the store has lost nothing, so there is nothing to accept")
    remove_again(store, lost_removals(store), author)
    store.commit(author, "accept-loss", lambda _: {})
    finish(store, [], author)
    scrub(store)


def lost_removals(store: Store) -> list[AuditRecord]:
    """The removals that this machine has seen, and that the store's log lacks."""
    return not_in(audit.with_actions(store, ACTIONS), store.witness.removals())


def remove_again(store: Store, records: list[AuditRecord], author: str) -> None:
    """Carry out the removals among records that the store's log lacks. Safe to repeat."""
    removed = Removals.of(records)
    if present := list(entries.including_expired(store, sorted(removed.entries))):
        erasure.remove_many(store, present, author, _AGAIN)
    if not (removed.photos or removed.logins or removed.tokens):
        return
    # What has been added since then is meant to be there, even under the same name.
    given = audit.with_actions(store, ["add-photos", "add-user", "change-user", "add-token"])
    for entry_id in removed.photos:
        if _latest(records, "entry", entry_id) > _latest(given, "entry", entry_id):
            _remove_photos(store, entry_id, removed, author)
    for kind, key, names in [
        ("user", keys.USERS, removed.logins),
        ("token", keys.TOKENS, removed.tokens),
    ]:
        for name in names:
            if _latest(records, kind, name) > _latest(given, kind, name):
                _remove_login(store, key, kind, name, author)


def _latest(records: list[AuditRecord], kind: str, name: str) -> float:
    return max((r["time"] for r in records if folded(r.get(kind) or "") == name), default=0.0)


def _remove_login(store: Store, key: str, kind: str, name: str, author: str) -> None:
    def change(pipe: Writes) -> dict[str, Any] | None:
        if not store.redis.hexists(key, name):
            return None
        pipe.hdel(key, name)
        return {kind: name}

    store.commit(author, "remove-again", change)


def _remove_photos(store: Store, entry_id: str, removed: Removals, author: str) -> None:
    from watchlist.store.models import model_of
    from watchlist.store.profiles import active_profile

    def change(pipe: Writes) -> dict[str, Any] | None:
        old, encoder = entries.by_ids(store, [entry_id]).get(entry_id), entries.encoder(store)
        photos = entries.photos(store, old) if old else []
        kept = [photo for photo in photos if not removed.has_photo(entry_id, photo.id)]
        if not old or len(kept) == len(photos):
            return None
        if kept:
            entries.put(pipe, replace(old, photos=[photo.id for photo in kept]), old)
            model = model_of(kept, active_profile(store).space_for(encoder))
            entries.put_face(pipe, entry_id, kept, model, encoder)
        else:
            erasure.leave_anonymous(store, pipe, [old])
            entries.drop(pipe, [old])
        mark(pipe)
        return {"entry": entry_id, "photos": len(kept)}

    store.commit(author, "remove-again", change)


def merge_log(store: Store, exported: list[AuditRecord]) -> None:
    """Give the store's audit log the records that only an export has."""

    def attempt(pipe: Any) -> None:
        stored = list(audit.read(store))
        log = audit.merged(stored, exported)
        pairs = enumerate(zip(stored, log, strict=False))
        same = next((place for place, (old, new) in pairs if old != new), len(stored))
        stamp = _next_stamp(store)
        pipe.multi()
        if log[same:]:
            if same:
                pipe.ltrim(keys.AUDIT, 0, same - 1)
            else:
                pipe.delete(keys.AUDIT)
            audit.append(pipe, log[same:])
            pipe.set(keys.RECOVERED, stamp)

    store.redis.transaction(attempt, keys.AUDIT_HEAD)


def finish(store: Store, exported: list[AuditRecord], author: str) -> int:
    """Close a loss, if there is one. Returns how many audit records are known to stay lost."""
    if not store.redis.exists(keys.LOST):
        return 0
    # On record again, the removals also bind a restore that is run from another machine.
    known = Removals.of(audit.with_actions(store, ["remove"])).entries
    if forgotten := sorted(Removals.of(store.witness.removals()).entries - known):
        store.commit(author, "remove", lambda _: {"entries": forgotten, "reason": _AGAIN})
    found = audit.with_actions(store, ["find-loss"])[-1:]
    # What was there when the loss was found, the export, or both, hold the log up to here.
    kept = [audit.number_of(r["was"][0]) if "was" in r else r["number"] - 1 for r in found]
    reached = max((audit.number_of(record["head"]) for record in found), default=0)
    store.redis.pipeline().delete(keys.LOST).set(keys.RECOVERED, _next_stamp(store)).execute()
    _drop_unlisted_faces(store)
    store.loss()
    return max(reached - max([len(exported), *kept]), 0)


def _next_stamp(store: Store) -> float:
    return max(time.time(), float(store.redis.get(keys.RECOVERED) or 0) + 1)


def _drop_unlisted_faces(store: Store) -> None:
    """During a loss, alarms keep their faces though their entries are missing."""
    members = [member.decode() for member in store.redis.zrange(keys.FACE_EXPIRY, 0, -1)]
    listed = entries.including_expired(store, list({m.partition("/")[0] for m in members}))
    if unlisted := [member for member in members if member.partition("/")[0] not in listed]:
        pipe = store.redis.pipeline()
        alarms.drop_faces(pipe, unlisted)
        mark(pipe)
        pipe.execute()
