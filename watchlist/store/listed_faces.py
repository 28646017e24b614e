"""Reads the whole list's templates without its details, which would take five times as long."""

import numpy as np

from watchlist.arrays import Floats
from watchlist.gallery.roster import unpack_models
from watchlist.gallery.space import Space
from watchlist.store import keys
from watchlist.store.store import Store

# Entries in one reply. More would keep the server from storing an alarm for longer.
_PAGE = 5000


def listed_faces(store: Store, space: Space) -> tuple[list[bytes], Floats]:
    """Each entry's id, and its template as `space.project` gives it."""
    ids: list[bytes] = []
    parts = []
    cursor = None
    while cursor != 0:
        cursor, models = store.redis.hscan(keys.MODELS, cursor or 0, count=_PAGE)
        ids += models
        parts.append(space.project(unpack_models(list(models.values()), space)["template"]))
    return ids, np.concatenate(parts)
