"""Frames that NVDEC decodes stay on the card. Any other is converted on the CPU and uploaded."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from av.codec.hwaccel import HWAccel
from torch.nn import functional

from watchlist.compute.backend import Image, Thumbnail
from watchlist.compute.cpu import video
from watchlist.compute.cpu.frame import DecodedFrame
from watchlist.compute.cuda.memory import download, upload
from watchlist.compute.source import Demand, Source

# The shares of red and blue in luma, by FFmpeg's number for the colour space.
_BT601 = (0.299, 0.114)
_LUMA_SHARES = {1: (0.2126, 0.0722), 4: (0.30, 0.11), 7: (0.212, 0.087), 9: (0.2627, 0.0593)}
_FULL_RANGE = 2


def decode(source: Source, device: torch.device, demand: Demand | None) -> Iterator["CardFrame"]:
    """See `Backend.decode`. FFmpeg decodes in software whatever NVDEC does not take."""
    nvdec = None
    if device.type == "cuda":
        # This makes PyTorch's context current on this thread. It also raises if CUDA has failed,
        # so that a fault ends the daemon and is not retried as if a camera were down.
        torch.cuda.synchronize()
        # FFmpeg refuses to open the primary context once PyTorch has started it.
        options: dict[str, object] = {"primary_ctx": "0", "current_ctx": "1"}
        nvdec = HWAccel("cuda", options=options, is_hw_owned=True)
    for frame in video.decode(source, nvdec, demand):
        yield CardFrame(frame.offset_s, frame.captured, frame.skipped, frame, device)


@dataclass(frozen=True)
class CardFrame:
    """A `Frame` whose image is a height x width x 3 tensor of bytes, in BGR order."""

    offset_s: float
    captured: float
    skipped: int
    decoded: DecodedFrame
    device: torch.device

    @property
    def in_place(self) -> bool:
        """Whether the decoder's buffer is used as it is: 8-bit 4:2:0, square pixels, even sides."""
        raw = self.decoded.raw
        plain = self.decoded.pixel_aspect == 1 and not (raw.width % 2 or raw.height % 2)
        return plain and (raw.sw_format or raw.format).name == "nv12"

    def image(self) -> torch.Tensor:
        """The picture, upright and with square pixels."""
        if not self.in_place:
            return upload(self.decoded.image(), self.device, torch.uint8)
        raw = self.decoded.raw
        gain, (per_u, per_v, offset) = _colours(raw.colorspace, raw.color_range, self.device)
        chroma = self._plane(1).float()[:, None, :, None]
        tint = offset.addcmul(chroma[..., :1], per_u).addcmul_(chroma[..., 1:], per_v)
        luma = self._plane(0).float().view(raw.height // 2, 2, raw.width // 2, 2, 1)
        pixels = tint.add(luma, alpha=gain).clamp_(0, 255).to(torch.uint8)
        stored = pixels.reshape(raw.height, raw.width, 3)
        return stored.rot90(self.decoded.turns) if self.decoded.turns else stored

    def lazy_image(self) -> Image:
        """On the card the whole picture is cheap. Off it, only the parts that are read go up."""
        return self.image() if self.in_place else self.decoded.lazy_image()

    def thumbnail(self) -> Thumbnail:
        """A small grey copy, in main memory."""
        if not self.in_place:
            return self.decoded.thumbnail()
        luma, size = self._plane(0).float()[None, None], self.decoded.thumbnail_size[::-1]
        small = functional.interpolate(luma, size, mode="bilinear")
        return download([small[0, 0].round_().to(torch.uint8).rot90(self.decoded.turns)])[0]

    def _plane(self, index: int) -> torch.Tensor:
        # Given the plane itself, PyTorch would name a stream, which PyAV refuses.
        return torch.from_dlpack(self.decoded.raw.planes[index].__dlpack__()).to(self.device)


@cache
def _colours(space: int, extent: int, device: torch.device) -> tuple[float, torch.Tensor]:
    """What B, G and R gain from Y, from U and from V, and their offsets, rounding included."""
    red, blue = _LUMA_SHARES.get(space, _BT601)
    green = 1 - red - blue
    black, gain, chroma = (0, 1.0, 1.0) if extent == _FULL_RANGE else (16, 255 / 219, 255 / 224)
    per_u = 2 * chroma * (1 - blue) * np.array([1, -blue / green, 0])
    per_v = 2 * chroma * (1 - red) * np.array([0, -red / green, 1])
    offset = 0.5 - black * gain - 128 * (per_u + per_v)
    return gain, upload([per_u, per_v, offset], device, torch.float32)
