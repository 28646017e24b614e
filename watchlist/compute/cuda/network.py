"""What both runners share: normalising, splitting a batch, and the check at loading."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from watchlist.arrays import Floats
from watchlist.compute.backend import Batch, Picked, PixelFormat
from watchlist.compute.cuda.batcher import Batcher
from watchlist.compute.cuda.memory import download, upload
from watchlist.errors import BackendError

Runner = Callable[[Tensor], Tensor]
"""Queues a graph's work on a normalised NCHW batch, and returns its output."""

_TOLERANCE = 0.03
"""An error of this share of an embedding's length leaves a cosine of 0.9995."""


@dataclass(frozen=True)
class Limits:
    """A runner takes up to `batch` pictures whose sides lie from `least` to `most`."""

    batch: int
    least: int
    most: int


def limits_for(side: int | None) -> list[Limits]:
    """Larger pictures go in smaller batches, since an engine reserves memory for its largest."""
    if side:
        return [Limits(128, side, side)]
    # Close looks at faces, video frames, and the largest photo or frame with its margin.
    return [Limits(128, 32, 256), Limits(32, 32, 1024), Limits(1, 32, 4160)]


class CardNetwork:
    """A `Network` that gives each batch to the first runner whose limits it fits."""

    def __init__(
        self,
        runners: Mapping[Limits, Runner],
        pixels: PixelFormat,
        device: torch.device,
        dtype: torch.dtype,
    ) -> None:
        self._runners, self._pixels, self._device, self._dtype = runners, pixels, device, dtype
        self._mean = torch.tensor(pixels.mean, dtype=dtype, device=device)
        self._batcher = Batcher(self._run)

    def __call__(self, batch: Batch) -> Floats:
        output = self._batcher(upload(batch, self._device, torch.uint8))
        return _download_if_finite(output, output)[0]

    def pick(self, batch: Batch, least: float) -> Picked:
        output = self._batcher(upload(batch, self._device, torch.uint8))
        where = torch.nonzero(output[..., 0] >= least, as_tuple=True)
        pictures, places, rows = _download_if_finite(output, *where, output[where])
        return pictures, places, rows

    def check(self, reference: "CardNetwork", name: str) -> None:
        """Raise unless every runner gives the reference's answer to a known input."""
        for limits, runner in self._runners.items():
            side = min(max(limits.least, 96), limits.most)
            pictures = _test_card(min(limits.batch, 2), side)
            (got,) = download([runner(self._normalised(pictures.to(self._device)))])
            if not _agree(got, reference(pictures)):
                raise BackendError(
                    f"{name} gives a wrong answer to its test picture on this card; "
                    "use another back end"
                )

    def _run(self, batch: Tensor) -> Tensor:
        side = max(batch.shape[1:3])
        limits = next((each for each in self._runners if side <= each.most), None)
        if limits is None:
            raise BackendError(f"a picture of {side} px is too large for the GPU back ends")
        parts = [self._runners[limits](self._normalised(p)) for p in batch.split(limits.batch)]
        return torch.cat(parts).float()

    def _normalised(self, batch: Tensor) -> Tensor:
        pixels = self._pixels
        values = (batch.flip(3) if pixels.rgb else batch).to(self._dtype)
        if any(pixels.mean) or pixels.scale != 1:
            values.sub_(self._mean).div_(pixels.scale)
        return values.permute(0, 3, 1, 2)


def _download_if_finite(output: Tensor, *wanted: Tensor) -> list[NDArray[Any]]:
    """An output that has overflowed would match nobody, and no one would notice."""
    *results, total = download([*wanted, output.sum()])
    if not np.isfinite(total):
        raise BackendError("the model overflows in FP16; use the cpu back end")
    return results


def _agree(got: Floats, wanted: Floats) -> bool:
    allowed = _TOLERANCE * np.linalg.norm(wanted)
    return got.shape == wanted.shape and bool(np.linalg.norm(got - wanted) <= allowed)


def _test_card(count: int, side: int) -> Tensor:
    """Smooth patches of colour over the whole range of a byte."""
    patches = torch.tensor(np.random.RandomState(0).uniform(-40, 295, (count, 3, 9, 9)))
    smooth = functional.interpolate(patches, (side, side), mode="bilinear")
    return smooth.clamp(0, 255).to(torch.uint8).permute(0, 2, 3, 1).contiguous()
