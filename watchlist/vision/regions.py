"""The parts of a frame that the detector is shown."""

import math
from typing import NamedTuple

import numpy as np

from watchlist.arrays import Floats

STEP = 32
"""The detector's coarsest stride. A region that starts on it gives what the whole frame would."""

LONGEST_SIDE = 1280
"""Larger areas are cut into tiles, which bounds the detector's memory."""

# The runtime prepares itself anew for each size of picture, which costs as much as searching it
# several times. So there are only a few.
_SIDES = (96, 192, 320, 448, 640, 960, 1088, LONGEST_SIDE)
# Any face that is smaller lies whole in some tile.
_TILE_OVERLAP = 160
LOOK = (40, _SIDES[0])
"""The width that a known face is shrunk to, and its region's side. At that width it is found as
surely as at any larger one, and it has over half a width to move in."""
GLANCE = (28, 64)
"""The same for half the cost. It keeps a track going, but misses more hidden and turned faces."""


class Region(NamedTuple):
    """A rectangle of a frame that has been scaled, in the scaled frame's pixels."""

    scale: float
    left: int
    top: int
    width: int
    height: int

    @property
    def matrix(self) -> Floats:
        """The 2x3 warp from the frame to the region."""
        shift = (self.scale - 1) / 2
        return np.array([[self.scale, 0, shift - self.left], [0, self.scale, shift - self.top]])

    def inner_edges(self, shape: tuple[int, ...]) -> tuple[float, float, float, float]:
        """Its box in the frame, open on each side where it reaches the frame's own edge."""
        right, bottom = (self.left + self.width) / self.scale, (self.top + self.height) / self.scale
        return (
            self.left / self.scale if self.left > 0 else -math.inf,
            self.top / self.scale if self.top > 0 else -math.inf,
            right if right < shape[1] - 1 / self.scale else math.inf,
            bottom if bottom < shape[0] - 1 / self.scale else math.inf,
        )


def covering(xyxy: Floats, shape: tuple[int, ...], scale: float) -> list[Region]:
    """Regions that together show a box of a frame of this shape."""
    left, top, right, bottom = (xyxy * scale).tolist()
    return [
        Region(scale, x, y, width, height)
        for y, height in _spans(top, bottom, shape[0] * scale)
        for x, width in _spans(left, right, shape[1] * scale)
    ]


def around(
    centre_xy: Floats, face_px: float, shape: tuple[int, ...], scale: float, size: tuple[int, int]
) -> Region:
    """A `LOOK` or a `GLANCE` at a face that is expected there. It is at `scale` or less."""
    shrunk_px, side = size
    scale = min(scale, shrunk_px / face_px)
    left, top = (
        max(min(round(middle * scale - side / 2), math.ceil(extent * scale) - side), 0)
        for middle, extent in zip(centre_xy.tolist(), shape[1::-1], strict=True)
    )
    return Region(scale, left, top, side, side)


def _spans(low: float, high: float, extent: float) -> list[tuple[int, int]]:
    """Along one axis, the start and length of each tile."""
    end = max(math.ceil(round(extent) / STEP), 1) * STEP
    start = int(max(low, 0)) // STEP * STEP
    length = min(high, end) - start
    count = max(math.ceil((length - _TILE_OVERLAP) / (LONGEST_SIDE - _TILE_OVERLAP)), 1)
    stride = math.ceil((length - _TILE_OVERLAP) / count / STEP) * STEP
    needed = stride + _TILE_OVERLAP if count > 1 else length
    side = min(next(side for side in _SIDES if side >= needed), end)
    return [(min(start + tile * stride, end - side), side) for tile in range(count)]
