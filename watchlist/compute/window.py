"""The part of an image that a warp reads, so that every back end samples alike."""

import cv2
import numpy as np

from watchlist.arrays import Floats

Part = tuple[slice, slice]

# Lets a scale of a third count as that, however it was rounded.
_ROUNDING = 1.001


def reduction(matrix: Floats) -> int:
    """The side of the blocks to average first, where sampling the image would alias."""
    return max(int(_ROUNDING / np.hypot(*matrix[0, :2])), 1)


def window(
    shape: tuple[int, ...], matrix: Floats, size: tuple[int, int], factor: int
) -> tuple[Part, Floats] | None:
    """The rows and columns needed, in whole blocks, and the matrix that applies to the blocks.

    None if the canvas reaches no whole block.
    """
    width, height = size
    corners = np.array([[0, 0, 1], [width, 0, 1], [0, height, 1], [width, height, 1]])
    reach = corners @ cv2.invertAffineTransform(matrix).T
    start = np.maximum(reach.min(axis=0) - factor, 0).astype(int)
    end = np.minimum(reach.max(axis=0) + 2 * factor, shape[1::-1]).astype(int)
    blocks = (end - start) // factor
    if min(blocks) < 1:
        return None
    (left, top), (right, bottom) = start.tolist(), (start + blocks * factor).tolist()
    first_centre = start + (factor - 1) / 2
    moved = np.c_[matrix[:, :2] * factor, matrix[:, :2] @ first_centre + matrix[:, 2]]
    return (slice(top, bottom), slice(left, right)), moved
