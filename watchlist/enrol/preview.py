"""Shows which faces a photo holds, numbered as enrolment counts them."""

from dataclasses import dataclass

import cv2
import numpy as np

from watchlist.enrol.photo import faces_in
from watchlist.enrol.request import Picture
from watchlist.vision.encoder import Encoder
from watchlist.vision.photos import jpeg

# The longer side: enough to tell a crowd's faces apart, and light enough for a phone.
_SIDE = 1200
_YELLOW, _BLACK = (0, 220, 255), (0, 0, 0)
_FONT = cv2.FONT_HERSHEY_SIMPLEX


@dataclass(frozen=True)
class Preview:
    """The photo with a numbered box around each of its `faces`."""

    jpeg: bytes
    faces: int


def numbered(encoder: Encoder, picture: Picture) -> Preview:
    """Stores nothing. Raises `PhotoError` if there is no face to show."""
    image, faces = faces_in(encoder, picture)
    scale = _SIDE / max(image.shape)
    shown = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    for number, box in enumerate((faces.xyxy * scale).round().astype(int).tolist(), 1):
        left, top, right, bottom = box
        cv2.rectangle(shown, (left, top), (right, bottom), _YELLOW, 2)
        (width, height), _ = cv2.getTextSize(str(number), _FONT, 1, 2)
        left, top = max(left, 0), max(top, height + 8)
        cv2.rectangle(shown, (left, top - height - 8), (left + width + 8, top), _YELLOW, -1)
        cv2.putText(shown, str(number), (left + 4, top - 4), _FONT, 1, _BLACK, 2)
    return Preview(jpeg(np.asarray(shown, np.uint8)), len(faces))
