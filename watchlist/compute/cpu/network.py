"""Runs an ONNX graph on OpenVINO, with a share of each batch on each core."""

import sys
import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from queue import LifoQueue
from typing import Any, TypeVar

import numpy as np

from watchlist.arrays import Floats, Pixels
from watchlist.compute.backend import Picked, PixelFormat
from watchlist.progress import CORES

# OpenVINO reports usage to Intel whenever it can import these. None makes the import fail.
sys.modules.update(dict.fromkeys(["openvino_telemetry", "openvino.tools.ovc"]))  # type: ignore[arg-type]
import openvino as ov
from openvino import opset13 as op

Result = TypeVar("Result")
_ANY = -1
# A graph compiled for one size runs a third quicker, but costs 80 ms and memory of its own. It is
# made once the size has lost about half that, counting each run's overhead as so many pixels.
_PIXELS_TO_PAY_OFF, _OVERHEAD_PIXELS = 15_000_000, 25_000
_MOST_SIZES = 6
_MOST_PIXELS = 1920 * 1088
# An embedder's weights outgrow the cache, so crops that go together share one reading of them.
_CROPS_TOGETHER = 4


@cache
def _core() -> Any:
    return ov.Core()


def precision() -> str:
    """bf16 where the CPU computes in it, which nearly halves the cost; otherwise f32."""
    return "bf16" if "BF16" in _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES") else "f32"


class OpenVinoNetwork:
    """A `Network`. Pictures run side by side: splitting one across cores spends CPU on waiting."""

    def __init__(self, graph: Path, pixels: PixelFormat, side: int | None = None) -> None:
        self._graph, self._pixels, self._side = graph, pixels, side
        self._pool = ThreadPoolExecutor(CORES, "network")
        self._lock, self._work = threading.Lock(), Counter[tuple[int, int]]()
        self._sized: dict[tuple[int, int], LifoQueue[Any]] = {}
        self._general = self._compile(*((_ANY, side, side) if side else (1, _ANY, _ANY)))
        if side:
            # OpenVINO's bindings deadlock if two threads make the process's first call together.
            self(np.zeros((1, side, side, 3), np.uint8))

    def __call__(self, batch: Pixels) -> Floats:
        return np.concatenate(self._map(batch, lambda _, output: output.copy()))

    def pick(self, batch: Pixels, least: float) -> Picked:
        def rows(first: int, output: Floats) -> Picked:
            pictures, places = np.nonzero(output[..., 0] >= least)
            return first + pictures, places, output[pictures, places]

        pictures, places, values = map(np.concatenate, zip(*self._map(batch, rows), strict=True))
        return pictures, places, values

    def _map(self, batch: Pixels, read: Callable[[int, Floats], Result]) -> list[Result]:
        """`read` gets the index of a share's first picture, and its output while that is valid."""
        idle = self._general if self._side else self._requests_for(batch)
        step = min(-(-len(batch) // CORES), _CROPS_TOGETHER if self._side else 1)

        def run(first: int) -> Result:
            request = idle.get()
            try:
                share = batch[first : first + step].reshape(-1, batch.shape[1], batch.shape[2] * 3)
                return read(first, request.infer(share, share_inputs=True, share_outputs=True)[0])
            finally:
                idle.put(request)

        firsts = range(0, len(batch), step)
        return list(self._pool.map(run, firsts)) if len(firsts) > 1 else [run(0)]

    def _requests_for(self, batch: Pixels) -> "LifoQueue[Any]":
        height, width = size = batch.shape[1], batch.shape[2]
        with self._lock:
            self._work[size] += len(batch) * (height * width + _OVERHEAD_PIXELS)
            worth_it = self._work[size] >= _PIXELS_TO_PAY_OFF and height * width <= _MOST_PIXELS
            if worth_it and size not in self._sized and len(self._sized) < _MOST_SIZES:
                self._sized[size] = self._compile(1, height, width)
            return self._sized.get(size, self._general)

    def _compile(self, count: int, height: int, width: int) -> "LifoQueue[Any]":
        """A request for each core, which takes rows of BGR bytes."""
        model, pixels = _core().read_model(self._graph), self._pixels
        model.reshape([count, 3, height, width])
        # Given four axes, OpenVINO would transpose the bytes to planes, and then back.
        rows = op.parameter([count, height, max(3 * width, _ANY)], ov.Type.u8)
        values = op.reshape(op.convert(rows, ov.Type.f32), [0, 0, _ANY, 3], special_zero=True)
        values = op.transpose(values, [0, 3, 1, 2])
        if pixels.rgb:
            values = op.gather(values, [2, 1, 0], 1)
        if any(pixels.mean) or pixels.scale != 1:
            mean = np.array(pixels.mean, np.float32)[:, None, None]
            values = op.divide(op.subtract(values, mean), np.float32(pixels.scale))
        model.get_parameters()[0].output(0).replace(values.output(0))
        settings = {
            "INFERENCE_PRECISION_HINT": precision(),
            "NUM_STREAMS": CORES,
            "INFERENCE_NUM_THREADS": CORES,
            "ENABLE_CPU_PINNING": False,
        }
        compiled = _core().compile_model(ov.Model(model.get_results(), [rows]), "CPU", settings)
        idle: LifoQueue[Any] = LifoQueue()
        for _ in range(CORES):
            idle.put(compiled.create_infer_request())
        return idle
