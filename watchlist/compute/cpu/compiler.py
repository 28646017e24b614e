"""Compiles an ONNX graph with OpenVINO, and keeps the result for the next process."""

import hashlib
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from watchlist.compute.backend import PixelFormat
from watchlist.files import creating

# OpenVINO reports usage to Intel whenever it can import these. None makes the import fail.
sys.modules.update(dict.fromkeys(["openvino_telemetry", "openvino.tools.ovc"]))  # type: ignore[arg-type]
import openvino as ov
from openvino import opset13 as op

Shape = tuple[int, int, int]
"""Pictures, height and width. Each may be `ANY`."""
ANY = -1


@cache
def _core() -> Any:
    return ov.Core()


def precision() -> str:
    """bf16 where the CPU computes in it, which nearly halves the cost; otherwise f32."""
    return "bf16" if "BF16" in _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES") else "f32"


def compiled(graph: Path, pixels: PixelFormat, shape: Shape, streams: int) -> Any:
    """The graph for this many runs at once. It takes rows of BGR bytes.

    OpenVINO's own cache is not used: it writes in place, under processes that are reading.
    """
    settings = {
        "INFERENCE_PRECISION_HINT": precision(),
        "NUM_STREAMS": streams,
        "INFERENCE_NUM_THREADS": streams,
        "ENABLE_CPU_PINNING": False,
    }
    name = "-".join(map(str, (graph.stem, precision(), *shape)))
    kept = graph.with_name(f"{name}.{_origin(graph, pixels)}.compiled")
    with suppress(OSError, RuntimeError):  # It is missing or damaged, and is made again.
        return _core().import_model(kept.read_bytes(), "CPU", settings)
    model = _core().compile_model(_from_bytes(graph, pixels, shape), "CPU", settings)
    with suppress(OSError):  # A full or read-only disk only makes the next start slower.
        for outdated in graph.parent.glob(f"{name}.*.compiled"):
            outdated.unlink()
        with creating(kept) as file:
            file.write(model.export_model().getbuffer())
    return model


def _origin(graph: Path, pixels: PixelFormat) -> str:
    """Changes with anything else that a compiled graph depends on, this file included."""
    machine = _core().get_property("CPU", "FULL_DEVICE_NAME"), ov.get_version()
    origin = graph.stat().st_mtime_ns, pixels, machine, Path(__file__).read_bytes()
    return hashlib.sha256(repr(origin).encode()).hexdigest()[:12]


def _from_bytes(graph: Path, pixels: PixelFormat, shape: Shape) -> Any:
    """The graph, with the steps from rows of BGR bytes to its own input put before it."""
    model, (count, height, width) = _core().read_model(graph), shape
    model.reshape([count, 3, height, width])
    # Given four axes, OpenVINO would transpose the bytes to planes, and then back.
    rows = op.parameter([count, height, max(3 * width, ANY)], ov.Type.u8)
    values = op.reshape(op.convert(rows, ov.Type.f32), [0, 0, ANY, 3], special_zero=True)
    values = op.transpose(values, [0, 3, 1, 2])
    if pixels.rgb:
        values = op.gather(values, [2, 1, 0], 1)
    if any(pixels.mean) or pixels.scale != 1:
        mean = np.array(pixels.mean, np.float32)[:, None, None]
        values = op.divide(op.subtract(values, mean), np.float32(pixels.scale))
    model.get_parameters()[0].output(0).replace(values.output(0))
    return ov.Model(model.get_results(), [rows])
