"""Builds, keeps and runs engines, with TensorRT 10, TensorRT 11 or TensorRT-RTX."""

import logging
import re
import threading
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch

from watchlist.compute.cuda.network import Limits
from watchlist.compute.cuda.precision import in_precision
from watchlist.errors import BackendError
from watchlist.files import replacing

log = logging.getLogger(__name__)

# Raise this when engines are built differently.
_FORMAT = 1


@cache
def _library() -> tuple[Any, Any]:
    """The module, and the one logger that must outlive everything made with it."""
    name = next(filter(find_spec, ("tensorrt", "tensorrt_rtx")), None)
    if name is None:
        raise BackendError("TensorRT is missing; install the gpu extra, or use the torch back end")
    trt = import_module(name)
    return trt, trt.Logger(trt.Logger.ERROR)


def version() -> str:
    """Which TensorRT is installed."""
    trt, _ = _library()
    return f"{trt.__name__} {trt.__version__}"


def engine_file(graph: Path, limits: Limits, card: str) -> Path:
    """The FP16 engine for a graph, whose file name holds the model's hash. Built on first use."""
    key = f"{graph.stem} {limits.batch}x{limits.least}-{limits.most} {version()} {card} {_FORMAT}"
    path = graph.parent / (re.sub(r"[^\w.]+", "-", key) + ".engine")
    if not path.exists():
        log.warning("building %s, which may take minutes", path.name)
        plan = _build(in_precision(onnx.load(graph), np.float16), limits)
        with replacing(path) as draft:
            draft.write_bytes(plan)
    return path


def _build(model: onnx.ModelProto, limits: Limits) -> Any:
    trt, logger = _library()
    builder = trt.Builder(logger)
    network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = trt.OnnxParser(network, logger)
    if not parser.parse(model.SerializeToString()):
        raise BackendError(f"TensorRT cannot read the model: {parser.get_error(0).desc()}")
    least, most = (1, 3, limits.least, limits.least), (limits.batch, 3, limits.most, limits.most)
    usual = (max(limits.batch // 2, 1), *most[1:])
    profile, config = builder.create_optimization_profile(), builder.create_builder_config()
    profile.set_shape(network.get_input(0).name, least, usual, most)
    _need(config.add_optimization_profile(profile) >= 0, "take the engine's sizes")
    return _need(builder.build_serialized_network(network, config), "build an engine")


def _need(result: Any, action: str) -> Any:
    """TensorRT logs a failure's cause, and then only returns False or None."""
    if result is None or result is False:
        raise BackendError(f"TensorRT could not {action}")
    return result


class Engine:
    """A `Runner`. It takes the graph's names for its input and output."""

    def __init__(self, file: Path, input_name: str, output_name: str) -> None:
        trt, logger = _library()
        self._runtime = trt.Runtime(logger)
        self._engine = _need(
            self._runtime.deserialize_cuda_engine(file.read_bytes()),
            f"load {file}; delete it, or use the torch back end",
        )
        self._context = _need(self._engine.create_execution_context(), "start an engine")
        self._input, self._output = input_name, output_name
        self._stream, self._lock = torch.cuda.Stream(), threading.Lock()

    def __call__(self, pictures: torch.Tensor) -> torch.Tensor:
        """The graph's output for an NCHW batch in FP16."""
        context, ours = self._context, torch.cuda.current_stream()
        # Each tensor is an allocation of its own, which PyTorch aligns to 512 bytes.
        pictures = pictures.contiguous()
        with self._lock:
            _need(context.set_input_shape(self._input, tuple(pictures.shape)), "take this size")
            output = pictures.new_empty(tuple(context.get_tensor_shape(self._output)))
            for name, tensor in ((self._input, pictures), (self._output, output)):
                _need(context.set_tensor_address(name, tensor.data_ptr()), f"bind {name}")
            self._stream.wait_stream(ours)
            _need(context.execute_async_v3(self._stream.cuda_stream), "run an engine")
            ours.wait_stream(self._stream)
        return output
