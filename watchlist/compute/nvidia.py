"""Whether this machine has an NVIDIA card, and what keeps PyTorch from using it."""

import ctypes
import re
from importlib.util import find_spec
from pathlib import Path

_PCI_DEVICES = Path("/sys/bus/pci/devices")
_PCI_VENDOR = "0x10de"
_PCI_DISPLAY_CLASS = "0x03"
_FIRST_DRIVER_FOR_CUDA = {12: 525, 13: 580}


def card_present() -> bool:
    """Whether one is plugged in, even with no driver. WSL and Jetson show only the driver."""
    return _driver() is not None or any(
        (device / "vendor").read_text().strip() == _PCI_VENDOR
        and (device / "class").read_text().startswith(_PCI_DISPLAY_CLASS)
        for device in _PCI_DEVICES.glob("*")
    )


def obstacle() -> str | None:
    """Why the GPU back ends cannot run, and what to do about it. None if they can."""
    if (driver := _driver()) is None:
        return "there is no NVIDIA driver (libcuda.so.1); install it, or give the container the GPU"
    if not find_spec("torch"):
        return "PyTorch is missing; install the gpu extra"
    import torch

    pytorch = f"PyTorch {torch.__version__}"
    if not torch.version.cuda:
        return f"{pytorch} was built without CUDA; uninstall it, and install the gpu extra"
    needed, offered = int(torch.version.cuda.partition(".")[0]), _newest_cuda(driver)
    if offered < needed:
        first = _FIRST_DRIVER_FOR_CUDA.get(needed)
        remedy = f"install driver {first} or later" if first else "update the driver"
        return f"{pytorch} needs CUDA {needed}, and the driver stops at CUDA {offered}; {remedy}"
    if status := driver.cuInit(0):
        return f"the driver cannot start: {_error_text(driver, status)}"
    if not torch.cuda.is_available():
        return f"{pytorch} cannot start CUDA, although the driver can"
    major, minor = torch.cuda.get_device_capability()
    built_for = [int(number) for number in re.findall(r"\d+", " ".join(torch.cuda.get_arch_list()))]
    if 10 * major + minor < (oldest := min(built_for, default=0)):
        return (
            f"the {torch.cuda.get_device_name()} has compute capability {major}.{minor}, "
            f"and {pytorch} needs {oldest / 10:.1f} or more; use a newer card"
        )
    return None


def _driver() -> ctypes.CDLL | None:
    try:
        return ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None


def _newest_cuda(driver: ctypes.CDLL) -> int:
    """The major version. A driver runs any minor version of it."""
    version = ctypes.c_int()
    driver.cuDriverGetVersion(ctypes.byref(version))
    return version.value // 1000


def _error_text(driver: ctypes.CDLL, status: int) -> str:
    text = ctypes.c_char_p()
    driver.cuGetErrorString(status, ctypes.byref(text))
    return f"{(text.value or b'unknown error').decode()} (CUDA error {status})"
