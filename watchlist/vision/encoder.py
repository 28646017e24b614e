"""The one path from a face in a picture to its embedding, for enrolment, daemon and eval."""

import hashlib
from collections.abc import Sequence

import numpy as np

from watchlist.arrays import Floats, unit
from watchlist.compute.backend import Backend, Batch, Image
from watchlist.vision.align import similarity
from watchlist.vision.detect import MIN_SCORE, Detector
from watchlist.vision.models.catalogue import SFACE, YUNET, Embedder, embedder_named
from watchlist.vision.models.weights import ModelFiles
from watchlist.vision.quality import sharpness

# Raise this when a change alters embeddings: stored lists and profiles are then refused.
_PREPROCESSING = 1

# The softened copy has the detail of a face about 26 px wide, where most are missed.
_SOFT_SIDE = 38
# Half a pixel of the crop, in the copy's pixels. The shift averages neighbours, as a lens would.
_HALF_PIXEL = 0.17
# The sharpness at which a photo gets none of the copy, and all of it.
_SOFT_TO_SHARP = (0.26, 0.36)
# A soft photo counts a little less among its person's, and its length marks it for the report.
_SOFTEST_LENGTH = 0.95


def fingerprint(embedder: Embedder) -> str:
    """Names the weights and preprocessing. Embeddings compare only when theirs are equal."""
    pixels = embedder.pixels
    recipe = (YUNET.sha256, embedder.sha256, embedder.side, embedder.template, _PREPROCESSING)
    text = repr((*recipe, pixels.rgb, pixels.mean, pixels.scale))
    return f"{embedder.name}-{hashlib.sha256(text.encode()).hexdigest()[:12]}"


def embedder_of(fingerprint: str) -> Embedder:
    """The embedder that a fingerprint names, or for an empty one the default."""
    return embedder_named(fingerprint.rpartition("-")[0]) if fingerprint else SFACE


class Encoder:
    """A detector and an embedder on one back end. Safe to share between threads."""

    def __init__(
        self,
        backend: Backend,
        files: ModelFiles,
        embedder: Embedder = SFACE,
        min_score: float = MIN_SCORE,
    ) -> None:
        embedder = files.pinned(embedder)
        detector_graph, embedder_graph = files.graphs([YUNET, embedder])
        self.backend = backend
        self.detector = Detector(backend, backend.network(detector_graph, YUNET.pixels), min_score)
        self.fingerprint = fingerprint(embedder)
        self._embedder = embedder
        self._network = backend.network(embedder_graph, embedder.pixels, embedder.side)

    def align(self, images: Sequence[Image], points_xy: Floats) -> Batch:
        """The embedder's crop for each face, one face for each image given."""
        matrices = similarity(points_xy, np.array(self._embedder.template))
        return self.backend.warp(images, matrices, (self._embedder.side,) * 2)

    def crops(self, images: Sequence[Image], points_xy: Floats) -> Batch:
        """`align`, after a closer look at the landmarks that detection gave."""
        return self.align(images, self.detector.refine(images, points_xy))

    def embed(self, crops: Batch) -> Floats:
        """One embedding for each crop. It is longer the easier the face is to recognise."""
        return self._network(crops)

    def templates(self, crops: Batch, embeddings: Floats) -> Floats:
        """What each crop adds to its person's template: its embedding and a softened copy's.

        The copy brings the template nearer to the same face seen small and blurred. A photo that is
        soft already gets no copy, and a length below 1.
        """
        side = self._embedder.side
        down = np.array([[_SOFT_SIDE / side, 0, _HALF_PIXEL], [0, _SOFT_SIDE / side, _HALF_PIXEL]])
        up = np.linalg.inv(np.vstack([down, [0, 0, 1]]))[:2]
        count = len(embeddings)
        small = self.backend.warp(crops, np.array([down] * count), (_SOFT_SIDE + 1,) * 2)
        soft = self.backend.warp(small, np.array([up] * count), (side, side))
        measured = [[sharpness(self.backend.pixels(crop))] for crop in crops]
        sharp = np.interp(measured, _SOFT_TO_SHARP, (0, 1)).astype(np.float32)
        length = _SOFTEST_LENGTH + (1 - _SOFTEST_LENGTH) * sharp
        return length * unit(unit(embeddings) + sharp * unit(self.embed(soft)))
