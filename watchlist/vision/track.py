"""Follows faces from frame to frame by timestamps, because frames get dropped."""

from dataclasses import dataclass

import numpy as np

from watchlist.arrays import Floats
from watchlist.vision.faces import Faces

# Longer bridges more of a face being hidden, and more often hands the track to the next person.
_LOST_AFTER_S = 0.7
# With few frames a second, a track waits this many periods instead: for one frame, with jitter.
_LOST_AFTER_PERIODS = 1.5
# A step that is further than this from the expected one may have been to someone else.
_STEADY_WIDTHS = 0.5
# The newest step's share of the velocity. More follows a turn sooner, and the box's jitter too.
_NEWEST_STEP = 0.4
# A walker crosses about nine face widths a second; a known velocity explains all but three.
_WIDTHS_A_SECOND, _UNEXPLAINED_WIDTHS_A_SECOND = 9, 3
# A face may be this far from where it is expected, at the least and at the most. The least allows
# for the box's jitter. Beyond the most, it is more likely the person beside them.
_REACH_WIDTHS = (0.6, 2.5)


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
        if self.velocity_xy is not None:
            velocity = (1 - _NEWEST_STEP) * self.velocity_xy + _NEWEST_STEP * velocity
        self.velocity_xy = velocity
        self.seen_s, self.centre_xy, self.width = offset_s, centre_xy, width

    def expected_xy(self, offset_s: float) -> Floats:
        """Where the face will be if it keeps its course."""
        if self.velocity_xy is None:
            return self.centre_xy
        return self.centre_xy + self.velocity_xy * (offset_s - self.seen_s)

    def reach(self, offset_s: float) -> float:
        """How many of its widths from there it may be."""
        speed = _WIDTHS_A_SECOND if self.velocity_xy is None else _UNEXPLAINED_WIDTHS_A_SECOND
        least, most = _REACH_WIDTHS
        return min(least + speed * (offset_s - self.seen_s), most)


class Tracker:
    """Tracks for one camera. `period_s` is the expected time between analysed frames."""

    def __init__(self, period_s: float = 0.0) -> None:
        self.lost_after_s = max(_LOST_AFTER_S, _LOST_AFTER_PERIODS * period_s)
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
        expected = np.array([track.expected_xy(offset_s) for track in self.tracks])
        size = np.array([track.width for track in self.tracks])[:, None]
        distance = np.linalg.norm(expected[:, None] - centres, axis=2) / size
        reach = np.array([track.reach(offset_s) for track in self.tracks])
        return distance + np.abs(np.log(widths / size)), reach
