"""Opens the back end that was asked for, and imports no other's libraries."""

import logging
from importlib.util import find_spec

from watchlist.compute import nvidia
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
    if obstacle := nvidia.obstacle():
        raise BackendError(f"the {name} back end cannot run: {obstacle}")

    from watchlist.compute.cuda.backend import CudaBackend

    return CudaBackend(name)


def unused_card() -> str | None:
    """If this machine has an NVIDIA card that `auto` cannot use, a sentence that says why."""
    if nvidia.card_present() and (obstacle := nvidia.obstacle()):
        return f"the NVIDIA card is not used, since {obstacle}"
    return None


def _best() -> str:
    if not nvidia.obstacle():
        # TensorRT-RTX refuses data-centre cards, so it is used only when asked for.
        return "tensorrt" if find_spec("tensorrt") else "torch"
    if cause := unused_card():
        # Without PyTorch, nobody has asked for the card: only the daemon's log mentions it.
        log.log(logging.WARNING if find_spec("torch") else logging.INFO, "%s", cause)
    return "cpu"
