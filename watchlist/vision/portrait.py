"""The picture of one face that is stored, and that people check."""

import numpy as np

from watchlist.arrays import Floats, Pixels
from watchlist.compute.backend import Image
from watchlist.vision.align import similarity
from watchlist.vision.detect import Detector
from watchlist.vision.models.catalogue import FIVE_POINTS

_SIDE = 224
PORTRAIT_POINTS = (np.array(FIVE_POINTS) - (56, 64)) * 1.25 + _SIDE / 2


def portrait(detector: Detector, image: Image, points_xy: Floats) -> Pixels:
    """One face, upright, with enough margin for a person to judge or any embedder to align."""
    backend, matrix = detector.backend, similarity(points_xy[None], PORTRAIT_POINTS)
    return backend.pixels(backend.warp([image], matrix, (_SIDE, _SIDE))[0])
