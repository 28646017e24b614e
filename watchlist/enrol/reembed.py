"""Makes the list's templates again from its stored photos, after the encoder has changed."""

from typing import Any

from redis import Redis

from watchlist.enrol.photo import embed_again, model_of
from watchlist.errors import EntryError
from watchlist.gallery.profile import Profile
from watchlist.gallery.profiles import active_profile, check_profile
from watchlist.gallery.store import entries, erasure, keys
from watchlist.gallery.store.records import Entry, StoredPhoto
from watchlist.gallery.store.store import Store, announce
from watchlist.progress import each
from watchlist.vision.encoder import Encoder
from watchlist.vision.evidence import RULE


def reembed(store: Store, encoder: Encoder, author: str) -> int:
    """Swap every template in one step, and return how many.

    Profiles made for another encoder are dropped in the same step, for the shipped one.
    """
    version, profile = store.version(), active_profile(store)
    if stale := profile.encoder != encoder.fingerprint:
        profile = check_profile(Profile.shipped(), encoder.fingerprint, RULE)

    def again(entry: Entry) -> tuple[str, list[StoredPhoto], bytes]:
        photos = [embed_again(encoder, photo) for photo in entries.photos(store, entry)]
        return entry.id, photos, model_of(photos, profile.space)

    made = list(each(again, list(entries.starting_with(store)), "Embedding the list"))

    def change(pipe: Redis) -> dict[str, Any]:
        if store.version() != version:
            raise EntryError("the list changed meanwhile, so nothing was swapped; run this again")
        for entry_id, photos, model in made:
            entries.put_face(pipe, entry_id, photos, model, encoder.fingerprint)
        if stale:
            pipe.delete(keys.PROFILES)
        erasure.mark(pipe)
        announce(pipe, None)
        return {"encoder": encoder.fingerprint, "profile": profile.id}

    store.commit(author, "reembed", change)
    erasure.scrub(store)
    return len(made)
