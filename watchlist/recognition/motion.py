"""Reads a camera's thumbnails: is anything moving?"""

import math

import numpy as np

from watchlist.arrays import Bools, Floats
from watchlist.compute.backend import Thumbnail
from watchlist.vision.change import Background, grown

WHOLE_SEARCH_S = 10.0
"""A still picture is searched this often anyway, for a face that came too faintly to notice."""

# Frames are analysed for this long after a movement, which covers someone who pauses.
_SETTLE_S = 1.5
# Compression makes a cell or two jump at a key frame. So few earn one look, and are movement only
# if they follow another change.
_BLIP_CELLS = 2
# While something moves, every frame is analysed anyway, so thumbnails are compared this seldom.
_RECHECK_S = 0.25
# A place flickers once it has kept changing for this long: a screen, a clock, a tree. Shorter
# would take a slow walker for one.
_FLICKERS_AFTER_S = 4.0
# It must rest for this long to stop flickering. A clock rests for a second.
_RESTED_S = 2.5
# Flicker reaches this many cells further now and then, as at a clock's next digit.
_FLICKER_REACH = 2
# Flicker in more of the picture than this may be a crowd, and could hide a whole walker.
_MOST_FLICKER = 0.25
# Flickering places are still searched this often, for a face that appears wholly within one.
_FLICKER_SEARCH_S = 1.0


class Motion:
    """Spares the detector the frames of a scene in which nothing new happens."""

    def __init__(self) -> None:
        self.moving = False
        """Whether something moved lately. Exposure and flicker do not count."""
        self._background = Background()
        self._compared_s = self._news_s = self._moved_s = -math.inf
        self._flickered_s = self._looked_s = -math.inf
        self._changed_s: Floats = np.empty((0, 0))
        self._changing_since_s: Floats = np.empty((0, 0))

    def worth_a_look(self, thumbnail: Thumbnail, offset_s: float) -> bool:
        """Take the next frame. It is worth a look while something is `moving`, and now and then."""
        if offset_s - self._moved_s <= _SETTLE_S and offset_s - self._compared_s < _RECHECK_S:
            return True
        first, self._compared_s = self._compared_s == -math.inf, offset_s
        changed = self._background.changed(thumbnail)
        if first:  # No movement, or a start would wake every camera of a site at once.
            self._looked_s = offset_s
            return True
        news = np.count_nonzero(changed & ~self._flickering(changed, offset_s))
        if news:
            if news > _BLIP_CELLS or offset_s - self._news_s <= _SETTLE_S:
                self._moved_s = offset_s
            self._news_s = offset_s
        elif changed.any():
            self._flickered_s = offset_s
        self.moving = offset_s - self._moved_s <= _SETTLE_S
        wait_s = _FLICKER_SEARCH_S if self._flickered_s > self._looked_s else WHOLE_SEARCH_S
        if not (self.moving or news) and offset_s - self._looked_s < wait_s:
            return False
        self._looked_s = offset_s
        return True

    @property
    def stirring(self) -> bool:
        """Whether something moved just now, and not only lately."""
        return self._compared_s - self._moved_s <= 2 * _RECHECK_S

    def flickers(self, offset_s: float) -> bool:
        """Whether a place that does not count as `moving` has changed lately."""
        return offset_s - self._flickered_s <= _SETTLE_S

    def _flickering(self, changed: Bools, offset_s: float) -> Bools:
        """Note the cells that changed, and return those where change is no news."""
        if not changed.any():
            return changed
        if changed.shape != self._changed_s.shape:
            self._changed_s = np.full(changed.shape, -math.inf)
            self._changing_since_s = np.full(changed.shape, offset_s, float)
        self._changing_since_s[offset_s - self._changed_s > _RESTED_S] = offset_s
        self._changed_s[changed] = offset_s
        flickering = self._changed_s - self._changing_since_s >= _FLICKERS_AFTER_S
        if flickering.mean() > _MOST_FLICKER:
            return np.zeros_like(changed)
        return grown(flickering, _FLICKER_REACH)
