"""How much a view of a face is worth."""

import cv2
import numpy as np

from watchlist.arrays import Floats, Pixels
from watchlist.vision.faces import Faces

# A wider face is recognised no better.
_ENOUGH_PX = 72
# A face turned this far is worth half.
_HALF_WORTH_TURN = 0.5
# Worth falls with this power of size and turn, so that a track's best views decide.
_STEEPNESS = 4

CLEAR_SCORE = 0.75
"""What the detector scores lower is mostly hidden, turned away, or not a face."""
UPRIGHT_SCORE = 0.915
"""Most upright faces score more. In 1,800 pictures that were turned, none did."""

# Smaller or softer enrolment photos make templates that poor pictures of anyone resemble.
ENROL_MIN_PX = 32
ENROL_MIN_SHARPNESS = 0.23


def turn(points_xy: Floats) -> Floats:
    """How far each face's nose is from between its eyes, in eye distances."""
    left, right, nose = points_xy[:, :3].transpose(1, 0, 2)
    eyes = right - left
    along = np.vecdot(nose - (left + right) / 2, eyes)
    return np.asarray(along / np.maximum(np.vecdot(eyes, eyes), 1e-6))


def view_quality(faces: Faces) -> Floats:
    """A view's worth before it is embedded, 0 to 1: it rises with size and falls with turn."""
    size = np.minimum(faces.width / _ENOUGH_PX, 1) ** _STEEPNESS
    worth: Floats = size / (1 + (turn(faces.points_xy) / _HALF_WORTH_TURN) ** _STEEPNESS)
    return worth


def sharpness(crop: Pixels) -> float:
    """Fine detail over coarse detail in the middle of an aligned crop, whatever its contrast."""
    grey = cv2.cvtColor(cv2.resize(crop, (112, 112)), cv2.COLOR_BGR2GRAY).astype(np.float32)
    # The finest level is left out: noise and JPEG blocks live there.
    fine, middle, coarse = (cv2.GaussianBlur(grey, (0, 0), s)[36:100, 28:84] for s in (1, 2, 6))
    return float((fine - middle).std() / max((middle - coarse).std(), 0.5))
