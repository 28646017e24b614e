"""What both runners share: normalising, splitting a batch, and the check at loading."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from watchlist.arrays import Floats
from watchlist.compute.backend import PixelFormat
from watchlist.compute.cuda.memory import download, upload
from watchlist.errors import BackendError

Runner = Callable[[Tensor], list[Tensor]]
"""Queues a graph's work on a normalised NCHW batch, and returns its outputs."""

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

    def __call__(self, batch: Tensor) -> list[Floats]:
        """Run the graph on every picture of the batch."""
        batch = upload(batch, self._device, torch.uint8)
        side = max(batch.shape[1:3])
        limits = next((each for each in self._runners if side <= each.most), None)
        if limits is None:
            raise BackendError(f"a picture of {side} px is too large for the GPU back ends")
        parts = [self._runners[limits](self._normalised(p)) for p in batch.split(limits.batch)]
        outputs = [torch.cat(output).float() for output in zip(*parts, strict=True)]
        # An embedding that has overflowed would match nobody, and no one would notice.
        *results, total = download([*outputs, outputs[0].sum()])
        if not np.isfinite(total):
            raise BackendError("the model overflows in FP16; use the cpu back end")
        return results

    def check(self, reference: "CardNetwork", name: str) -> None:
        """Raise unless every runner gives the reference's answer to a known input."""
        for limits, runner in self._runners.items():
            side = min(max(limits.least, 96), limits.most)
            pictures = _test_card(min(limits.batch, 2), side)
            answers = download(runner(self._normalised(pictures.to(self._device))))
            if not _agree(answers, reference(pictures)):
                raise BackendError(
                    f"{name} gives a wrong answer to its test picture on this card; "
                    "use another back end"
                )

    def _normalised(self, batch: Tensor) -> Tensor:
        pixels = self._pixels
        values = (batch.flip(3) if pixels.rgb else batch).to(self._dtype)
        if any(pixels.mean) or pixels.scale != 1:
            values.sub_(self._mean).div_(pixels.scale)
        return values.permute(0, 3, 1, 2)


def _agree(answers: list[Floats], expected: list[Floats]) -> bool:
    if [answer.shape for answer in answers] != [answer.shape for answer in expected]:
        return False
    got, wanted = (np.concatenate(outputs, axis=None) for outputs in (answers, expected))
    return bool(np.linalg.norm(got - wanted) <= _TOLERANCE * np.linalg.norm(wanted))


def _test_card(count: int, side: int) -> Tensor:
    """Smooth patches of colour over the whole range of a byte."""
    patches = torch.tensor(np.random.RandomState(0).uniform(-40, 295, (count, 3, 9, 9)))
    smooth = functional.interpolate(patches, (side, side), mode="bilinear")
    return smooth.clamp(0, 255).to(torch.uint8).permute(0, 2, 3, 1).contiguous()
