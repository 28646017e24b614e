"""Affine warps of many images at once, sampled as the CPU back end samples them."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from watchlist.arrays import Floats
from watchlist.compute.backend import Image
from watchlist.compute.cuda.memory import upload
from watchlist.compute.window import reduction, window

# Bounds the copy in floats that one step makes to 400 MB of the card's memory.
_PIXELS_AT_ONCE = 2**25


def warp(
    images: Sequence[Image], matrices: Floats, size: tuple[int, int], device: torch.device
) -> torch.Tensor:
    """See `Backend.warp`. Of an image in main memory, only the needed part is uploaded."""
    groups = defaultdict(list)
    for index, (image, matrix) in enumerate(zip(images, matrices, strict=True)):
        for factor in (reduction(matrix), 1):
            if found := window(image.shape, matrix, size, factor):
                part = upload(image[found[0]], device, torch.uint8)
                groups[factor].append((index, part, found[1]))
                break

    batch = torch.zeros((len(images), size[1], size[0], 3), dtype=torch.uint8, device=device)
    for factor, group in groups.items():
        height, width = (max(part.shape[axis] for _, part, _ in group) for axis in (0, 1))
        step = max(_PIXELS_AT_ONCE // (height * width), 1)
        for start in range(0, len(group), step):
            indices, parts, moved = zip(*group[start : start + step], strict=True)
            stack = torch.zeros((len(parts), height, width, 3), device=device)
            for canvas, part in zip(stack, parts, strict=True):
                canvas[: part.shape[0], : part.shape[1]] = part
            planes = stack.permute(0, 3, 1, 2)
            blocks = functional.avg_pool2d(planes, factor) if factor > 1 else planes
            batch[upload(indices, device, torch.int64)] = _sample(blocks, np.array(moved), size)
    return batch


def _sample(planes: torch.Tensor, matrices: Floats, size: tuple[int, int]) -> torch.Tensor:
    height, width = planes.shape[2:]
    # `grid_sample` puts the picture's outer edges at -1 and 1.
    to_grid = np.array([[2 / width, 0, 1 / width - 1], [0, 2 / height, 1 / height - 1]])
    square = np.concatenate([matrices, np.tile([[[0, 0, 1]]], (len(matrices), 1, 1))], axis=1)
    back = upload(to_grid @ np.linalg.inv(square), planes.device, torch.float32)
    per_x, per_y, origin = back[:, None, None].unbind(-1)
    x, y = (torch.arange(side, device=planes.device) for side in size)
    grid = x[:, None] * per_x + (y[:, None, None] * per_y + origin)
    sampled = functional.grid_sample(planes, grid, align_corners=False)
    return sampled.round_().to(torch.uint8).permute(0, 2, 3, 1)
