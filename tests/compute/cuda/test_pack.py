import subprocess
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
# What docs/gpu.md asks of the machine, and what those packages bring with them.
ON_THE_MACHINE = {
    "torch", "onnx", "numpy", "scipy", "opencv-python-headless", "pillow", "matplotlib",
    "scikit-image", "prometheus-client", "pyyaml", "rich", "pytest",
    "iniconfig", "ml-dtypes", "packaging", "pluggy", "protobuf", "pygments", "setuptools",
}  # fmt: skip


def canonical(name):
    return name.lower().replace("_", "-")


@pytest.mark.parts
def test_the_pack_is_small_enough_and_has_all_that_the_card_tests_import(data):
    subprocess.run([ROOT / "tests/compute/cuda/card", "pack"], check=True)
    packed = list((ROOT / "build/card").iterdir())
    tracked = subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines()
    assert sum((ROOT / path).stat().st_size for path in [*packed, *tracked]) < 64 * 2**20

    there = ON_THE_MACHINE | {canonical(path.name.partition("-")[0]) for path in packed}
    absent = [
        module
        for module, owners in packages_distributions().items()
        if there.isdisjoint(map(canonical, owners)) and module.isidentifier()
    ]
    script = f"""
import sys, pytest
sys.modules.update(dict.fromkeys(set({absent}) - {{"watchlist", "tests"}} - set(sys.modules)))
import benchmarks.gpu
paths = ["tests/compute/test_contract.py", "tests/compute/cuda"]
sys.exit(pytest.main(["--noconftest", "--disable-plugin-autoload", "-q", "--collect-only", *paths]))
"""
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)
