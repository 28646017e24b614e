"""Hides bystanders. A detector misses some faces, so all is blurred but the heads to be shown."""

import math

import cv2
import numpy as np

from watchlist.arrays import Floats, Pixels
from watchlist.vision.faces import Faces

MAYBE_A_FACE = 0.25
"""The detector's score from which something is blanked. Lower blanks more that is no face."""

# An oval as xyxy offsets from a face's box, in box sizes. A wider one shows more hair and ears,
# and more of whoever stands just behind.
_HEAD = (-0.16, -0.22, 0.16, 0.12)
# A turned head lies behind its face: the oval moves away from the nose by this share of its offset.
_BACK_OF_HEAD = 0.4
# The part of a shown face that stays, even where another face's box lies over it.
_FEATURES = (0.04, 0.02, -0.04, 0.0)
# Covers a box that the detector drew too tightly, or a little late.
_AROUND_A_BYSTANDER = (-0.2, -0.2, 0.2, 0.2)
# This many patches of colour across a face show that someone is there, and no feature.
_CELLS_ACROSS_A_FACE = 3
# The oval's edge fades over this share of its radius. A hard edge changes embeddings more.
_FADE = 0.08


def blanked(pixels: Pixels, shown: Faces, others: Floats, cells: int) -> Pixels:
    """A copy in which only the heads of the `shown` faces are sharp.

    The rest is reduced to `cells` patches of colour along its longer side, and the faces known to
    be in it, the xyxy boxes `others`, to fewer still.
    """
    hidden = _coarse(pixels, cells)
    may_show = np.ones(pixels.shape[:2], np.float32)
    for box in others:
        region = _region(_grown(box, _AROUND_A_BYSTANDER))
        if hidden[region].size:
            hidden[region] = _coarse(hidden[region], _CELLS_ACROSS_A_FACE)
            may_show[_region(box)] = 0
    backs_x = _BACK_OF_HEAD * (shown.centre_xy[:, 0] - shown.points_xy[:, 2, 0])
    for box, back_x in zip(shown.xyxy, backs_x, strict=True):
        head, features = (
            _grown(box, _HEAD) + back_x * np.array([1, 0, 1, 0]),
            _grown(box, _FEATURES),
        )
        region = _region(head)
        if hidden[region].size:
            height, width = hidden[region].shape[:2]
            x, y = np.arange(width) + region[1].start, np.arange(height)[:, None] + region[0].start
            sharp = np.maximum(_oval(head, x, y) * may_show[region], _oval(features, x, y))
            hidden[region] = cv2.blendLinear(pixels[region], hidden[region], sharp, 1 - sharp)
    return hidden


def _coarse(pixels: Pixels, cells: int) -> Pixels:
    height, width = pixels.shape[:2]
    size = [math.ceil(cells * side / max(width, height)) for side in (width, height)]
    means = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.resize(means, (width, height)), np.uint8)


def _grown(xyxy: Floats, offsets: tuple[float, ...]) -> Floats:
    grown: Floats = xyxy + np.tile(xyxy[2:] - xyxy[:2], 2) * offsets
    return grown


def _region(xyxy: Floats) -> tuple[slice, slice]:
    left, top, right, bottom = np.maximum(xyxy, 0).astype(int).tolist()
    return slice(top, bottom), slice(left, right)


def _oval(xyxy: Floats, x: Floats, y: Floats) -> Floats:
    """1 inside the oval that fills a box, and 0 outside. It is a little square, as a jaw is."""
    centre, radius = (xyxy[:2] + xyxy[2:]) / 2, (xyxy[2:] - xyxy[:2]) / 2
    power = 2.5
    reach = (
        np.abs((x - centre[0]) / radius[0]) ** power + np.abs((y - centre[1]) / radius[1]) ** power
    )
    inside: Floats = ((1 - reach ** (1 / power)) / _FADE).clip(0, 1).astype(np.float32)
    return inside
