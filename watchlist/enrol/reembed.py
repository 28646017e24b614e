"""Makes the list's templates again from its stored photos, after the encoder has changed."""

from typing import Any

from watchlist.enrol.photo import embed_again
from watchlist.errors import EntryError
from watchlist.gallery.profile import Profile
from watchlist.progress import each
from watchlist.store import entries
from watchlist.store.models import model_of
from watchlist.store.profiles import favouring, put_encoder
from watchlist.store.records import Entry, StoredPhoto
from watchlist.store.scrub import mark, scrub
from watchlist.store.store import Store, Writes
from watchlist.vision.encoder import Encoder


def reembed(store: Store, encoder: Encoder, author: str) -> int:
    """Swap every template in one step, and return how many.

    The encoder's latest profile becomes active in the same step. Those of others are kept.
    """
    version, profiles = store.version(), favouring(store, encoder.fingerprint)
    profile = profiles[0] if profiles else Profile.shipped(encoder.fingerprint)
    space = profile.space_for(encoder.fingerprint)

    def again(entry: Entry) -> tuple[str, list[StoredPhoto], bytes]:
        photos = [embed_again(encoder, photo) for photo in entries.photos(store, entry)]
        return entry.id, photos, model_of(photos, space)

    made = list(each(again, list(entries.starting_with(store)), "Embedding the list"))

    def change(pipe: Writes) -> dict[str, Any]:
        if store.version() != version:
            raise EntryError("the list changed meanwhile, so nothing was swapped; run this again")
        for entry_id, photos, model in made:
            entries.put_face(pipe, entry_id, photos, model, encoder.fingerprint)
        put_encoder(pipe, encoder.fingerprint, profiles)
        mark(pipe)
        return {"encoder": encoder.fingerprint, "profile": profile.id if space else None}

    store.commit(author, "reembed", change)
    scrub(store)
    return len(made)
