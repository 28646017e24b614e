"""Notices a camera whose picture is on its side or upside down, where no face would be named."""

import math
from collections import Counter, deque
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from watchlist.compute.backend import Frame
from watchlist.vision.align import letterbox
from watchlist.vision.detect import FRAME_SIDE, Detector

# A look counts if it finds a face this clear. An upside-down one often is, but less than upright.
_SURE_SCORE = 0.85
# Of this many latest looks that showed a face, this many must favour one turn.
_VOTES_KEPT, _VOTES_NEEDED = 5, 3
# Looks closer together would show the same face in the same pose.
_LOOK_EVERY_S = 0.4
# Before the first look of a row, the usual search gets this long to find an upright face for free.
_HEAD_START_S = 1.0
# A look costs four searches. So many may be spent in a row, and one is regained in this time.
_LOOKS_IN_HAND, _LOOK_REGAINED_S = 20, 30
# A look needs some 25 MB, which each thread that has taken one keeps. So one thread takes all.
_LOOKER = ThreadPoolExecutor(1, "orientation")


class Orientation:
    """Searches a moving picture in each of its four turns, now and then."""

    def __init__(self, detector: Detector, rotate: int, thrifty: bool = True) -> None:
        self._detector, self._rotate = detector, rotate
        self._votes: deque[int] = deque(maxlen=_VOTES_KEPT)
        self._looks = _LOOKS_IN_HAND if thrifty else math.inf
        self._looked_s: float | None = None
        self._head_start_s = _HEAD_START_S if thrifty else 0
        self._due_since_s = math.inf
        self._look: Future[int | None] | None = None
        self.advice = ""
        """What to set, once the picture is known to be turned."""

    def check(
        self, frame: Frame, offset_s: float, upright: bool = False, wait: bool = True
    ) -> None:
        """Take a frame in which something moves, and whether an `upright` face was just seen.

        Unless it may `wait`, a later call counts the look.
        """
        waited_s = _LOOK_EVERY_S if self._looked_s is None else offset_s - self._looked_s
        looks = self._looks + waited_s / _LOOK_REGAINED_S
        due = self._look is None and waited_s >= _LOOK_EVERY_S and looks >= 1
        if due:
            self._due_since_s = min(self._due_since_s, offset_s)
        in_a_row = self._looked_s is not None and waited_s < _HEAD_START_S
        if due and (upright or in_a_row or offset_s - self._due_since_s >= self._head_start_s):
            self._due_since_s = math.inf
            self._looked_s, self._looks = offset_s, min(looks, max(self._looks, _LOOKS_IN_HAND)) - 1
            if upright:
                self._vote(0)
            else:
                self._look = _LOOKER.submit(self._best_turn, frame)
        if self._look and (wait or self._look.done()):
            degrees, self._look = self._look.result(), None
            if degrees is not None:
                self._vote(degrees)

    def _vote(self, degrees: int) -> None:
        self._votes.append(degrees)
        leader, votes = Counter(self._votes).most_common(1)[0]
        self.advice = ""
        if leader and votes >= _VOTES_NEEDED:
            rotate = (self._rotate + leader) % 360
            self.advice = f"faces in it are not upright; set `rotate: {rotate}` for this camera"
        elif any(self._votes):
            self._looks = max(self._looks, _VOTES_NEEDED)  # The doubt is worth settling.
        elif self._looks < math.inf:
            self._looks = 0

    def _best_turn(self, frame: Frame) -> int | None:
        """The degrees clockwise that give the clearest face, if any is clear."""
        backend, image = self._detector.backend, frame.lazy_image()
        matrix, canvas = letterbox(image.shape, min(FRAME_SIDE / max(image.shape), 1))
        small = backend.pixels(backend.warp([image], matrix[None], canvas)[0])
        turned = [np.ascontiguousarray(np.rot90(small, -turns)) for turns in range(4)]
        scores = [faces.score.max(initial=0) for faces in self._detector.in_frames(turned)]
        return 90 * int(np.argmax(scores)) if max(scores) >= _SURE_SCORE else None
