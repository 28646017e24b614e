"""Data sets as the daemon sees them: as templates, as stills and as passages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from watchlist.arrays import Bools, Floats, Ints
from watchlist.calibration.appearances import Appearances, Views
from watchlist.calibration.dataset import ENROLLED_PHOTOS, Dataset, embed_photos, held_out
from watchlist.calibration.groups import Groups, key
from watchlist.calibration.simulate import Scene
from watchlist.calibration.studio import Studio
from watchlist.gallery.profile import Kind
from watchlist.gallery.traits import Traits
from watchlist.vision.encoder import Encoder

MIN_GROUP = 20
"""No figure in a profile, and no reported rate, rests on fewer people."""
UNGROUPED = "ungrouped"
# Filming costs six times what a still does, and more passages hardly narrow the tail.
_MOST_PASSAGES = 5000

# Each person walks through one scene, chosen with these odds. In the last, they linger.
SCENES = {
    Scene(18, 32, frames=16, blur_px=(0.4, 1.1), crf=28): 3,
    Scene(24, 56, frames=24, blur_px=(0.4, 1.4), crf=30): 3,
    Scene(44, 90, frames=16, blur_px=(0.4, 1.8), noise=(1, 6), crf=23): 3,
    Scene(46, 50, frames=80, blur_px=(0.4, 1.4), crf=28): 1,
}


@dataclass(frozen=True)
class Sample:
    """The arrays have a row for each person, which is zero where no face was found."""

    encoder: str
    names: NDArray[Any]
    held_out: Bools
    photo_counts: Ints
    templates: dict[int, Floats]
    """By the most photos that each is made from."""
    stills: Floats
    """From a photo that is not in the template, if the person has one."""
    views: Views
    groups: NDArray[Any]
    subgroups: NDArray[Any]
    repeats: Ints
    """n x 2: pairs of rows that are one person."""

    @classmethod
    def take(cls, data: Dataset, encoder: Encoder, cache: Path | None) -> Self:
        """Embed the photos, and film one passage for each person, up to a limit."""
        stills = embed_photos(data, encoder, data.number < ENROLLED_PHOTOS, cache)
        studio, (probes,) = Studio(data, stills, encoder, cache), np.nonzero(data.probe_photos)
        filmed = np.sort(np.random.RandomState(0).permutation(probes)[:_MOST_PASSAGES])
        odds = np.array(list(SCENES.values()))
        scene_of = np.random.RandomState(0).choice(len(odds), len(filmed), p=odds / odds.sum())
        return cls(
            encoder.fingerprint,
            np.array(data.names, object),
            held_out(data),
            data.counts,
            {photos: stills.enrolled(data, photos) for photos in (1, ENROLLED_PHOTOS)},
            stills.vectors[probes],
            Views.join([studio.passages(filmed[scene_of == n], s) for n, s in enumerate(SCENES)]),
            np.full(len(probes), "LFW" if data.is_lfw else UNGROUPED, object),
            np.full(len(probes), "", object),
            np.empty((0, 2), int),
        )

    @classmethod
    def join(cls, parts: Sequence[Self], groups: Groups) -> Self:
        """Everyone in the parts, with the groups that a file gave them."""
        starts = np.cumsum([0, *(len(part.names) for part in parts[:-1])])
        views = [
            replace(p.views, person=p.views.person + s) for p, s in zip(parts, starts, strict=True)
        ]

        def joined(field: str) -> NDArray[Any]:
            return np.concatenate([getattr(part, field) for part in parts])

        keys = [key(name) for name in joined("names")]
        rows = {name: row for row, name in enumerate(keys)}
        return cls(
            parts[0].encoder,
            joined("names"),
            joined("held_out"),
            joined("photo_counts"),
            {n: np.concatenate([part.templates[n] for part in parts]) for n in parts[0].templates},
            joined("stills"),
            Views.join(views),
            np.array(list(map(groups.group.get, keys, joined("groups"))), object),
            np.array([groups.subgroup.get(name, "") for name in keys], object),
            np.array([(rows[a], rows[b]) for a, b in groups.repeats], int).reshape(-1, 2),
        )

    @property
    def usable(self) -> Bools:
        """Whether each person can be both listed and probed."""
        return np.asarray(self.templates[1].any(axis=1) & self.stills.any(axis=1))

    @property
    def times_before(self) -> Ints:
        """For each row, how many earlier rows are named as the same person."""
        earlier, later = np.unique(np.sort(self.repeats), axis=0).T
        return np.bincount(later[earlier < later], minlength=len(self.names))

    def appearances(self, traits: Traits, people: Bools) -> dict[Kind, Appearances]:
        """The marked people's stills and passages."""
        filmed = people[self.views.person]
        return {
            "stills": Appearances.of_stills(self.stills).only(people),
            "passages": self.views.fused(traits, filmed).only(filmed),
        }

    def by_group(self, people: Bools, most: int) -> Iterator[tuple[str, Ints]]:
        """Each group that is large enough, with up to `most` of its marked people."""
        for group in sorted(set(self.groups[people])):
            rows = np.flatnonzero(people & (self.groups == group))
            if len(rows) >= MIN_GROUP:
                yield group, some(rows, most)

    def by_subgroup(self, people: Bools) -> Iterator[Ints]:
        """The marked people of each subgroup. Those of a group's small ones count as one."""
        for _, rows in self.by_group(people, len(people)):
            _, which, sizes = np.unique(
                self.subgroups[rows], return_inverse=True, return_counts=True
            )
            which[sizes[which] < MIN_GROUP] = -1
            parts = (rows[which == number] for number in np.unique(which))
            yield from (part for part in parts if len(part) >= MIN_GROUP)

    def same(self, probed: Ints, listed: Ints) -> tuple[Ints, Ints]:
        """The places, in a matrix of these people against those, at which they are one person."""
        everyone = np.arange(len(self.names))
        pairs = np.vstack([self.repeats, self.repeats[:, ::-1], np.c_[everyone, everyone]])
        linked = csr_array((np.ones(len(pairs)), tuple(pairs.T)), (len(everyone),) * 2)
        rows, columns = linked[probed][:, listed].nonzero()
        return rows, columns


def some(rows: Ints, most: int) -> Ints:
    """Up to `most` of the rows, in order, and the same ones each time."""
    return np.sort(np.random.RandomState(0).permutation(rows)[:most])
