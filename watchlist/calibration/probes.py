"""Stills and passages in one form: the looks on which the list is consulted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from watchlist.arrays import Bools, Floats, Ints
from watchlist.calibration.dataset import Dataset, Stills


@dataclass(frozen=True)
class Probes:
    """Things to decide on: stills, with one look each, or passages, with any number."""

    person: Ints
    """Who each probe is."""
    vectors: Floats
    """Every look's unit vector, grouped by probe."""
    owner: Ints
    """Each look's probe."""
    small: Bools
    """Whether each look rests only on a glimpse of a small face in video."""

    @classmethod
    def of_stills(cls, data: Dataset, stills: Stills, photos: Bools) -> Self:
        """The marked photos. One with no face found is a probe with no look."""
        found = stills.found[photos]
        return cls(
            data.person[photos], stills.vectors[photos][found], np.flatnonzero(found), ~found[found]
        )

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """All the parts' probes, in order."""
        starts = np.cumsum([0] + [len(part.person) for part in parts[:-1]])
        return cls(
            np.concatenate([part.person for part in parts]),
            np.concatenate([part.vectors for part in parts]),
            np.concatenate([part.owner + start for part, start in zip(parts, starts, strict=True)]),
            np.concatenate([part.small for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.person)

    @property
    def seen(self) -> Bools:
        """Whether each probe has a look."""
        return np.bincount(self.owner, minlength=len(self)) > 0

    def only(self, keep: Bools) -> Self:
        """The marked probes."""
        looks = keep[self.owner]
        owner = (np.cumsum(keep) - 1)[self.owner[looks]]
        return type(self)(self.person[keep], self.vectors[looks], owner, self.small[looks])

    def looks(self) -> list[Ints]:
        """Each probe's looks, by index."""
        starts = np.searchsorted(self.owner, np.arange(1, len(self)))
        return np.split(np.arange(len(self.owner)), starts)
