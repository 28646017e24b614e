"""Runs simulated passages through the real pipeline, and keeps the looks that each one gave."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from watchlist.arrays import Bools, Floats, Ints, unit
from watchlist.compute.source import Source
from watchlist.eval.dataset import Dataset, Stills, cached
from watchlist.eval.simulate import Scene, Walker, film
from watchlist.progress import each
from watchlist.vision.encoder import Encoder
from watchlist.vision.evidence import RULE
from watchlist.vision.observe import Shot, Viewpoint, observe
from watchlist.vision.photos import read_photo

_RANKS_A_CLIP = 6


@dataclass(frozen=True)
class Probes:
    """Things to decide on: stills, with one look each, or passages, with any number."""

    person: Ints
    """Who each probe is."""
    vectors: Floats
    """Every look's unit vector, grouped by probe."""
    owner: Ints
    """Each look's probe."""

    @classmethod
    def of_stills(cls, data: Dataset, stills: Stills, photos: Bools) -> Self:
        """The marked photos. One with no face found is a probe with no look."""
        found = stills.found[photos]
        return cls(data.person[photos], stills.vectors[photos][found], np.flatnonzero(found))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """All the parts' probes, in order."""
        starts = np.cumsum([0] + [len(part.person) for part in parts[:-1]])
        return cls(
            np.concatenate([part.person for part in parts]),
            np.concatenate([part.vectors for part in parts]),
            np.concatenate([part.owner + start for part, start in zip(parts, starts, strict=True)]),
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
        return type(self)(self.person[keep], self.vectors[looks], owner)


@dataclass(frozen=True)
class Passages:
    """`Probes`, with each look's single view beside its fused vector."""

    person: Ints
    vectors: Floats
    owner: Ints
    views: Floats

    def probes(self, fused: bool = True) -> Probes:
        """As the daemon decides on them or, unfused, as a best-frame rule would."""
        return Probes(self.person, self.vectors if fused else self.views, self.owner)


@dataclass(frozen=True)
class Studio:
    """Films a data set's photos. Photos with no face found are passages that nobody sees."""

    data: Dataset
    stills: Stills
    encoder: Encoder
    cache: Path | None = None

    def passages(self, photos: Ints, scene: Scene, seed: int = 0) -> Passages:
        """One passage for each photo."""
        size = scene.lanes * _RANKS_A_CLIP

        def clip(start: int) -> list[tuple[int, Floats, Floats]]:
            looks = self._looks(photos[start : start + size], scene, seed + start)
            return [(start + walker, vector, view) for walker, vector, view in looks]

        def compute() -> Passages:
            clips = each(clip, range(0, len(photos), size), f"Passages, {scene}")
            looks = sorted((look for looks in clips for look in looks), key=lambda look: look[0])
            shape = (len(looks), self.stills.vectors.shape[1])
            return Passages(
                self.data.person[photos],
                np.array([vector for _, vector, _ in looks], np.float32).reshape(shape),
                np.array([owner for owner, _, _ in looks], int),
                unit(np.array([view for _, _, view in looks], np.float32).reshape(shape)),
            )

        encoder = (self.encoder.fingerprint, self.encoder.detector.min_score, RULE)
        key = (encoder, self.data.stamp, photos.tobytes(), repr(scene), seed)
        return cached(self.cache, key, Passages, compute)

    def _looks(self, photos: Ints, scene: Scene, seed: int) -> Iterator[tuple[int, Floats, Floats]]:
        filmed = np.flatnonzero(self.stills.found[photos])
        if not len(filmed):
            return
        walkers = [
            Walker(read_photo(self.data.paths[photo]).pixels, self.stills.xyxy[photo])
            for photo in photos[filmed]
        ]
        viewpoint = Viewpoint()
        with tempfile.NamedTemporaryFile(suffix=".mp4") as clip:
            film(walkers, scene, Path(clip.name), seed)
            for frame in self.encoder.backend.decode(Source("passages", "file", clip.name)):
                (sight,) = observe(self.encoder, [Shot(viewpoint, frame.offset_s, frame.image())])
                for look in sight.looks:
                    walker = scene.walker_at(frame.offset_s, sight.faces.centre_xy[look.face])
                    if walker is not None and 0 <= walker < len(filmed):
                        yield int(filmed[walker]), look.vector, look.view
