"""Finds faces and their five landmarks with YuNet."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from watchlist.arrays import Floats
from watchlist.compute.backend import Backend, Image, Network
from watchlist.vision.align import letterbox, similarity
from watchlist.vision.catalogue import FIVE_POINTS
from watchlist.vision.faces import Faces, overlap

_STRIDES = (8, 16, 32)
_SAME_FACE_OVERLAP = 0.55

MIN_SCORE = 0.6
FRAME_SIDE = 960
"""Video is searched at no more than this many pixels along its longer side, by default."""

# YuNet finds faces of 10 to 300 px, so a photo is searched whole at each of these sizes.
_PHOTO_SIDES = (256, 768, 2048)
_PHOTO_MARGIN = 16

_CLOSE_SIDE = 96
_CLOSE_TEMPLATE = (np.array(FIVE_POINTS) - (56, 64)) * 0.6 + _CLOSE_SIDE / 2


@dataclass(frozen=True)
class Detector:
    """A lower `min_score` finds more faces, and more things that are not faces."""

    backend: Backend
    network: Network
    min_score: float = MIN_SCORE

    def in_frames(self, images: Sequence[Image], side: int = FRAME_SIDE) -> list[Faces]:
        """The faces in each video frame, from one pass at no more than `side` pixels."""
        return self.scaled(images, [min(1, side / max(image.shape)) for image in images])

    def in_photo(self, image: Image) -> Faces:
        """The faces of any size in a photo, from left to right."""
        scales = sorted({min(1, side / max(image.shape)) for side in _PHOTO_SIDES})
        faces = suppress(Faces.join(self.scaled([image] * len(scales), scales, _PHOTO_MARGIN)))
        return faces[np.argsort(faces.centre_xy[:, 0])]

    def scaled(
        self, images: Sequence[Image], scales: Sequence[float], margin: int = 0
    ) -> list[Faces]:
        """Search each image at its scale. Those that share a canvas size run as one batch."""
        batches = defaultdict(list)
        for index, (image, scale) in enumerate(zip(images, scales, strict=True)):
            matrix, canvas = letterbox(image.shape, scale, margin)
            batches[canvas].append((index, matrix))
        found = {}
        for canvas, batch in batches.items():
            indices, matrices = zip(*batch, strict=True)
            pictures = self.backend.warp([images[i] for i in indices], np.array(matrices), canvas)
            outputs = self.network(pictures)
            for row, (index, matrix) in enumerate(batch):
                candidates = decode([output[row] for output in outputs], canvas[0], self.min_score)
                found[index] = suppress(candidates).before(matrix)
        return [found[index] for index in range(len(images))]

    def refine(self, images: Sequence[Image], points_xy: Floats) -> Floats:
        """Better landmarks for one face in each image, from a look at it upright and enlarged."""
        matrices = similarity(points_xy, _CLOSE_TEMPLATE)
        outputs = self.network(self.backend.warp(images, matrices, (_CLOSE_SIDE, _CLOSE_SIDE)))
        refined = points_xy.copy()
        for row, matrix in enumerate(matrices):
            near = decode([output[row] for output in outputs], _CLOSE_SIDE, min_score=0.3)
            near = near[np.abs(near.centre_xy / _CLOSE_SIDE - 0.5).max(axis=1) < 0.15]
            if len(near):
                points = np.average(near.points_xy, axis=0, weights=near.score**8)
                refined[row] = (points - matrix[:, 2]) @ np.linalg.inv(matrix[:, :2]).T
        return refined


def decode(outputs: Sequence[Floats], canvas_width: int, min_score: float) -> Faces:
    """Turn YuNet's class, object, box and landmark maps, at three strides, into candidates."""
    levels = []
    for level, stride in enumerate(_STRIDES):
        is_face, is_object, boxes, points = outputs[level :: len(_STRIDES)]
        squared = (is_face * is_object).ravel()
        cells = np.flatnonzero(squared >= min_score**2)
        cell_xy = np.stack(np.divmod(cells, canvas_width // stride)[::-1], axis=1)
        centre, half = cell_xy + boxes[cells, :2], np.exp(boxes[cells, 2:]) / 2
        xyxy = np.hstack([centre - half, centre + half])
        points_xy = cell_xy[:, None] + points[cells].reshape(-1, 5, 2)
        levels.append(Faces(xyxy * stride, points_xy * stride, np.sqrt(squared[cells])))
    return Faces.join(levels)


def suppress(faces: Faces) -> Faces:
    """Keep the most confident of the candidates for each face, best first."""
    left = np.argsort(-faces.score, kind="stable")
    kept = []
    while len(left):
        best, left = left[0], left[1:]
        kept.append(int(best))
        left = left[overlap(faces.xyxy[best, None], faces.xyxy[left])[0] < _SAME_FACE_OVERLAP]
    return faces[kept]
