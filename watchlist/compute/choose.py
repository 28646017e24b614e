"""Opens the back end that was asked for, and imports no other's libraries."""

import ctypes
import logging
from importlib.util import find_spec

from watchlist.compute.backend import Backend
from watchlist.errors import BackendError

log = logging.getLogger(__name__)


def open_backend(name: str) -> Backend:
    """`name` is a value of the `backend` setting. A GPU back end never becomes the CPU's."""
    if name == "auto":
        name = _best()
    if name == "cpu":
        from watchlist.compute.cpu.backend import CpuBackend

        return CpuBackend()
    if obstacle := _not_installed() or _no_card():
        raise BackendError(f"the {name} back end cannot run: {obstacle}")

    from watchlist.compute.cuda.backend import CudaBackend

    return CudaBackend(name)


def _best() -> str:
    if _not_installed():
        return "cpu"
    if obstacle := _no_card():
        log.warning("using the CPU: %s", obstacle)
        return "cpu"
    # TensorRT-RTX refuses data-centre cards, so it is used only when asked for.
    return "tensorrt" if find_spec("tensorrt") else "torch"


def _not_installed() -> str | None:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return "there is no NVIDIA driver (libcuda.so.1)"
    return None if find_spec("torch") else "PyTorch is missing; install the gpu extra"


def _no_card() -> str | None:
    import torch

    return None if torch.cuda.is_available() else f"PyTorch {torch.__version__} finds no CUDA card"
