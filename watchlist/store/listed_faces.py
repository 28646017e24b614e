"""Reads the whole list's templates without its details, which take far longer to read."""

from collections.abc import Iterator

from watchlist.arrays import Floats
from watchlist.gallery.roster import unpack_models
from watchlist.gallery.space import Space
from watchlist.store import keys
from watchlist.store.store import Store

# Entries in one reply. More would keep the server from storing an alarm for longer.
_PAGE = 5000


def listed_faces(store: Store, space: Space) -> Iterator[tuple[list[bytes], Floats]]:
    """Pages of entries' ids, with their templates as `space.project` gives them."""
    cursor = None
    while cursor != 0:
        cursor, models = store.redis.hscan(keys.MODELS, cursor or 0, count=_PAGE)
        yield list(models), space.project(unpack_models(list(models.values()), space)["template"])
