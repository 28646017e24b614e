"""Writes a copy of the video with the alarms drawn, and all but those people's heads blurred."""

from collections import deque
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from watchlist.arrays import Floats, Pixels
from watchlist.compute.cpu.video import VideoWriter
from watchlist.gallery.evm import psi
from watchlist.gallery.matcher import Match
from watchlist.vision.blanking import MAYBE_A_FACE, blanked
from watchlist.vision.detect import Detector
from watchlist.vision.faces import Faces, overlap

# Anything that might be a face is blanked, from this long before it is found until this long after.
_HOLD_S = 0.35
# Patches of colour along the picture's longer side. More shows the scene better, and more of a
# large face that the detector misses.
_CELLS = 32
# Two boxes that overlap by this share are one face.
_SAME_FACE_OVERLAP = 0.5
_RED, _WHITE = (40, 40, 230), (255, 255, 255)


class Annotator:
    """One camera's output. Frames are held back briefly, to blank faces about to be found."""

    def __init__(self, path: Path, detector: Detector) -> None:
        path.write_bytes(b"")  # Fail now, not at the first frame, if it cannot be written.
        self._writer = VideoWriter(path)
        self._detector = replace(detector, min_score=MAYBE_A_FACE)
        self._held: deque[tuple[float, Pixels, Faces, list[Match]]] = deque()
        self._others: deque[tuple[float, Floats]] = deque()

    def add(self, offset_s: float, pixels: Pixels, faces: Faces, named: dict[int, Match]) -> None:
        """Take the next analysed frame."""
        (maybe,) = self._detector.in_frames([pixels])
        shown, unnamed = faces[list(named)], np.delete(faces.xyxy, list(named), axis=0)
        twins = (overlap(maybe.xyxy, shown.xyxy) > _SAME_FACE_OVERLAP).any(axis=1)
        self._others.append((offset_s, np.vstack([maybe.xyxy[~twins], unnamed])))
        self._held.append((offset_s, pixels, shown, list(named.values())))
        while offset_s - self._held[0][0] > _HOLD_S:
            self._write()

    def close(self) -> None:
        """Write the frames still held, and finish the file."""
        while self._held:
            self._write()
        self._writer.close()

    def _write(self) -> None:
        offset_s, original, shown, matches = self._held.popleft()
        while offset_s - self._others[0][0] > _HOLD_S:
            self._others.popleft()
        others = np.vstack([boxes for _, boxes in self._others])
        pixels = blanked(original, shown, others, _CELLS)
        for box, match in zip(shown.xyxy, matches, strict=True):
            _label(pixels, box, f"{match.name}  {psi(match.score):.4f}")
        self._writer.write(pixels, offset_s)


def _label(pixels: Pixels, xyxy: Floats, text: str) -> None:
    left, top, right, bottom = xyxy.astype(int).tolist()
    font, scale = cv2.FONT_HERSHEY_SIMPLEX, max(len(pixels) / 1000, 0.45)
    (width, height), descent = cv2.getTextSize(text, font, scale, 1)
    x, y = max(min(left, pixels.shape[1] - width - 6), 0), max(top, height + descent + 6)
    cv2.rectangle(pixels, (left, top), (right, bottom), _RED, 2)
    cv2.rectangle(pixels, (x, y - height - descent - 6), (x + width + 6, y), _RED, cv2.FILLED)
    cv2.putText(pixels, text, (x + 3, y - descent - 3), font, scale, _WHITE, 1, cv2.LINE_AA)
