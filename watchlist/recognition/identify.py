"""Checks the faces in a photo against the list."""

from pathlib import Path
from typing import Any

import numpy as np

from watchlist.arrays import Floats
from watchlist.gallery.evm import psi
from watchlist.gallery.matcher import Matcher
from watchlist.vision.encoder import Encoder
from watchlist.vision.photos import read_photo
from watchlist.vision.upright import upright


class Identifier:
    """Takes a matcher for stills. Safe to share between threads."""

    def __init__(self, encoder: Encoder, matcher: Matcher, lists: tuple[str, ...] = ()) -> None:
        self._matcher = matcher
        self._encoder, self._lists = encoder, lists

    def faces_in(self, path: Path) -> list[dict[str, Any]]:
        """The lines that `identify --json` prints, from left to right."""
        photo = read_photo(path)
        image, faces, turns = upright(self._encoder.detector, photo.pixels)
        if not len(faces):
            return []
        crops = self._encoder.crops([image] * len(faces), faces.points_xy)
        vectors = self._encoder.embed(crops)
        matches = [self._matcher.judge(vector, lists=self._lists) for vector in vectors]
        boxes = (
            np.round(_turned_back(faces.xyxy, image.shape, turns) * photo.scale)
            .astype(int)
            .tolist()
        )
        return [
            {
                "file": str(path),
                "face": number,
                "box": box,
                "person": match.name if match and match.alarming else None,
                "entry": match.entry if match and match.alarming else None,
                "ignored": bool(match and match.passes and match.ignored),
                "psi": psi(match.score) if match else 0.0,
                "threshold": psi(self._matcher.scope(self._lists).threshold),
                "rarity": match.rarity if match else 1.0,
            }
            for number, (box, match) in enumerate(zip(boxes, matches, strict=True), 1)
        ]


def _turned_back(xyxy: Floats, shape: tuple[int, ...], turns: int) -> Floats:
    """Where boxes in a picture of this shape were before `np.rot90` turned it so often."""
    height, width = shape[:2]
    for _ in range(turns):
        left, top, right, bottom = xyxy.T
        xyxy, height, width = np.c_[height - bottom, left, height - top, right], width, height
    return xyxy
