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


def environment(name, *requirements):
    """The Python of an environment that holds only these packages."""
    folder = ROOT / "build/peers" / name
    if not (folder / ".installed").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "-q", *requirements], check=True)
        (folder / ".installed").touch()
    return folder / "bin/python"


def peers(bench):
    """Every frame of the ChokePoint clip, with five people listed."""
    site = bench.crowd_site()
    published = [FOLDER / YUNET.file, FOLDER / SFACE.file]
    # OpenCV 5 and ONNX Runtime cannot load the published embedder, so they get it folded to floats.
    folded = [published[0], *FILES.graphs([SFACE])]
    opencv4 = "opencv-python-headless==4.14.*"
    others = {
        "OpenCV 4": (environment("opencv4", opencv4), "opencv", *published),
        "OpenCV 5": (sys.executable, "opencv", *folded),
        "DeepFace": (
            environment("deepface", "deepface==0.0.103", "flask", "tf-keras", "opencv-python<5"),
            "deepface",
            *folded,
        ),
        "InsightFace": (
            environment("insightface", "insightface==2.1", "onnxruntime"),
            "insightface",
            *folded,
        ),
        "watchlist, embedding every face": (sys.executable, "watchlist", *published),
    }
    env = os.environ | {"PYTHONPATH": str(ROOT), "DEEPFACE_HOME": str(bench.folder)}
    costs = {
        "watchlist run --fps 0": cost(site, "run", bench.crowd, "--fps", 0, "--json", repeats=3)
    }
    for name, (python, *words) in others.items():
        costs[name] = measure([python, EVERY_FACE, *words, bench.crowd, site.people], env)
    alone = ["taskset", "-c", min(os.sched_getaffinity(0)), sys.executable, EVERY_FACE, "watchlist"]
    costs["watchlist, every face on one core"] = measure(
        [*alone, *published, bench.crowd, site.people], env
    )
    fastest = min(spent.cpu_s for name, spent in costs.items() if "watchlist" not in name)
    for name, spent in costs.items():
        lines = [line for line in spent.output.splitlines() if line.startswith("{")]
        found = {json.loads(line)["person"] for line in lines}
        row(name, spent, f"{len(found)} of 5 found", f"{fastest / spent.cpu_s:.1f}x")
