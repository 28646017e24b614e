"""Whether a camera can see, judged from the times at which it last showed that it could."""

import math
import statistics
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from watchlist.compute.backend import Thumbnail

# A walker is in view for about this long, so a longer silence can miss one altogether.
SILENT_AFTER_S = 6
# Connecting takes seconds, and so does the wait for a first key frame.
_CONNECTING_S = 20
# Shorter would report headlights, or a switch to night mode.
_BLANK_AFTER_S = 5
# Longer than the time between key frames, which alone renew the noise of a still scene.
_FROZEN_AFTER_S = 24
_LOOK_EVERY_S = 1
# Grey levels. A covered lens has less than this between its dark and its bright parts.
_BLANK_RANGE = 12
# A lens that is sprayed, covered with cloth or knocked out of focus keeps less than this share of
# the edges that it had. A scene keeps more until it has a sixteenth of its light.
_EDGES_LEFT = 0.25
# What it had is the median of this many looks, so that dusk or fog moves it. It takes the fewest.
_LOOKS_REMEMBERED, _FEWEST_LOOKS = 300, 10
# Edges are measured in this many tiles each way, and the median tile counts, so that people and
# clocks do not.
_TILES = 4
# The darkest and brightest share is left out, since a clock is often printed over a dead picture.
_OVERLAY_SHARE = 0.03
# The faintest sensor noise changes nearly half of a key frame's pixels. A clock changes a few in a
# hundred, and encoding a frozen picture again seldom more than a fifth.
_NEW_SHARE = 0.25
# Flat areas, such as privacy masks and black bars, never change and so do not count.
_FLAT_RANGE = 2
# Enough for a camera that cycles through its last few buffers.
_PICTURES_REMEMBERED = 4


class Verdict(NamedTuple):
    """A camera's state, and what is wrong."""

    state: str
    problem: str = ""


@dataclass
class FeedHealth:
    """A reader records what happens, across connections. Any thread may `judge` it."""

    started: float
    _frame_at: float = -math.inf
    _watched_at: float = -math.inf
    _looked_at: float = -math.inf
    _new_at: float = -math.inf
    _blank_since: float = -math.inf
    _failure: str = ""
    _pictures: deque[Thumbnail] = field(default_factory=lambda: deque(maxlen=_PICTURES_REMEMBERED))
    _edges: deque[float] = field(default_factory=lambda: deque(maxlen=_LOOKS_REMEMBERED))

    def saw(self, thumbnail: Thumbnail, now: float) -> None:
        """A frame was decoded."""
        if now - self._looked_at >= _LOOK_EVERY_S:
            self._looked_at = now
            self._look(np.ascontiguousarray(thumbnail[::2, ::2]), now)
        self._frame_at, self._failure = now, ""

    def watched(self, now: float) -> None:
        """A frame was analysed, or showed nothing that the last analysed one did not."""
        self._watched_at = now

    def failed(self, problem: str) -> None:
        """The connection was refused or lost."""
        self._failure = problem

    def judge(self, now: float, patience_s: float = SILENT_AFTER_S) -> Verdict:
        """`patience_s` is the longest time between frames that is no fault."""
        starting = now - self.started < _CONNECTING_S
        if self._failure:
            return Verdict("down", self._failure)
        if self._frame_at < self.started and starting:
            return Verdict("connecting")
        if now - self._frame_at > patience_s:
            return Verdict("down", "it gives no picture that can be decoded")
        if now - self._blank_since >= _BLANK_AFTER_S:
            return Verdict("blank")
        if self.unchanged_s(now) >= _FROZEN_AFTER_S:
            return Verdict("frozen")
        if self._watched_at < self.started and starting:
            return Verdict("connecting")
        if now - self._watched_at > patience_s:
            return Verdict("down", "its frames are not being analysed")
        return Verdict("ok")

    def unchanged_s(self, now: float) -> float:
        """How long ago the picture was last new."""
        return now - self._new_at

    def _look(self, picture: Thumbnail, now: float) -> None:
        # Gain makes noise, which is no detail.
        calm = np.asarray(cv2.blur(cv2.medianBlur(picture, 3), (3, 3)), np.uint8)
        edges = _edges(calm)
        usual = statistics.median(self._edges) if len(self._edges) >= _FEWEST_LOOKS else 0
        if not _has_detail(calm) or edges < _EDGES_LEFT * usual:
            self._blank_since = min(self._blank_since, now)
            self._new_at = now  # Its fault is that it is blank, and one is enough.
            return
        if _is_new(picture, [known for known in self._pictures if known.shape == picture.shape]):
            self._new_at = now
        self._blank_since = math.inf
        self._pictures.append(picture)
        self._edges.append(edges)


def _has_detail(picture: Thumbnail) -> bool:
    levels = np.sort(picture[::2, ::2], axis=None, kind="stable")
    left_out = int(len(levels) * _OVERLAY_SHARE)
    return bool(levels[-1 - left_out] - levels[left_out] > _BLANK_RANGE)


def _edges(picture: Thumbnail) -> float:
    """The strength of fine detail. The root forgives dim light, though not a dark cloth's noise."""
    strength = np.abs(cv2.Laplacian(picture, cv2.CV_32F, ksize=3))
    tiles = cv2.resize(strength, (_TILES, _TILES), interpolation=cv2.INTER_AREA)
    return float(np.median(tiles) / math.sqrt(picture.mean() + 1))


def _is_new(picture: Thumbnail, known: list[Thumbnail]) -> bool:
    """Whether it differs all over from each known picture, as a live sensor's always does."""
    spread = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    textured = spread > _FLAT_RANGE
    enough = _NEW_SHARE * np.count_nonzero(textured)
    return all(
        np.count_nonzero((other != picture) & textured) > enough for other in reversed(known)
    )
