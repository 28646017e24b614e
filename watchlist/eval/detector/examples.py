"""What the reference detector learns from. YuNet says where the faces are."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from watchlist.arrays import Floats, Pixels
from watchlist.errors import DataError, PhotoError
from watchlist.eval.detector.window import SIDE, TEMPLATE, grey, resized
from watchlist.progress import each
from watchlist.vision.align import similarity
from watchlist.vision.detect import Detector
from watchlist.vision.photos import read_photo

# A chip is a face at twice the window's resolution, with room to turn it.
_CHIP_SIDE = 60
_CHIP_TEMPLATE = (TEMPLATE - SIDE / 2) * 2 + (_CHIP_SIDE - 1) / 2
_MOST_TURNED = 1.6
"""How far the nose may lie from the middle, in the window's pixels. The paper is frontal."""

# Wallpapers are shrunk to the size of the test pictures, and icons are left out.
_SCENE_SIDE = 900
_SMALLEST_SCENE = 150


@dataclass(frozen=True)
class Backdrop:
    """A grey picture to take negatives from, and the boxes in it to keep away from."""

    image: Pixels
    faces_xyxy: Floats


def read_portraits(
    paths: Sequence[Path], detector: Detector
) -> tuple[list[Pixels], list[Backdrop]]:
    """A chip of each photo's central face, if that is frontal, and the photos as scenes."""

    def one(path: Path) -> tuple[Pixels, Backdrop] | None:
        image = read_photo(path).pixels
        (faces,) = detector.in_frames([image])
        if not len(faces):
            return None
        points = detector.refine([image], faces.points_xy[[faces.most_central(image.shape)]])
        matrix = similarity(points, _CHIP_TEMPLATE)
        if abs(matrix[0, 0] @ (*points[0, 2], 1) - _CHIP_TEMPLATE[2, 0]) > 2 * _MOST_TURNED:
            return None
        chip = detector.backend.warp([image], matrix, (_CHIP_SIDE, _CHIP_SIDE))[0]
        return grey(chip), Backdrop(grey(image), faces.xyxy)

    found = list(filter(None, each(one, paths, "Aligning faces")))
    if not found:
        raise DataError("no photo shows a frontal face to train on")
    return [chip for chip, _ in found], [scene for _, scene in found]


def read_scenery(paths: Sequence[Path], detector: Detector) -> list[Backdrop]:
    """The files that are pictures, larger than an icon, and show no face."""

    def one(path: Path) -> Backdrop | None:
        try:
            image = read_photo(path).pixels
        except PhotoError:
            return None
        image = resized(image, min(_SCENE_SIDE / max(image.shape), 1))
        if min(image.shape[:2]) < _SMALLEST_SCENE or len(detector.in_photo(image)):
            return None
        return Backdrop(grey(image), np.zeros((0, 4)))

    if not (scenes := list(filter(None, each(one, paths, "Reading scenery")))):
        raise DataError(f"the scenery has no face-free picture of {_SMALLEST_SCENE} pixels or more")
    return scenes


def face_window(chip: Pixels, rng: np.random.Generator) -> Floats:
    """The face turned, scaled, shifted and mirrored a little, and lit and printed another way."""
    middle = (_CHIP_SIDE - 1) / 2
    matrix = cv2.getRotationMatrix2D((middle, middle), rng.uniform(-10, 10), rng.uniform(0.9, 1.1))
    matrix = matrix + np.outer(rng.uniform(-1, 1, 2) - (_CHIP_SIDE / 2 - SIDE), (0, 0, 1))
    large = cv2.warpAffine(chip[:, :: rng.choice([1, -1])], matrix, (2 * SIDE, 2 * SIDE))
    large = cv2.GaussianBlur(large, (0, 0), rng.uniform(0.1, 1.4))
    window = resized(np.asarray(large, np.uint8), 0.5) / 255
    light = 1 + np.tanh(np.linspace(-3, 3, SIDE) + rng.normal()) * rng.normal(0, 0.15)
    window = (window * light).clip(0, 1) ** np.exp(rng.normal(0, 0.4))
    window += rng.normal(0, rng.uniform(0, 0.25) * window.std(), window.shape)
    return np.asarray(window.ravel() * rng.uniform(100, 255) - 128, np.float32)


def varied(scene: Backdrop, rng: np.random.Generator) -> Backdrop:
    """The scene at another size, and turned if it has no faces, so that its windows are new."""
    scale = rng.uniform(0.5, 1)
    image = resized(scene.image, scale)
    if not len(scene.faces_xyxy):
        image = np.rot90(image[:: rng.choice([1, -1])], int(rng.integers(4)))
    return Backdrop(np.ascontiguousarray(image), scene.faces_xyxy * scale)
