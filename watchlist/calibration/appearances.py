"""Stills and passages in one form: the probes on which the list is consulted."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Self

import numpy as np

from watchlist.arrays import Bools, Floats, Ints
from watchlist.gallery.traits import Traits
from watchlist.recognition.fusion import TrackSums


@dataclass(frozen=True)
class Appearances:
    """Things to decide on: stills, with one probe each, or passages, with any number."""

    person: Ints
    """Who each appearance is."""
    vectors: Floats
    """Every probe's unit vector, grouped by appearance."""
    owner: Ints
    """Each probe's appearance."""
    small: Bools
    """Whether each probe rests only on a glimpse of a small face in video."""

    @classmethod
    def of_stills(cls, vectors: Floats) -> Self:
        """One photo of each person. A zero row, where no face was found, gets no probe."""
        (found,) = np.nonzero(vectors.any(axis=1))
        return cls(np.arange(len(vectors)), vectors[found], found, np.zeros(len(found), bool))

    def __len__(self) -> int:
        return len(self.person)

    @property
    def seen(self) -> Bools:
        """Whether each appearance has a probe."""
        return np.bincount(self.owner, minlength=len(self)) > 0

    @property
    def probed(self) -> Ints:
        """Who each probe is."""
        return self.person[self.owner]

    def only(self, keep: Bools) -> Self:
        """The marked appearances."""
        probes = keep[self.owner]
        owner = (np.cumsum(keep) - 1)[self.owner[probes]]
        return type(self)(self.person[keep], self.vectors[probes], owner, self.small[probes])

    def best(self, scores: Floats) -> Floats:
        """From a row for each probe, the highest for each appearance, or −inf if it has none."""
        best = np.full((len(self), *scores.shape[1:]), -np.inf, scores.dtype)
        for owner, row in zip(self.owner.tolist(), scores, strict=True):
            best[owner] = np.maximum(best[owner], row)
        return best


@dataclass(frozen=True)
class Views:
    """The embedded views of some passages, in the order that the daemon got them, before fusion."""

    person: Ints
    face_px: Floats
    """For each passage: who it is, and how wide their face gets. The rest are for each view."""
    owner: Ints
    track: Ints
    frame: Ints
    """Numbers the frame that made the view due."""
    quality: Floats
    glimpsed: Bools
    embeddings: Floats

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """All the parts' passages, in order."""
        starts = np.cumsum([0, *(len(part.person) for part in parts[:-1])])
        joined = {name: np.concatenate([vars(p)[name] for p in parts]) for name in vars(parts[0])}
        owners = [part.owner + start for part, start in zip(parts, starts, strict=True)]
        return cls(**joined | {"owner": np.concatenate(owners)})

    @property
    def last(self) -> Ints:
        """The last view of each passage that has any."""
        return len(self.owner) - 1 - np.unique(self.owner[::-1], return_index=True)[1]

    def fused(self, traits: Traits, among: Bools | None = None) -> Appearances:
        """The probes that the daemon makes of them. Passages not `among` the marked get none."""
        order = np.lexsort((self.frame, self.track, self.owner))
        order = order if among is None else order[among[self.owner[order]]]
        owners, vectors, small = [], [], []
        for (owner, _), views in groupby(order, lambda view: (self.owner[view], self.track[view])):
            sums = TrackSums()
            for _, due in groupby(views, self.frame.__getitem__):
                people = [
                    sums.add(self.embeddings[v], self.quality[v], self.glimpsed[v], traits)
                    for v in due
                ]
                for person in dict.fromkeys(people):
                    owners.append(owner)
                    vectors.append(person.vector)
                    small.append(person.small)
        stacked = np.array(vectors, np.float32).reshape(-1, self.embeddings.shape[1])
        return Appearances(self.person, stacked, np.array(owners, int), np.array(small, bool))
