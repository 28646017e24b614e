"""Follows faces from frame to frame by timestamps, because frames get dropped."""

from dataclasses import dataclass

import numpy as np

from watchlist.arrays import Floats
from watchlist.vision.faces import Faces

_LOST_AFTER_S = 0.7
_STEADY_WIDTHS = 0.5


@dataclass(eq=False)
class Track:
    """One face over time. `shaky` marks a step on which it may have jumped to someone else."""

    seen_s: float
    centre_xy: Floats
    width: float
    velocity_xy: Floats | None = None
    shaky: bool = False

    def move(self, offset_s: float, centre_xy: Floats, width: float) -> None:
        """Follow the face to where it is now."""
        velocity = (centre_xy - self.centre_xy) / (offset_s - self.seen_s)
        known = self.velocity_xy
        self.velocity_xy = velocity if known is None else 0.6 * known + 0.4 * velocity
        self.seen_s, self.centre_xy, self.width = offset_s, centre_xy, width


class Tracker:
    """Tracks for one camera. `period_s` is the expected time between analysed frames."""

    def __init__(self, period_s: float = 0.0) -> None:
        self.lost_after_s = max(_LOST_AFTER_S, 1.5 * period_s)
        self.tracks: list[Track] = []

    def drop_lost(self, offset_s: float) -> list[Track]:
        """Forget the tracks that have not been seen for too long, and return them."""
        lost = [t for t in self.tracks if not 0 < offset_s - t.seen_s <= self.lost_after_s]
        self.tracks = [track for track in self.tracks if track not in lost]
        return lost

    def update(self, offset_s: float, faces: Faces) -> list[Track]:
        """The track of each face, in order. A face that continues none starts its own."""
        self.drop_lost(offset_s)
        centres, widths = faces.centre_xy, faces.width
        assigned: dict[int, Track] = {}
        if self.tracks and len(faces):
            cost, reach = self._costs(offset_s, centres, widths)
            rows, columns = np.nonzero(cost < reach[:, None])
            for pair in np.argsort(cost[rows, columns], kind="stable"):
                row, column = rows[pair], int(columns[pair])
                track = self.tracks[row]
                if track.seen_s < offset_s and column not in assigned:
                    rivals = np.count_nonzero(cost[:, column] < 2 * _STEADY_WIDTHS) > 1
                    track.shaky = bool(rivals or cost[row, column] > _STEADY_WIDTHS)
                    track.move(offset_s, centres[column], widths[column])
                    assigned[column] = track
        for column in range(len(faces)):
            if column not in assigned:
                assigned[column] = Track(offset_s, centres[column], widths[column])
                self.tracks.append(assigned[column])
        return [assigned[column] for column in range(len(faces))]

    def _costs(self, offset_s: float, centres: Floats, widths: Floats) -> tuple[Floats, Floats]:
        """How far each face is from where each track should be, and may be, in face widths."""
        elapsed = offset_s - np.array([t.seen_s for t in self.tracks])
        velocity = np.array(
            [(0, 0) if t.velocity_xy is None else t.velocity_xy for t in self.tracks]
        )
        expected = np.array([t.centre_xy for t in self.tracks]) + velocity * elapsed[:, None]
        size = np.array([t.width for t in self.tracks])[:, None]
        distance = np.linalg.norm(expected[:, None] - centres, axis=2) / size
        # A walker crosses about nine face widths a second; a known velocity explains most of it.
        speed = np.array([9 if t.velocity_xy is None else 3 for t in self.tracks])
        return distance + np.abs(np.log(widths / size)), np.minimum(0.6 + speed * elapsed, 2.5)
