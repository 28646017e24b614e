"""Films a data set's photos as passages, and runs the clips through the real pipeline."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from watchlist.arrays import Floats, Ints, unit
from watchlist.compute.backend import Frame
from watchlist.compute.source import Source
from watchlist.eval.dataset import Dataset, Stills, cached
from watchlist.eval.probes import Probes
from watchlist.eval.simulate import Scene, Walker, film
from watchlist.progress import each
from watchlist.vision.encoder import Encoder
from watchlist.vision.evidence import RULE
from watchlist.vision.observe import Shot, Viewpoint, observe
from watchlist.vision.photos import read_photo

_RANKS_A_CLIP = 6


@dataclass(frozen=True)
class Studio:
    """A photo in which no face was found is a passage that nobody sees."""

    data: Dataset
    stills: Stills
    encoder: Encoder
    cache: Path | None = None

    def passages(
        self, photos: Ints, scene: Scene, seed: int = 0, every_frame: bool = False
    ) -> Probes:
        """One passage for each photo, with the daemon's looks.

        With `every_frame`, the looks are instead each frame's face, embedded as detected.
        """
        size = scene.lanes * _RANKS_A_CLIP

        def clip(start: int) -> list[tuple[int, Floats]]:
            looks = self._looks(photos[start : start + size], scene, seed + start, every_frame)
            return [(start + walker, vector) for walker, vector in looks]

        def compute() -> Probes:
            clips = each(clip, range(0, len(photos), size), f"Passages, {scene}")
            looks = sorted((look for looks in clips for look in looks), key=lambda look: look[0])
            vectors = np.array([vector for _, vector in looks], np.float32)
            return Probes(
                self.data.person[photos],
                vectors.reshape(-1, self.stills.vectors.shape[1]),
                np.array([owner for owner, _ in looks], int),
            )

        encoder = (self.encoder.fingerprint, self.encoder.detector.min_score, RULE)
        key = (encoder, self.data.stamp, photos.tobytes(), repr(scene), seed, every_frame)
        return cached(self.cache, key, Probes, compute)

    def _looks(
        self, photos: Ints, scene: Scene, seed: int, every_frame: bool
    ) -> Iterator[tuple[int, Floats]]:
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
                looks = self._each_face(frame) if every_frame else self._tracked(frame, viewpoint)
                for centre_xy, vector in looks:
                    walker = scene.walker_at(frame.offset_s, centre_xy)
                    if walker is not None and 0 <= walker < len(filmed):
                        yield int(filmed[walker]), vector

    def _tracked(self, frame: Frame, viewpoint: Viewpoint) -> Iterator[tuple[Floats, Floats]]:
        (sight,) = observe(self.encoder, [Shot(viewpoint, frame.offset_s, frame.image())])
        return ((sight.faces.centre_xy[look.face], look.vector) for look in sight.looks)

    def _each_face(self, frame: Frame) -> Iterator[tuple[Floats, Floats]]:
        image = frame.image()
        (faces,) = self.encoder.detector.in_frames([image])
        if len(faces):
            crops = self.encoder.align([image] * len(faces), faces.points_xy)
            yield from zip(faces.centre_xy, unit(self.encoder.embed(crops)), strict=True)
