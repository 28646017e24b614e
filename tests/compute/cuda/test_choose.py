"""Machines with a card that cannot be used, played by a stand-in driver and PyTorch."""

import logging
import sys
from importlib.machinery import ModuleSpec
from types import SimpleNamespace

import pytest

from watchlist.compute import choose, nvidia
from watchlist.errors import BackendError


class Driver:
    def __init__(self, cuda=13000, status=0):
        self.cuda, self.status = cuda, status

    def cuDriverGetVersion(self, version):
        version._obj.value = self.cuda

    def cuInit(self, flags):
        return self.status

    def cuGetErrorString(self, status, text):
        text._obj.value = b"no CUDA-capable device is detected"


def pytorch(cuda="13.0", capability=(9, 0)):
    card = SimpleNamespace(
        is_available=lambda: True,
        get_device_capability=lambda: capability,
        get_device_name=lambda: "Tesla V100",
        get_arch_list=lambda: ["sm_75", "sm_90a", "sm_120", "compute_120"],
    )
    version, spec = SimpleNamespace(cuda=cuda), ModuleSpec("torch", None)
    return SimpleNamespace(__spec__=spec, __version__="2.13.0", version=version, cuda=card)


@pytest.fixture
def machine(monkeypatch, tmp_path):
    def build(driver, torch, pci_class="0x030200"):
        (device := tmp_path / "0000:01:00.0").mkdir()
        (device / "vendor").write_text("0x10de\n")
        (device / "class").write_text(f"{pci_class}\n")
        monkeypatch.setattr(nvidia, "_PCI_DEVICES", tmp_path)
        monkeypatch.setattr(nvidia, "_driver", lambda: driver)
        monkeypatch.setitem(sys.modules, "torch", torch)

    return build


@pytest.mark.parametrize(
    ("driver", "torch", "cause"),
    [
        (None, pytorch(), "no NVIDIA driver"),
        (Driver(), None, "PyTorch is missing"),
        (Driver(), pytorch(cuda=None), "built without CUDA"),
        (Driver(cuda=12080), pytorch(), "stops at CUDA 12; install driver 580"),
        (Driver(status=100), pytorch(), "no CUDA-capable device is detected"),
        (Driver(), pytorch(capability=(7, 0)), "capability 7.0, and PyTorch 2.13.0 needs 7.5"),
    ],
)
def test_the_cause_is_logged_by_auto_and_stops_a_chosen_back_end(
    machine, caplog, driver, torch, cause
):
    machine(driver, torch)
    with caplog.at_level(logging.INFO, "watchlist"):
        assert choose._best() == "cpu"
    assert caplog.messages == [choose.unused_card()]
    assert cause in caplog.text
    with pytest.raises(BackendError, match=cause):
        choose.open_backend("torch")


def test_a_usable_card_is_taken_even_on_an_earlier_minor_version(machine):
    machine(Driver(cuda=13000), pytorch(cuda="13.2", capability=(7, 5)))
    assert choose._best() != "cpu"
    assert choose.unused_card() is None


def test_nvidias_other_devices_are_no_card(machine, caplog):
    machine(None, pytorch(), pci_class="0x060400")
    assert choose._best() == "cpu"
    assert not caplog.messages
