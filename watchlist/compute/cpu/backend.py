"""The back-end protocol on a CPU, where an image is a NumPy array."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from watchlist.arrays import Floats, Pixels
from watchlist.compute.backend import Frame, Network, PixelFormat, Product
from watchlist.compute.cpu import network, video
from watchlist.compute.source import Source


class CpuBackend:
    """See `Backend` for what each method does."""

    def __init__(self) -> None:
        cv2.setNumThreads(1)
        self.name = f"cpu (OpenVINO, {network.precision()})"

    def decode(self, source: Source) -> Iterator[Frame]:
        return video.decode(source)

    def warp(self, images: Sequence[Pixels], matrices: Floats, size: tuple[int, int]) -> Pixels:
        batch = np.empty((len(images), size[1], size[0], 3), np.uint8)
        for image, matrix, canvas in zip(images, matrices, batch, strict=True):
            cv2.warpAffine(*_reduced(image, matrix, size), size, dst=canvas)
        return batch

    def pixels(self, image: Pixels) -> Pixels:
        return image

    def network(self, graph: Path, pixels: PixelFormat) -> Network:
        return network.OpenVinoNetwork(graph, pixels)

    def product(self, rows: Floats) -> Product:
        return lambda vectors: vectors @ rows.T


def _reduced(image: Pixels, matrix: Floats, size: tuple[int, int]) -> tuple[Pixels, Floats]:
    """Average the needed part of the image down first, where sampling it would alias."""
    factor = int(1.001 / np.hypot(*matrix[0, :2]))
    if factor < 2:
        return image, matrix
    width, height = size
    corners = np.array([[0, 0, 1], [width, 0, 1], [0, height, 1], [width, height, 1]])
    reach = corners @ cv2.invertAffineTransform(matrix).T
    start = np.maximum(reach.min(axis=0) - factor, 0).astype(int)
    end = np.minimum(reach.max(axis=0) + 2 * factor, image.shape[1::-1]).astype(int)
    columns, rows = (end - start) // factor
    if min(columns, rows) < 1:
        return image, matrix
    part = image[start[1] :, start[0] :][: rows * factor, : columns * factor]
    small = np.asarray(cv2.resize(part, (columns, rows), interpolation=cv2.INTER_AREA), np.uint8)
    first_centre = start + (factor - 1) / 2
    return small, np.c_[matrix[:, :2] * factor, matrix[:, :2] @ first_centre + matrix[:, 2]]
