"""A small network that learns when several detectors, taken together, mean a face."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from watchlist.arrays import Floats
from watchlist.errors import DataError
from watchlist.eval.detector.hits import Hits, iou
from watchlist.eval.detector.merge import either, neighbours
from watchlist.eval.detector.network import TanhNetwork, dense
from watchlist.eval.detector.score import MIN_IOU

# Batches of training, for a network of under a hundred weights.
_STEPS = 2000
# A lower share of faces in each batch gives fewer false detections, and more misses.
_FACE_SHARE = 0.25


@dataclass(frozen=True)
class Arbiter:
    """Its inputs count each detector's hits in the 3x3 places around a hit, at three sizes."""

    network: TanhNetwork

    @classmethod
    def fit(
        cls, pictures: Sequence[Sequence[Hits]], faces_xyxy: Sequence[Floats], hidden: Sequence[int]
    ) -> Self:
        """Learn from each picture's hits, by detector, and its labelled faces."""
        inputs, on_face = [], []
        for parts, faces in zip(pictures, faces_xyxy, strict=True):
            places, counts = _evidence(parts)
            inputs.append(counts)
            on_face.append((iou(places.xyxy, faces) >= MIN_IOU).any(axis=1))
        rows, right = np.vstack(inputs), np.concatenate(on_face)
        if right.all() or not right.any():
            raise DataError("an arbiter needs both true and false detections to learn from")
        rng = np.random.default_rng(0)
        network = TanhNetwork.random(dense(rows.shape[1], *hidden), rng)
        network.fit(rows[right], rows[~right], _FACE_SHARE, _STEPS, rng)
        return cls(network)

    def __call__(self, parts: Sequence[Hits]) -> Hits:
        """The places that it takes for faces."""
        places, counts = _evidence(parts)
        return Hits(places.xyxy, self.network(counts)).above(0)


def _evidence(parts: Sequence[Hits]) -> tuple[Hits, Floats]:
    places = either(parts, 0)
    columns = []
    for part in parts:
        place, _, steps = neighbours(places, part, 1)
        columns += [np.bincount(place[steps == s], minlength=len(places)) for s in (-1, 0, 1)]
    return places, np.stack(columns, axis=1, dtype=np.float32)
