"""The paper's 20x20 window: where a face lies in it, its pyramid and its preprocessing."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from watchlist.arrays import Floats, Ints, Pixels
from watchlist.vision.models.catalogue import FIVE_POINTS

SIDE = 20
STEP = 1.2
TEMPLATE = (np.array(FIVE_POINTS) - (56, 70)) * 0.26 + SIDE / 2
"""Eyes, nose and mouth corners in a window. The eyes are 9 pixels apart."""

_Y, _X = np.indices((SIDE, SIDE)).reshape(2, -1) - (SIDE - 1) / 2
OVAL = np.hypot(_X / 10.5, _Y / 11.5) <= 1
"""The pixels that count. The corners are mostly background."""

_INSIDE = OVAL.astype(np.float32)
_PLANES = np.linalg.qr(np.stack([OVAL, _X * OVAL, _Y * OVAL], axis=1))[0].astype(np.float32)
_LEVELS = 256
# In grey levels squared. Without it, a blank window's noise would be stretched into a pattern.
_NOISE_VARIANCE = 4


def grey(pixels: Pixels) -> Pixels:
    """Brightness alone, height x width."""
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY), np.uint8)


def resized(image: Pixels, scale: float) -> Pixels:
    """A scaled copy. A smaller one is averaged, so that it does not alias."""
    size = [max(round(side * scale), 1) for side in image.shape[1::-1]]
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(image, size, interpolation=method), np.uint8)


def _scales(shape: tuple[int, ...]) -> Iterator[float]:
    scale = 1.0
    while round(min(shape[:2]) * scale) >= SIDE:
        yield scale
        scale /= STEP


def count_windows(shape: tuple[int, ...]) -> int:
    """How many windows the pyramid of a picture of this shape has."""
    return sum(
        (round(shape[0] * scale) - SIDE + 1) * (round(shape[1] * scale) - SIDE + 1)
        for scale in _scales(shape)
    )


def pyramid(image: Pixels) -> Iterator[tuple[Floats, Floats]]:
    """Each level's windows, rows x columns x 20 x 20, and the size of its pixels as x and y."""
    for scale in _scales(image.shape):
        level = resized(image, scale).astype(np.float32) - 128
        pixel_xy = np.divide(image.shape[::-1], level.shape[::-1])
        yield sliding_window_view(level, (SIDE, SIDE)), pixel_xy


def boxes(corners_xy: Ints, pixel_xy: Floats) -> Floats:
    """Where the windows at these corners of a level lie in the picture, as xyxy."""
    return np.hstack([corners_xy * pixel_xy, (corners_xy + SIDE) * pixel_xy])


def window_on(points_xy: Floats) -> Floats:
    """The upright window, as xyxy, that fits each face's five landmarks."""
    middle = points_xy.mean(axis=1)
    scale = np.sqrt(points_xy.var(axis=1).sum(axis=1) / TEMPLATE.var(axis=0).sum())[:, None]
    corner = middle - TEMPLATE.mean(axis=0) * scale
    return np.hstack([corner, corner + SIDE * scale])


def flatten(windows: Floats) -> Floats:
    """Take the best-fitting brightness plane from each row of 400 pixels. Zero outside the oval."""
    return np.asarray(windows * _INSIDE - (windows @ _PLANES) @ _PLANES.T)


def contrast(windows: Floats) -> Floats:
    """The standard deviation of what `flatten` leaves, as a column, without computing that."""
    energy = np.square(windows) @ _INSIDE - np.square(windows @ _PLANES).sum(axis=1)
    return np.asarray(np.sqrt(energy / _INSIDE.sum() + _NOISE_VARIANCE)[:, None])


def preprocess(windows: Floats) -> Floats:
    """Flatten each window, then equalise its histogram inside the oval, to −1..1."""
    inside = flatten(windows).compress(OVAL, axis=1)
    levels = (inside + (_LEVELS + 1) / 2).clip(0, _LEVELS - 1).astype(np.intp)
    # Each window gets a range of bins of its own, so that one call counts them all.
    levels += np.arange(len(windows))[:, None] * _LEVELS
    counts = np.bincount(levels.ravel(), minlength=len(windows) * _LEVELS).reshape(-1, _LEVELS)
    ranks = (2 * counts.cumsum(axis=1) - counts).astype(np.float32)
    return np.asarray(ranks.take(levels) / _INSIDE.sum() - 1)
