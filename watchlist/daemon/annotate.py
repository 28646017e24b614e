"""Writes a copy of the video with the alarms drawn and everyone else's face blurred."""

from collections import deque
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from watchlist.arrays import Floats, Pixels
from watchlist.compute.cpu.video import VideoWriter
from watchlist.gallery.evm import psi
from watchlist.gallery.matcher import Match
from watchlist.vision.detect import Detector
from watchlist.vision.faces import Faces, overlap

# Anything that might be a face is blurred, from this long before it is found until this long after.
_MAYBE_A_FACE = 0.25
_HOLD_S = 0.35
_RED, _WHITE = (40, 40, 230), (255, 255, 255)


class Annotator:
    """One camera's output. Frames are held back briefly, to blur faces about to be found."""

    def __init__(self, path: Path, detector: Detector) -> None:
        path.write_bytes(b"")  # Fail now, not at the first frame, if it cannot be written.
        self._writer = VideoWriter(path)
        self._detector = replace(detector, min_score=_MAYBE_A_FACE)
        self._held: deque[tuple[float, Pixels, list[tuple[Floats, Match]]]] = deque()
        self._others: deque[tuple[float, Floats]] = deque()

    def add(self, offset_s: float, pixels: Pixels, faces: Faces, named: dict[int, Match]) -> None:
        """Take the next analysed frame."""
        (maybe,) = self._detector.in_frames([pixels], side=max(pixels.shape))
        is_named = np.isin(np.arange(len(faces)), list(named))
        twins = (overlap(maybe.xyxy, faces.xyxy[is_named]) > 0.5).any(axis=1)
        self._others.append((offset_s, np.vstack([maybe.xyxy[~twins], faces.xyxy[~is_named]])))
        self._held.append((offset_s, pixels, [(faces.xyxy[i], m) for i, m in named.items()]))
        while offset_s - self._held[0][0] > _HOLD_S:
            self._write()

    def close(self) -> None:
        """Write the frames still held, and finish the file."""
        while self._held:
            self._write()
        self._writer.close()

    def _write(self) -> None:
        offset_s, original, alarms = self._held.popleft()
        while offset_s - self._others[0][0] > _HOLD_S:
            self._others.popleft()
        pixels = original.copy()
        for _, boxes in self._others:
            for box in boxes:
                _blur(pixels, original, box)
        for box, _ in alarms:
            pixels[_region(box)] = original[_region(box)]
        for box in next(boxes for seen_s, boxes in self._others if seen_s == offset_s):
            _blur(pixels, original, box, margin=0)
        for box, match in alarms:
            _label(pixels, box, f"{match.name}  {psi(match.score):.3f}")
        self._writer.write(pixels, offset_s)


def _region(xyxy: Floats, margin: float = 0) -> tuple[slice, slice]:
    grow = margin * np.tile(xyxy[2:] - xyxy[:2], 2) * (-1, -1, 1, 1)
    left, top, right, bottom = np.maximum(xyxy + grow, 0).astype(int)
    return slice(top, bottom), slice(left, right)


def _blur(pixels: Pixels, original: Pixels, xyxy: Floats, margin: float = 0.2) -> None:
    region = _region(xyxy, margin)
    if original[region].size:
        coarse = cv2.resize(original[region], (3, 3), interpolation=cv2.INTER_AREA)
        pixels[region] = cv2.resize(coarse, original[region].shape[1::-1])


def _label(pixels: Pixels, xyxy: Floats, text: str) -> None:
    left, top, right, bottom = xyxy.astype(int).tolist()
    font, scale = cv2.FONT_HERSHEY_SIMPLEX, max(len(pixels) / 1000, 0.45)
    (width, height), descent = cv2.getTextSize(text, font, scale, 1)
    x, y = max(min(left, pixels.shape[1] - width - 6), 0), max(top, height + descent + 6)
    cv2.rectangle(pixels, (left, top), (right, bottom), _RED, 2)
    cv2.rectangle(pixels, (x, y - height - descent - 6), (x + width + 6, y), _RED, cv2.FILLED)
    cv2.putText(pixels, text, (x + 3, y - descent - 3), font, scale, _WHITE, 1, cv2.LINE_AA)
