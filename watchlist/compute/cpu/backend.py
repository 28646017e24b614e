"""The back-end protocol on a CPU, where an image is a NumPy array."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from watchlist.arrays import Floats, Pixels
from watchlist.compute.backend import Frame, Image, Network, Picked, PixelFormat, Product
from watchlist.compute.cpu import compiler, network, video
from watchlist.compute.source import Demand, Source
from watchlist.compute.window import reduction, window


class CpuBackend:
    """See `Backend` for what each method does."""

    # More would save little CPU, and make each frame wait longer for the others.
    batch = 8

    def __init__(self) -> None:
        cv2.setNumThreads(1)
        self.name = f"cpu (OpenVINO, {compiler.precision()})"

    def decode(self, source: Source, demand: Demand | None = None) -> Iterator[Frame]:
        return video.decode(source, demand=demand)

    def warp(self, images: Sequence[Image], matrices: Floats, size: tuple[int, int]) -> Pixels:
        batch = np.empty((len(images), size[1], size[0], 3), np.uint8)
        for image, matrix, canvas in zip(images, matrices, batch, strict=True):
            cv2.warpAffine(*_needed(image, matrix, size), size, dst=canvas)
        return batch

    def pixels(self, image: Image) -> Pixels:
        return image if isinstance(image, np.ndarray) else image[:, :]

    def network(self, graph: Path, pixels: PixelFormat, side: int | None = None) -> Network:
        return network.OpenVinoNetwork(graph, pixels, side)

    def product(self, rows: Floats) -> Product:
        def reaching(vectors: Floats, least: float) -> Picked:
            products = vectors @ rows.T
            places = np.flatnonzero(products >= least)
            return *np.divmod(places, len(rows)), products.ravel()[places]

        return reaching


def _needed(image: Image, matrix: Floats, size: tuple[int, int]) -> tuple[Pixels, Floats]:
    """The pixels that a warp reads, averaged down where sampling would alias, and their matrix."""
    factor = reduction(matrix)
    if factor > 1 and (found := window(image.shape, matrix, size, factor)):
        part = image[found[0]]
        blocks = part.shape[1] // factor, part.shape[0] // factor
        averaged = cv2.resize(part, blocks, interpolation=cv2.INTER_AREA)
        return np.asarray(averaged, np.uint8), found[1]
    if isinstance(image, np.ndarray):
        return image, matrix
    if found := window(image.shape, matrix, size, 1):
        return image[found[0]], found[1]
    return np.zeros((1, 1, 3), np.uint8), matrix
