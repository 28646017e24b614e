"""What any detector returns for one picture: boxes and scores."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from watchlist.arrays import Bools, Floats, Ints
from watchlist.vision.faces import overlap


@dataclass(frozen=True)
class Hits:
    """Parallel arrays. Only the order of scores matters, so any detector's scale will do."""

    xyxy: Floats = field(default_factory=lambda: np.zeros((0, 4)))
    score: Floats = field(default_factory=lambda: np.zeros(0))

    def __len__(self) -> int:
        return len(self.score)

    def __getitem__(self, index: Ints | Bools | list[int]) -> Self:
        return type(self)(self.xyxy[index], self.score[index])

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """All the hits of one or more parts, in order."""
        return cls(np.vstack([p.xyxy for p in parts]), np.concatenate([p.score for p in parts]))

    def above(self, threshold: float) -> Self:
        """The hits that score at least this much."""
        return self[self.score >= threshold]

    def ranked(self) -> Self:
        """Best first."""
        return self[np.argsort(-self.score, kind="stable")]


def centres(xyxy: Floats) -> Floats:
    """Each box's centre, as x and y."""
    return (xyxy[:, :2] + xyxy[:, 2:]) / 2


def sides(xyxy: Floats) -> Floats:
    """The side of a square with each box's area."""
    return np.asarray(np.sqrt((xyxy[:, 2:] - xyxy[:, :2]).prod(axis=1)))


def iou(first: Floats, second: Floats) -> Floats:
    """For each pair of boxes, their intersection over their union."""
    areas = sides(first) ** 2, sides(second) ** 2
    shared = overlap(first, second) * np.minimum.outer(*areas)
    return np.asarray(shared / (np.add.outer(*areas) - shared))
