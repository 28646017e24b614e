"""Films a data set's photos as passages, and runs the clips through the real pipeline."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from watchlist.arrays import Floats, Ints, unit
from watchlist.calibration.dataset import Dataset, Stills, cached
from watchlist.calibration.probes import Probes
from watchlist.calibration.simulate import Scene, Walker, film
from watchlist.compute.backend import Frame
from watchlist.compute.source import Source
from watchlist.gallery.traits import Traits
from watchlist.progress import each
from watchlist.recognition.observe import replay
from watchlist.recognition.views import RULE
from watchlist.recognition.watcher import probes_in
from watchlist.vision.encoder import Encoder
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

        def clip(start: int) -> list[tuple[int, Floats, bool]]:
            looks = self._looks(photos[start : start + size], scene, seed + start, every_frame)
            return [(start + walker, vector, small) for walker, vector, small in looks]

        def compute() -> Probes:
            clips = each(clip, range(0, len(photos), size), f"Passages, {scene}")
            looks = sorted((look for looks in clips for look in looks), key=lambda look: look[0])
            vectors = np.array([vector for _, vector, _ in looks], np.float32)
            return Probes(
                self.data.person[photos],
                vectors.reshape(-1, self.stills.vectors.shape[1]),
                np.array([owner for owner, _, _ in looks], int),
                np.array([small for _, _, small in looks], bool),
            )

        encoder = (self.encoder.fingerprint, self.encoder.detector.min_score, RULE)
        key = (encoder, self.data.stamp, photos.tobytes(), repr(scene), seed, every_frame)
        return cached(self.cache, key, Probes, compute)

    def _looks(
        self, photos: Ints, scene: Scene, seed: int, every_frame: bool
    ) -> Iterator[tuple[int, Floats, bool]]:
        filmed = np.flatnonzero(self.stills.found[photos])
        if not len(filmed):
            return
        walkers = [
            Walker(read_photo(self.data.paths[photo]).pixels, self.stills.xyxy[photo])
            for photo in photos[filmed]
        ]
        with tempfile.NamedTemporaryFile(suffix=".mp4") as clip:
            film(walkers, scene, Path(clip.name), seed)
            frames = self.encoder.backend.decode(Source("passages", "file", clip.name))
            for offset_s, xyxy, vector, small in (
                self._each_face if every_frame else self._tracked
            )(frames):
                walker = scene.walker_at(offset_s, (xyxy[:2] + xyxy[2:]) / 2)
                if walker is not None and 0 <= walker < len(filmed):
                    yield int(filmed[walker]), vector, small

    def _tracked(self, frames: Iterator[Frame]) -> Iterator[tuple[float, Floats, Floats, bool]]:
        for look in probes_in(replay(self.encoder, frames), Traits()):
            yield look.view.offset_s, look.view.xyxy, look.vector, look.small

    def _each_face(self, frames: Iterator[Frame]) -> Iterator[tuple[float, Floats, Floats, bool]]:
        for frame in frames:
            (faces,) = self.encoder.detector.in_frames([image := frame.image()])
            if len(faces):
                crops = self.encoder.align([image] * len(faces), faces.points_xy)
                for xyxy, vector in zip(faces.xyxy, unit(self.encoder.embed(crops)), strict=True):
                    yield frame.offset_s, xyxy, vector, False
