"""The picture of one face that is stored, and that people check. It shows nobody else."""

from dataclasses import replace

import numpy as np

from watchlist.arrays import Floats, Pixels
from watchlist.compute.backend import Image
from watchlist.vision.align import similarity
from watchlist.vision.blanking import MAYBE_A_FACE, blanked
from watchlist.vision.detect import Detector
from watchlist.vision.faces import Faces
from watchlist.vision.models.catalogue import FIVE_POINTS

_SIDE = 224
# An embedder's 112 px crop, enlarged by a quarter, with the face's middle in the picture's.
PORTRAIT_POINTS = (np.array(FIVE_POINTS) - (56, 64)) * 1.25 + _SIDE / 2
# Where those points put a face that is seen from the front.
_USUAL_FACE = Faces(np.array([[62.0, 45.0, 162.0, 180.0]]), PORTRAIT_POINTS[None], np.ones(1))
# A detection whose points are this near to those, on average, is the subject: half an eye distance.
_OWN_POINTS_PX = 22
# Each patch of colour is half as wide as the subject's face, so a nearer bystander is hidden too.
_CELLS = 4


def portrait(detector: Detector, image: Image, points_xy: Floats) -> Pixels:
    """One head, upright, for a person to judge or any embedder to align. All else is blanked."""
    backend, matrix = detector.backend, similarity(points_xy[None], PORTRAIT_POINTS)
    pixels = backend.pixels(backend.warp([image], matrix, (_SIDE, _SIDE))[0])
    (faces,) = replace(detector, min_score=MAYBE_A_FACE).in_frames([pixels])
    own = np.linalg.norm(faces.points_xy - PORTRAIT_POINTS, axis=2).mean(axis=1) < _OWN_POINTS_PX
    subject = faces[own][:1] if own.any() else _USUAL_FACE
    return blanked(pixels, subject, faces.xyxy[~own], _CELLS)
