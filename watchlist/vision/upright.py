"""Turns a photo upright by its faces, for when it lies on its side and no tag says so."""

import numpy as np

from watchlist.arrays import Pixels
from watchlist.vision.detect import Detector
from watchlist.vision.faces import Faces

# The detector finds a turned face too, with useless landmarks, but scores it under this. Lower
# would spare more photos the three extra searches, and let some upside-down ones through.
_SURELY_UPRIGHT = 0.92
# A turn must score this much better, so that a poor face is not turned by chance.
_BETTER_BY = 0.015


def upright(detector: Detector, image: Pixels) -> tuple[Pixels, Faces, int]:
    """The photo at the turn that shows the clearest face, its faces, and `np.rot90`'s turns."""
    faces = detector.in_photo(image)
    best, to_beat = (image, faces, 0), _clearest(faces) + _BETTER_BY
    for turns in (1, 3, 2):
        if _clearest(best[1]) >= _SURELY_UPRIGHT:
            break
        turned = np.ascontiguousarray(np.rot90(image, turns))
        faces = detector.in_photo(turned)
        if _clearest(faces) > to_beat:
            best, to_beat = (turned, faces, turns), _clearest(faces)
    return best


def _clearest(faces: Faces) -> float:
    return float(faces.score.max(initial=0))
