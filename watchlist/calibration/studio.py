"""Films a data set's photos as passages, and runs the clips through the real pipeline."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from watchlist.arrays import Floats, Ints
from watchlist.calibration.appearances import Views
from watchlist.calibration.dataset import Dataset, Stills, cached
from watchlist.calibration.simulate import FILMING, Scene, Walker, film
from watchlist.compute.backend import Frame
from watchlist.compute.source import Source
from watchlist.progress import each
from watchlist.recognition.observe import replay
from watchlist.recognition.views import RULE
from watchlist.vision.encoder import Encoder
from watchlist.vision.photos import read_photo
from watchlist.vision.track import Track

# More would hold more photos in memory, and fewer would spend more time opening clips.
_RANKS_A_CLIP = 6

_Row = tuple[int, int, float, bool, Floats]
"""A view's track, frame, quality, whether it was glimpsed, and its embedding."""


@dataclass(frozen=True)
class Studio:
    """A photo in which no face was found is a passage that nobody sees."""

    data: Dataset
    stills: Stills
    encoder: Encoder
    cache: Path | None = None

    def passages(
        self, photos: Ints, scene: Scene, seed: int = 0, every_frame: bool = False
    ) -> Views:
        """One passage for each photo, with the views that the daemon embeds.

        With `every_frame`, the views are instead each frame's face, embedded as detected.
        """
        size = scene.lanes * _RANKS_A_CLIP

        def clip(start: int) -> list[tuple[int, *_Row]]:
            views = self._views(photos[start : start + size], scene, seed + start, every_frame)
            return [(start + walker, *row) for walker, row in views]

        def compute() -> Views:
            clips = each(clip, range(0, len(photos), size), f"Passages, {scene}")
            rows = [row for views in clips for row in views]
            kinds = (int, int, int, float, bool, np.float32)
            columns: list[NDArray[Any]] = [
                np.array([row[n] for row in rows], kind) for n, kind in enumerate(kinds)
            ]
            columns[-1] = columns[-1].reshape(-1, self.stills.vectors.shape[1])
            return Views(self.data.person[photos], np.full(len(photos), scene.end_px), *columns)

        encoder = (self.encoder.fingerprint, self.encoder.detector.min_score, RULE, FILMING)
        key = (encoder, self.data.stamp, photos.tobytes(), repr(scene), seed, every_frame)
        return cached(self.cache, key, Views, compute)

    def _views(
        self, photos: Ints, scene: Scene, seed: int, every_frame: bool
    ) -> Iterator[tuple[int, _Row]]:
        filmed = np.flatnonzero(self.stills.found[photos])
        if not len(filmed):
            return
        walkers = [
            Walker(read_photo(self.data.paths[photo]).pixels, self.stills.xyxy[photo])
            for photo in photos[filmed]
        ]
        watch = self._each_face if every_frame else self._tracked
        with tempfile.NamedTemporaryFile(suffix=".mp4") as clip:
            film(walkers, scene, Path(clip.name), seed)
            frames = self.encoder.backend.decode(Source("passages", "file", clip.name))
            for offset_s, xyxy, row in watch(frames):
                walker = scene.walker_at(offset_s, (xyxy[:2] + xyxy[2:]) / 2)
                if walker is not None and 0 <= walker < len(filmed):
                    yield int(filmed[walker]), row

    def _tracked(self, frames: Iterator[Frame]) -> Iterator[tuple[float, Floats, _Row]]:
        numbers: dict[Track, int] = {}
        for frame, observation in enumerate(replay(self.encoder, frames)):
            for seen in observation.views:
                track, view = numbers.setdefault(seen.track, len(numbers)), seen.view
                row = track, frame, view.quality, seen.glimpsed, seen.embedding
                yield view.offset_s, view.xyxy, row

    def _each_face(self, frames: Iterator[Frame]) -> Iterator[tuple[float, Floats, _Row]]:
        for number, frame in enumerate(frames):
            (faces,) = self.encoder.detector.in_frames([image := frame.image()])
            if len(faces):
                crops = self.encoder.align([image] * len(faces), faces.points_xy)
                for xyxy, embedding in zip(faces.xyxy, self.encoder.embed(crops), strict=True):
                    # A track of its own for each frame, so that nothing is fused.
                    yield frame.offset_s, xyxy, (number, number, 1.0, False, embedding)
