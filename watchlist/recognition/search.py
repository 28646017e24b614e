"""Where to look for faces in a camera's next frame: around its tracks, and where it changed."""

import math
from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from watchlist.arrays import Bools, Floats
from watchlist.compute.backend import Thumbnail
from watchlist.recognition.motion import WHOLE_SEARCH_S
from watchlist.vision.change import CELL, Background, grown
from watchlist.vision.faces import Faces
from watchlist.vision.regions import GLANCE, LONGEST_SIDE, LOOK, Region, around, covering
from watchlist.vision.track import Track

# Newcomers are looked for this often. A face gives no more views than this, so sooner gains none.
_NEWCOMERS_S = 0.1
# While faces are followed, a large changing area is mostly their bodies. It is searched at about
# this many pixels a second, but at least this often. Less loses more of a newcomer's first views.
_FOLLOWING_PIXELS_A_SECOND, _FOLLOWING_LONGEST_WAIT_S = 1_000_000, 0.3
# The region around a track shows this many face widths each way from its centre. A face that may
# have gone further needs the changes searched too.
_AROUND_WIDTHS = 1.0
# Frames above 2560x1440 are searched whole less often, so that it costs no more than this.
_WHOLE_PIXELS_A_SECOND = 100_000
# Timestamps jitter, so a wait may end early by this share.
_SLACK = 0.15
# Changed cells this near to each other are one thing, and the face may reach this far past them.
_MARGIN_CELLS = 1
# Each run of the detector costs as much as this many more pixels would.
_RUN_PIXELS = 25_000
# The detector is trained for faces up to 300 px. In a very large frame, an area that could hold a
# larger one is also searched at this share of the scale.
_LARGEST_FACE_PX, _COARSER = 300, 1 / 3


class Search:
    """One camera's plan. It needs every analysed frame in order, and copes with dropped ones."""

    def __init__(self) -> None:
        self.leads = Faces.none()
        """What the last frame's regions showed only part of, and the next are to show whole."""
        self._background = Background()
        self._frame_s = self._looked_s = self._newcomers_s = self._whole_s = -math.inf
        self._newcomers_cost = 0

    def regions(
        self,
        offset_s: float,
        shape: tuple[int, ...],
        thumbnail: Thumbnail | None,
        tracks: Sequence[Track],
        scale: float,
    ) -> Sequence[Region]:
        """What to search of a frame of this shape, at `scale` or less. With no thumbnail, all."""
        whole = _all_of(shape, scale)
        if thumbnail is None:
            return whole
        regions: list[Region] = []
        followed = [track for track in tracks if track.seen_s == self._frame_s]
        self._frame_s = offset_s
        if self._newcomers_are_due(offset_s, followed):
            changed = self._background.changed(thumbnail)
            cell_px = CELL * np.divide(shape[1::-1], thumbnail.shape[::-1])
            for box in _boxes(changed) * np.tile(cell_px, 2):
                regions += _showing(box, shape, scale)
            self._newcomers_s, self._newcomers_cost = offset_s, _cost(regions)
            wait_s = max(WHOLE_SEARCH_S, _cost(whole) / _WHOLE_PIXELS_A_SECOND)
            if _is_over(wait_s, self._whole_s, offset_s):
                self._whole_s = offset_s
                return whole

        # Known faces, in sight or not, get a full look no more often than a newcomer.
        size = GLANCE
        if _is_over(_NEWCOMERS_S, self._looked_s, offset_s):
            self._looked_s, followed, size = offset_s, list(tracks), LOOK
        edges = [region.inner_edges(shape) for region in regions]
        expected = [(track.expected_xy(offset_s), track.width) for track in followed]
        expected += zip(self.leads.centre_xy, self.leads.width, strict=True)
        for centre_xy, width in expected:
            if not any(_holds(box, centre_xy, width) for box in edges):
                regions.append(around(centre_xy, width, shape, scale, size))
        return regions if _cost(regions) < _cost(whole) else whole

    def _newcomers_are_due(self, offset_s: float, followed: list[Track]) -> bool:
        wait_s = _NEWCOMERS_S
        if followed and all(track.reach(offset_s) <= _AROUND_WIDTHS for track in followed):
            affordable_s = self._newcomers_cost / _FOLLOWING_PIXELS_A_SECOND
            wait_s = min(max(affordable_s, wait_s), _FOLLOWING_LONGEST_WAIT_S)
        return _is_over(wait_s, self._newcomers_s, offset_s)


def _is_over(wait_s: float, since_s: float, now_s: float) -> bool:
    """A wait also ends if time has run backwards."""
    return not 0 <= now_s - since_s < wait_s * (1 - _SLACK)


def _boxes(changed: Bools) -> Floats:
    """An xyxy box in cells around each group of changed cells. None overlaps another."""
    marks, count = grown(changed, _MARGIN_CELLS).view(np.uint8), -1
    while True:
        groups = cv2.connectedComponentsWithStats(marks)[2][1:, :4]
        boxes = np.hstack([groups[:, :2], groups[:, :2] + groups[:, 2:]])
        if len(boxes) == count or len(boxes) < 2:
            return boxes.astype(float)
        count = len(boxes)
        for left, top, right, bottom in boxes:
            marks[top:bottom, left:right] = 1


@lru_cache
def _all_of(shape: tuple[int, ...], scale: float) -> tuple[Region, ...]:
    return tuple(_showing(np.array([0, 0, shape[1], shape[0]]), shape, scale))


def _showing(xyxy: Floats, shape: tuple[int, ...], scale: float) -> list[Region]:
    """The regions that find a face of any size in a box."""
    regions = covering(xyxy, shape, scale)
    room = min(xyxy[2:] - xyxy[:2]) * scale
    if max(shape) * scale > LONGEST_SIDE and room > _LARGEST_FACE_PX:
        regions += _showing(xyxy, shape, scale * _COARSER)
    return regions


def _holds(box: tuple[float, float, float, float], centre_xy: Floats, width: float) -> bool:
    """Whether a box shows as much around a face as a region of its own would."""
    (left, top, right, bottom), (x, y), room = box, centre_xy.tolist(), _AROUND_WIDTHS * width
    return bool(left + room <= x <= right - room and top + room <= y <= bottom - room)


def _cost(regions: Sequence[Region]) -> int:
    return sum(region.width * region.height + _RUN_PIXELS for region in regions)
