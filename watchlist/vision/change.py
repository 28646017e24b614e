"""Where a camera's picture has changed, other than by exposure."""

import cv2
import numpy as np

from watchlist.arrays import Bools
from watchlist.compute.backend import Thumbnail

CELL = 4
"""Change is reported for squares of this many thumbnail pixels. Smaller fits a walker closer."""

# Lower notices fainter movement, and more sensor noise and compression.
_CHANGED_LEVELS = 10
_CHANGED_PIXELS_IN_CELL = 2
# Exposure is estimated for this many bands of grey. With more, too few pixels fall in each.
_BANDS = 32
# Noise spreads one move of exposure over about this many levels.
_SAME_MOVE_LEVELS = 7
# Exposure moves the glow around a blown-out window or lamp in a way that no tone curve gives. It
# reaches a few thumbnail pixels from what is at least this bright; video's white is 235.
_BLOWN_LEVEL, _GLOW_PX = 228, 3
# So much more change is allowed there. Someone against the light differs by far more.
_GLOW_LEVELS = 30
# Once exposure has moved by this many levels on average, the whole picture is remembered anew.
# Less forgets slow movement more often; more lets the tone curve's errors grow.
_NEW_EXPOSURE_LEVELS = 3
# A cell that moved this far is remembered anew even if the tone curve explains it, as it can
# explain someone who leaves a plain wall. Their return would otherwise be no change.
_NO_MERE_DRIFT_LEVELS = 20
# A picture that has grown this many times brighter may show a face that was too dark to find.
_BRIGHTER = 2
_LEVELS = np.arange(256)


class Background:
    """Remembers each cell as it was when it last changed, so that slow movement adds up."""

    def __init__(self) -> None:
        self._known: Thumbnail = np.empty((0, 0), np.uint8)
        self._steady: Bools = np.empty((0, 0), bool)
        self._darkest = 255.0

    def changed(self, thumbnail: Thumbnail) -> Bools:
        """Which cells changed, as rows x columns. All did in a first or a newly lit picture."""
        picture = _smoothed(thumbnail)
        level = cv2.mean(picture)[0]
        self._darkest = min(self._darkest, level)
        newly_lit = level > _BRIGHTER * self._darkest + _CHANGED_LEVELS
        if newly_lit or picture.shape != self._known.shape:
            self._darkest = level
            self._known, self._steady = picture, np.ones(picture.shape, bool)
            return np.ones((picture.shape[0] // CELL, picture.shape[1] // CELL), bool)
        difference = cv2.absdiff(picture, self._known)
        if not (differing := _cells(difference)).any():
            return differing
        exposed = _exposed_like(self._known, picture, self._steady)
        unexplained = cv2.min(difference, cv2.absdiff(picture, exposed))
        glow = grown(np.minimum(picture, self._known) >= _BLOWN_LEVEL, _GLOW_PX)
        unexplained[glow & (unexplained <= _CHANGED_LEVELS + _GLOW_LEVELS)] = 0
        cells = _cells(unexplained)
        self._steady = _pixels(~grown(cells, 1))
        if cv2.norm(exposed, self._known, cv2.NORM_L1) >= _NEW_EXPOSURE_LEVELS * picture.size:
            self._known = picture
        else:
            stale = cells | _cells(difference, _NO_MERE_DRIFT_LEVELS)
            np.copyto(self._known, picture, where=_pixels(stale))
        return cells


def grown(marks: Bools, by: int) -> Bools:
    """The marked places, and those up to `by` steps from them."""
    square = np.ones((2 * by + 1,) * 2, np.uint8)
    return np.asarray(cv2.dilate(marks.view(np.uint8), square), np.uint8).view(bool)


def _smoothed(thumbnail: Thumbnail) -> Thumbnail:
    """Without sensor noise, and padded to whole cells."""
    below, beside = (-side % CELL for side in thumbnail.shape)
    padded = cv2.copyMakeBorder(thumbnail, 0, below, 0, beside, cv2.BORDER_REPLICATE)
    return np.asarray(cv2.blur(padded, (3, 3)), np.uint8)


def _cells(difference: cv2.typing.MatLike, levels: int = _CHANGED_LEVELS) -> Bools:
    _, marks = cv2.threshold(difference, levels, CELL**2, cv2.THRESH_BINARY)
    counts = cv2.resize(marks, None, fx=1 / CELL, fy=1 / CELL, interpolation=cv2.INTER_AREA)
    return np.asarray(counts >= _CHANGED_PIXELS_IN_CELL)


def _pixels(cells: Bools) -> Bools:
    return cells.repeat(CELL, axis=0).repeat(CELL, axis=1)


def _exposed_like(known: Thumbnail, picture: Thumbnail, steady: Bools) -> Thumbnail:
    """`known` through the tone curve that best gives `picture`: gain, gamma and clipping alike.

    Each band of grey moves as its `steady` pixels most often did, so that nobody in view bends it.
    """
    # 128 stands for no change.
    moved = cv2.addWeighted(picture, 1, known, -1, 128)
    mask = steady.view(np.uint8) if steady.any() else None
    counts = cv2.calcHist([known, moved], [0, 1], mask, [_BANDS, 256], [0, 256, 0, 256])
    bands = np.flatnonzero(counts.any(axis=1))
    commonest = cv2.GaussianBlur(counts, (_SAME_MOVE_LEVELS, 1), 0)[bands].argmax(axis=1) - 128
    curve = _LEVELS + np.interp(_LEVELS, (bands + 0.5) * 256 / _BANDS, commonest)
    return np.asarray(cv2.LUT(known, curve.round().clip(0, 255).astype(np.uint8)), np.uint8)
