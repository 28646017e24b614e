"""The back ends as test parameters. Each is imported only when a test uses it."""

from functools import cache
from importlib.util import find_spec

import pytest

from tests.support import models
from watchlist.compute.choose import open_backend
from watchlist.vision.encoder import Encoder

ON_A_CARD = [pytest.param(name, marks=pytest.mark.gpu) for name in ("torch", "tensorrt")]
TENSORS = [pytest.param("torch-on-cpu", marks=pytest.mark.parts), *ON_A_CARD]
EVERY = ["cpu", *TENSORS]


@cache
def backend_named(name):
    if name == "tensorrt" and not any(map(find_spec, ("tensorrt", "tensorrt_rtx"))):
        pytest.skip("TensorRT is not installed")
    return on_cpu_tensors("float32") if name == "torch-on-cpu" else open_backend(name)


def on_cpu_tensors(precision):
    import torch

    from watchlist.compute.cuda.backend import CudaBackend

    torch.set_num_threads(1)
    return CudaBackend("torch", "cpu", precision)


@cache
def encoder_named(name):
    return Encoder(backend_named(name), models.FILES)
