"""Finds faces and their five landmarks with YuNet."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import pairwise

import numpy as np

from watchlist.arrays import Bools, Floats, Ints
from watchlist.compute.backend import Backend, Batch, Image, Network
from watchlist.progress import side_by_side
from watchlist.vision.align import letterbox, similarity
from watchlist.vision.faces import Faces, overlap
from watchlist.vision.models.catalogue import FIVE_POINTS
from watchlist.vision.regions import Region

STRIDES = (8, 16, 32)
SAME_FACE_OVERLAP = 0.55
"""Boxes that overlap more are one face. Lower would merge someone with a person behind them."""

# A frame's candidates are compared in one step, and a crowded photo's in bounded memory.
_BOXES_AT_ONCE = 64

MIN_SCORE = 0.6
"""Lower finds more hidden and turned faces, and more things that are not faces."""
FRAME_SIDE = 960
"""By default, video up to 1080p is searched at no more than this along its longer side."""
# Larger video is shrunk no more than 1080p is, or its small faces would be lost.
_LEAST_FRAME_SCALE = FRAME_SIDE / 1920

# YuNet finds faces of 10 to 300 px, so a photo is searched whole at each of these sizes.
_PHOTO_SIDES = (256, 768, 2048)
# A border lets it find a face that fills a tightly cropped photo.
_PHOTO_MARGIN = 16

# Stored embeddings depend on every value of the close look, which shows a face upright and about
# 50 px wide, where its landmarks are steadiest.
_CLOSE_SIDE = 96
_CLOSE_TEMPLATE = (np.array(FIVE_POINTS) - (56, 64)) * 0.6 + _CLOSE_SIDE / 2
# A face is known to be there, so weak candidates count, but not those of a neighbour: candidates
# must be within this share of the side from the middle.
_CLOSE_MIN_SCORE, _CLOSE_OFF_CENTRE = 0.3, 0.15
# Landmarks are averaged, weighing their score to this power. Higher trusts the best alone.
_CLOSE_SCORE_POWER = 8


def frame_scale(shape: tuple[int, ...], side: int | None = None) -> float:
    """The scale at which a frame is searched. With a `side`, it is shrunk to fit that."""
    if side:
        return min(1, side / max(shape))
    return min(1, max(FRAME_SIDE / max(shape), _LEAST_FRAME_SCALE))


@dataclass(frozen=True)
class Detector:
    """A lower `min_score` finds more faces, and more things that are not faces."""

    backend: Backend
    network: Network
    min_score: float = MIN_SCORE

    def in_frames(self, images: Sequence[Image], side: int | None = None) -> list[Faces]:
        """The faces in each video frame, from one pass over all of it at its `frame_scale`."""
        return self.scaled(images, [frame_scale(image.shape, side) for image in images])

    def in_regions(
        self, images: Sequence[Image], regions: Sequence[Sequence[Region]]
    ) -> list[tuple[Faces, Faces]]:
        """For each image, the faces that its regions show whole, and those that they cut."""
        batches = defaultdict(list)
        for index, wanted in enumerate(regions):
            for region in wanted:
                batches[region.width, region.height].append((index, region))
        if not batches:
            return [(Faces.none(), Faces.none())] * len(images)
        search, work = partial(self._in_one_size, images), list(batches.values())
        # One camera's few regions are not worth waking other threads for.
        results = side_by_side(search, work) if len(images) > 1 else map(search, work)
        parts, sources, cuts = zip(*results, strict=True)
        faces, source, cut = Faces.join(parts), np.concatenate(sources), np.concatenate(cuts)
        # Any whole view of a face beats a cut one.
        rank = np.where(cut, faces.score - 1, faces.score)
        found = []
        for index in range(len(images)):
            own = np.flatnonzero(source == index)
            kept = own[non_maxima_suppressed(faces.xyxy[own], rank[own], SAME_FACE_OVERLAP)]
            found.append((faces[kept[~cut[kept]]], faces[kept[cut[kept]]]))
        return found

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
            owners, faces = self._candidates(pictures, canvas, self.min_score)
            bounds = np.searchsorted(owners, range(len(batch) + 1))
            for (index, matrix), (start, end) in zip(batch, pairwise(bounds), strict=True):
                found[index] = suppress(faces[start:end]).before(matrix)
        return [found[index] for index in range(len(images))]

    def refine(self, images: Sequence[Image], points_xy: Floats) -> Floats:
        """Better landmarks for one face in each image, from a look at it upright and enlarged."""
        matrices, canvas = similarity(points_xy, _CLOSE_TEMPLATE), (_CLOSE_SIDE, _CLOSE_SIDE)
        pictures = self.backend.warp(images, matrices, canvas)
        owners, faces = self._candidates(pictures, canvas, _CLOSE_MIN_SCORE)
        central = np.abs(faces.centre_xy / _CLOSE_SIDE - 0.5).max(axis=1) < _CLOSE_OFF_CENTRE
        weights = np.where(central, faces.score**_CLOSE_SCORE_POWER, 0)
        sums = np.zeros(points_xy.shape)
        np.add.at(sums, owners, weights[:, None, None] * faces.points_xy)
        totals = np.bincount(owners, weights, len(images))
        seen = totals > 0
        points = sums[seen] / totals[seen, None, None] - matrices[seen, None, :, 2]
        refined = points_xy.copy()
        refined[seen] = points @ np.linalg.inv(matrices[seen, :, :2]).mT
        return refined

    def _in_one_size(
        self, images: Sequence[Image], batch: list[tuple[int, Region]]
    ) -> tuple[Faces, Ints, Bools]:
        """The candidates in regions of one size, their images' indices, and which are cut."""
        indices, regions = zip(*batch, strict=True)
        canvas = regions[0].width, regions[0].height
        matrices = np.array([region.matrix for region in regions])
        pictures = self.backend.warp([images[index] for index in indices], matrices, canvas)
        owners, faces = self._candidates(pictures, canvas, self.min_score)
        faces = faces.before(matrices[owners])
        edges = np.array([region.inner_edges(images[i].shape) for i, region in batch])[owners]
        beyond = (faces.xyxy[:, :2] < edges[:, :2]) | (faces.xyxy[:, 2:] > edges[:, 2:])
        return faces, np.array(indices)[owners], np.asarray(beyond.any(axis=1))

    def _candidates(
        self, pictures: Batch, canvas: tuple[int, int], min_score: float
    ) -> tuple[Ints, Faces]:
        """Each candidate's picture, in rising order, and the candidates.

        The network gives a row for each cell: the logits of "object" and "face", the box's centre
        and the logarithm of its size, and five points. Lengths are in strides, from the cell.
        """
        # The score is the root of two probabilities' product, so each must reach its square.
        least_logit = -math.log(min_score**-2 - 1)
        owners, cells, rows = self.network.pick(pictures, least_logit)
        score = np.exp(-np.logaddexp(0, -rows[:, :2]).sum(axis=1) / 2)
        places = _grid(*canvas)[cells]
        cell_xy, stride = places[:, :2], places[:, 2:]
        centre, half = cell_xy + rows[:, 2:4], np.exp(rows[:, 4:6]) / 2
        points_xy = (cell_xy[:, None] + rows[:, 6:].reshape(-1, 5, 2)) * stride[:, None]
        faces = Faces(np.hstack([centre - half, centre + half]) * stride, points_xy, score)
        return owners[score >= min_score], faces[score >= min_score]


@lru_cache(maxsize=128)
def _grid(width: int, height: int) -> Ints:
    """Each cell's column, row and stride."""
    levels = []
    for stride in STRIDES:
        rows, columns = np.indices((height // stride, width // stride)).reshape(2, -1)
        levels.append(np.c_[columns, rows, np.full_like(rows, stride)])
    return np.vstack(levels)


def suppress(faces: Faces) -> Faces:
    """Keep the most confident of the candidates for each face, best first."""
    return faces[non_maxima_suppressed(faces.xyxy, faces.score, SAME_FACE_OVERLAP)]


def non_maxima_suppressed(xyxy: Floats, score: Floats, most_overlap: float) -> Ints:
    """The indices of the boxes that no better kept box overlaps by more than this, best first."""
    left = np.argsort(-score, kind="stable")
    kept = []
    while len(left):
        first = left[:_BOXES_AT_ONCE]
        apart, stays = overlap(xyxy[first], xyxy[left]) <= most_overlap, np.ones(len(left), bool)
        for place, box in enumerate(first.tolist()):
            if stays[place]:
                kept.append(box)
                stays &= apart[place]
        left = left[len(first) :][stays[len(first) :]]
    return np.array(kept, int)
