"""An entry's model, as it is stored."""

import numpy as np

from watchlist.arrays import Floats, blend
from watchlist.gallery.roster import pack_models
from watchlist.gallery.space import Space
from watchlist.store.records import StoredPhoto


def vectors(photos: list[StoredPhoto]) -> Floats:
    """One row for each photo."""
    return np.array([np.frombuffer(photo.vector, "<f4") for photo in photos])


def model_of(photos: list[StoredPhoto], space: Space | None) -> bytes:
    """A person's stored model: the mean of their photos' vectors, with its κ and λ."""
    return pack_models(blend(vectors(photos))[None], space)[0]
