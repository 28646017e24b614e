"""Copies between main memory and the card, through pinned buffers."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray


def upload(array: Any, device: torch.device, dtype: torch.dtype) -> torch.Tensor:
    """Queue a copy of an array, without waiting for the card. A tensor is there already."""
    if isinstance(array, torch.Tensor):
        return array
    staging = torch.empty(np.shape(array), dtype=dtype, pin_memory=device.type == "cuda")
    staging.numpy()[...] = array
    if device.type != "cuda":
        return staging
    # On a stream of its own, the copy does not wait for the kernels that are already queued.
    with torch.cuda.stream(_copying()):
        copy = staging.to(device, non_blocking=True)
    torch.cuda.current_stream().wait_stream(_copying())
    copy.record_stream(torch.cuda.current_stream())
    return copy


@cache
def _copying() -> torch.cuda.Stream:
    return torch.cuda.Stream()


def download(tensors: Sequence[torch.Tensor]) -> list[NDArray[Any]]:
    """Copy tensors to main memory, and wait once for them all."""
    copies = [tensor.contiguous().to("cpu", non_blocking=True) for tensor in tensors]
    if tensors[0].is_cuda:
        torch.cuda.current_stream().synchronize()
    return [copy.numpy() for copy in copies]
