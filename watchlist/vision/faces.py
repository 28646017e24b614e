"""The faces in one picture, as parallel arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from watchlist.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Faces:
    """Coordinates are pixels from the picture's top left corner."""

    xyxy: Floats
    """n x 4: left, top, right, bottom."""
    points_xy: Floats
    """n x 5 x 2: eyes, nose and mouth corners."""
    score: Floats
    """n: the detector's confidence, 0 to 1."""

    def __len__(self) -> int:
        return len(self.score)

    def __getitem__(self, index: Ints | Bools | slice | list[int]) -> Self:
        return type(self)(self.xyxy[index], self.points_xy[index], self.score[index])

    @classmethod
    def none(cls) -> Self:
        """No face at all."""
        return cls(np.empty((0, 4)), np.empty((0, 5, 2)), np.empty(0))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """All the faces of one or more parts, in order."""
        return cls(
            np.concatenate([part.xyxy for part in parts]),
            np.concatenate([part.points_xy for part in parts]),
            np.concatenate([part.score for part in parts]),
        )

    @property
    def width(self) -> Floats:
        """Each box's width, which is what "face size" means everywhere."""
        return self.xyxy[:, 2] - self.xyxy[:, 0]

    @property
    def centre_xy(self) -> Floats:
        """Each box's centre."""
        return (self.xyxy[:, :2] + self.xyxy[:, 2:]) / 2

    def most_central(self, shape: tuple[int, ...]) -> int:
        """The index of the face nearest to the middle of a picture of this shape."""
        return int(np.hypot(*(self.centre_xy - np.array(shape[1::-1]) / 2).T).argmin())

    def before(self, matrix: Floats) -> Self:
        """Where the faces were before a 2x3 warp that scales and shifts: one, or one for each."""
        scale, shift = matrix[..., :1, :1], matrix[..., None, :, 2]
        xyxy = ((self.xyxy.reshape(-1, 2, 2) - shift) / scale).reshape(-1, 4)
        return type(self)(xyxy, (self.points_xy - shift) / scale, self.score)


def overlap(first: Floats, second: Floats) -> Floats:
    """For each pair of xyxy boxes, the share of the smaller that the other covers."""
    one, other = first.T[:, :, None], second.T[:, None]
    sides = np.maximum(np.minimum(one[2:], other[2:]) - np.maximum(one[:2], other[:2]), 0)
    areas = [(right - left) * (bottom - top) for left, top, right, bottom in (one, other)]
    shares: Floats = sides[0] * sides[1] / np.minimum(*areas)
    return shares
