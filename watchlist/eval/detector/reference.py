"""The paper's detector: retinally connected networks that look at every window of a pyramid."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from zipfile import BadZipFile

import numpy as np

from watchlist.arrays import Bools, Floats, Pixels
from watchlist.errors import DataError
from watchlist.eval.detector.hits import Hits
from watchlist.eval.detector.network import TanhNetwork
from watchlist.eval.detector.window import OVAL, SIDE, boxes, contrast, preprocess, pyramid
from watchlist.files import replacing

WEIGHTS = Path(__file__).with_name("reference.npz")
HIDDEN_SETS = (2, 3, 2, 3)
"""How many sets of hidden units each of networks 1 to 4 has."""

# Windows at a time: about what fits in a core's cache.
_CHUNK = 1024


def retina(sets: int) -> list[Bools]:
    """The wiring: each set has four 10x10 blocks, sixteen 5x5 blocks and six 20x5 stripes."""
    y, x = np.indices((SIDE, SIDE)).reshape(2, -1)[:, OVAL]
    fields = [
        (y // side == row) & (x // side == column)
        for side in (10, 5)
        for row, column in np.ndindex(SIDE // side, SIDE // side)
    ]
    fields += [(top <= y) & (y < top + 5) for top in range(0, 16, 3)]
    return [np.array(fields * sets).T, np.ones((len(fields) * sets, 1), bool)]


@dataclass(frozen=True)
class Reference:
    """`screen` is not the paper's. It spares the networks the windows that are plainly no face.

    It needs no histogram, which makes it far cheaper. With None, they see every window.
    """

    networks: list[TanhNetwork]
    screen: TanhNetwork | None

    @classmethod
    def load(cls, path: Path = WEIGHTS) -> Self:
        """Read what `save` wrote."""
        try:
            with np.load(path) as stored:
                screen, *networks = (
                    TanhNetwork([stored[f"arr_{2 * index + layer}"] for layer in (0, 1)])
                    for index in range(1 + len(HIDDEN_SETS))
                )
        except (ValueError, KeyError, TypeError, EOFError, BadZipFile):
            raise DataError(f"{path}: not weights made by `eval train-detector`") from None
        return cls(networks, screen)

    def save(self, path: Path) -> None:
        """Write the screen's layers, then each network's."""
        assert self.screen
        with replacing(path) as draft, draft.open("wb") as file:
            layers = (layer for net in (self.screen, *self.networks) for layer in net.layers)
            np.savez_compressed(file, *layers)

    def candidates(self, image: Pixels) -> Iterator[tuple[Floats, Floats]]:
        """The boxes and preprocessed pixels of the windows that pass the screen, in batches."""
        for level, pixel_xy in pyramid(image):
            passed = np.ones(level.shape[:2], bool)
            if self.screen:
                rows = max(_CHUNK // level.shape[1], 1)
                for top in range(0, len(level), rows):
                    windows = level[top : top + rows].reshape(-1, SIDE * SIDE)
                    outputs = self.screen(windows / contrast(windows))
                    passed[top : top + rows] = outputs.reshape(-1, level.shape[1]) > 0
            places = np.argwhere(passed)[:, ::-1]
            for start in range(0, len(places), _CHUNK // 2):
                corners = places[start : start + _CHUNK // 2]
                windows = level[corners[:, 1], corners[:, 0]].reshape(-1, SIDE * SIDE)
                yield boxes(corners, pixel_xy), preprocess(windows)

    def scan(self, image: Pixels, lowest: float = 0) -> list[Hits]:
        """For each network, the windows of a grey picture that score at least `lowest`."""
        found = [[Hits()] for _ in self.networks]
        for xyxy, inputs in self.candidates(image):
            for parts, network in zip(found, self.networks, strict=True):
                parts.append(Hits(xyxy, network(inputs)).above(lowest))
        return [Hits.join(parts) for parts in found]
