"""Runs an ONNX graph on OpenVINO, one picture on each core."""

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import numpy as np

from watchlist.arrays import Floats, Pixels
from watchlist.compute.backend import PixelFormat
from watchlist.progress import CORES

# OpenVINO reports usage to Intel whenever it can import these. None makes the import fail.
sys.modules.update(dict.fromkeys(["openvino_telemetry", "openvino.tools.ovc"]))  # type: ignore[arg-type]

import openvino as ov


@cache
def _core() -> Any:
    return ov.Core()


def precision() -> str:
    """bf16 where the CPU computes in it, which nearly halves the cost; otherwise f32."""
    return "bf16" if "BF16" in _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES") else "f32"


class OpenVinoNetwork:
    """Pictures run side by side: splitting one across cores spends CPU on waiting."""

    def __init__(self, graph: Path, pixels: PixelFormat, side: int | None = None) -> None:
        model = _core().read_model(graph)
        model.reshape([1, 3, -1, -1])
        steps = ov.preprocess.PrePostProcessor(model)
        steps.input().tensor().set_element_type(ov.Type.u8).set_layout(ov.Layout("NHWC"))
        steps.input().model().set_layout(ov.Layout("NCHW"))
        if pixels.rgb:
            steps.input().preprocess().reverse_channels()
        if any(pixels.mean) or pixels.scale != 1:
            steps.input().preprocess().convert_element_type(ov.Type.f32)
            steps.input().preprocess().mean(list(pixels.mean)).scale(pixels.scale)
        compiled = _core().compile_model(
            steps.build(),
            "CPU",
            {
                "INFERENCE_PRECISION_HINT": precision(),
                "NUM_STREAMS": CORES,
                "INFERENCE_NUM_THREADS": CORES,
                "ENABLE_CPU_PINNING": False,
            },
        )
        self._idle: SimpleQueue[Any] = SimpleQueue()
        for _ in range(CORES):
            self._idle.put(compiled.create_infer_request())
        self._pool = ThreadPoolExecutor(CORES, "network")
        if side:
            # OpenVINO's bindings deadlock if two threads make the process's first call together.
            self._run(np.zeros((side, side, 3), np.uint8))

    def __call__(self, batch: Pixels) -> list[Floats]:
        """Run the graph on every picture of the batch."""
        if len(batch) == 1:
            return self._run(batch[0])
        results = self._pool.map(self._run, batch)
        return [np.concatenate(outputs) for outputs in zip(*results, strict=True)]

    def _run(self, picture: Pixels) -> list[Floats]:
        request = self._idle.get()
        try:
            return list(request.infer(picture[None], share_inputs=True).values())
        finally:
            self._idle.put(request)
