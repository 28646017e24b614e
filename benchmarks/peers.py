"""The daemon beside other libraries, on the same clip and weights."""

import json
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.common import cost, measure, row
from tests.support.models import FILES, FOLDER
from tests.support.parts import ROOT
from watchlist.vision.models.catalogue import SFACE, YUNET

EVERY_FACE = Path(__file__).with_name("every_face.py")
EVERY_FRAME = ("--fps", 0, "--json")
WITHOUT_BF16 = """
from watchlist.compute.cpu import compiler
from watchlist.cli.main import main
compiler.precision = lambda: "f32"
main()
"""


def environment(name, *requirements):
    """The Python of an environment that holds only these packages."""
    folder = ROOT / "build/peers" / name
    if not (folder / ".installed").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "-q", *requirements], check=True)
        (folder / ".installed").touch()
    return folder / "bin/python"


def opencv(bench):
    """Every frame of the ChokePoint clip, with five people listed, beside the quickest peer."""
    site = bench.crowd_site()
    costs = {"watchlist run --fps 0": cost(site, "run", bench.crowd, *EVERY_FRAME, repeats=3)}
    # A CPU without bf16, simulated: single precision, and only the networks' AVX2 kernels.
    costs["watchlist without bf16 or AVX-512"] = measure(
        [sys.executable, "-c", WITHOUT_BF16, "run", bench.crowd, *EVERY_FRAME],
        site.env | {"ONEDNN_MAX_CPU_ISA": "AVX2"},
    )
    costs["OpenCV 5"] = every_face(bench, site, sys.executable, "opencv", *folded())
    report(costs)


def peers(bench):
    """The same beside every peer. It installs them first, and takes about ten minutes."""
    site = bench.crowd_site()
    published = [FOLDER / YUNET.file, FOLDER / SFACE.file]
    opencv4 = environment("opencv4", "opencv-python-headless==4.14.*")
    deepface = environment("deepface", "deepface==0.0.103", "flask", "tf-keras", "opencv-python<5")
    insightface = environment("insightface", "insightface==2.1", "onnxruntime")
    others = {
        "OpenCV 4": (opencv4, "opencv", *published),
        "OpenCV 5": (sys.executable, "opencv", *folded()),
        "DeepFace": (deepface, "deepface", *folded()),
        "InsightFace": (insightface, "insightface", *folded()),
        "watchlist, embedding every face": (sys.executable, "watchlist", *published),
    }
    costs = {"watchlist run --fps 0": cost(site, "run", bench.crowd, *EVERY_FRAME, repeats=3)}
    report(costs | {name: every_face(bench, site, *words) for name, words in others.items()})


def folded():
    """OpenCV 5 and ONNX Runtime cannot load the published embedder, so it is folded to floats."""
    return [FOLDER / YUNET.file, *FILES.graphs([SFACE])]


def every_face(bench, site, python, *words):
    env = os.environ | {"PYTHONPATH": str(ROOT), "DEEPFACE_HOME": str(bench.folder)}
    return measure([python, EVERY_FACE, *words, bench.crowd, site.people], env)


def report(costs):
    fastest = min(spent.cpu_s for name, spent in costs.items() if "watchlist" not in name)
    for name, spent in costs.items():
        lines = [line for line in spent.output.splitlines() if line.startswith("{")]
        found = {json.loads(line)["person"] for line in lines}
        row(name, spent, f"{len(found)} of 5 found", f"{fastest / spent.cpu_s:.1f}x")
