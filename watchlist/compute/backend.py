"""What a back end supplies: decode, affine warp, network run and matrix product."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from watchlist.arrays import Floats, Ints, Pixels
from watchlist.compute.source import Demand, Source

Image = Any
"""One picture, wherever the back end keeps it. Plain `Pixels` are accepted everywhere."""

Thumbnail = NDArray[np.uint8]
"""A small grey copy of a picture, in main memory."""

Batch = Any
"""Pictures of one size, as `Backend.warp` makes them and a `Network` takes them."""

Picked = tuple[Ints, Ints, Floats]
"""The part of a large result that reaches a bound: its first and second indices, and its values."""

Product = Callable[[Floats, float], Picked]
"""Of the n x m dot products of n vectors with m fixed rows, picks those that reach the bound."""


@dataclass(frozen=True)
class PixelFormat:
    """A network's input is (pixel - mean) / scale, with `mean` in its own channel order."""

    rgb: bool
    mean: tuple[float, float, float] = (0.0, 0.0, 0.0)
    scale: float = 1.0


class Frame(Protocol):
    """A decoded picture. Colour conversion waits until someone asks for the image."""

    @property
    def offset_s(self) -> float:
        """Seconds since the source's first frame. Always increases."""

    @property
    def captured(self) -> float:
        """When a live frame reached this machine, or when a file's frame was read."""

    @property
    def skipped(self) -> int:
        """How many frames before this one were not decoded, to catch up."""

    def thumbnail(self) -> Thumbnail:
        """A grey copy of `image` some 200 pixels across, or more if it is huge. Far cheaper."""

    def image(self) -> Image:
        """The picture, upright and with square pixels. Its `shape` starts (height, width)."""

    def lazy_image(self) -> Image:
        """The same picture, for `warp` and `pixels` alone. It may convert only what they read."""


class Network(Protocol):
    """A graph with one output, whose first axis is the batch."""

    def __call__(self, batch: Batch) -> Floats:
        """The whole output."""

    def pick(self, batch: Batch, least: float) -> Picked:
        """Of an output of pictures x rows x columns, the rows that start with at least `least`."""


class Backend(Protocol):
    """Every method, and whatever it returns, may be called from any thread."""

    name: str
    batch: int
    """How many frames are worth analysing together."""

    def decode(self, source: Source, demand: Demand | None = None) -> Iterator[Frame]:
        """Yield frames until the source ends. Raises `VideoError`."""

    def warp(self, images: Sequence[Image], matrices: Floats, size: tuple[int, int]) -> Batch:
        """Map each image through its 2x3 matrix onto a black canvas of (width, height)."""

    def pixels(self, image: Image) -> Pixels:
        """An image, or one item of a batch, in main memory."""

    def network(self, graph: Path, pixels: PixelFormat, side: int | None = None) -> Network:
        """Load an ONNX graph that takes one NCHW picture batch, of any size or `side` square."""

    def product(self, rows: Floats) -> Product:
        """Keep `rows` wherever products with them are quickest."""
