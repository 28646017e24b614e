"""Runs an ONNX graph with PyTorch, one node after another."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import onnx
import torch
from torch import Tensor
from torch.nn import functional

from watchlist.compute.graph import attributes, constants_of
from watchlist.errors import BackendError

Options = dict[str, Any]


def _geometry(options: Options) -> list[list[int]]:
    """Stride, padding and dilation."""
    padding = options.get("pads", [0, 0])[:2]
    return [options.get("strides", [1, 1]), padding, options.get("dilations", [1, 1])]


def _conv(options: Options, x: Tensor, weight: Tensor, bias: Tensor = None) -> Tensor:
    return functional.conv2d(x, weight, bias, *_geometry(options), options.get("group", 1))


def _conv_relu(options: Options, x: Tensor, weight: Tensor, bias: Tensor = None) -> Tensor:
    if x.is_cuda and options.get("group", 1) == 1:
        return torch.cudnn_convolution_relu(x, weight, bias, *_geometry(options), 1)
    return _conv(options, x, weight, bias).relu_()


def _gemm(options: Options, x: Tensor, weight: Tensor, bias: Tensor = None) -> Tensor:
    return functional.linear(x, weight if options.get("transB") else weight.T, bias)


def _reshape(_: Options, x: Tensor, shape: list[int]) -> Tensor:
    return x.reshape([side or x.shape[axis] for axis, side in enumerate(shape)])


_OPERATIONS: dict[str, Callable[..., Tensor]] = {
    "Add": lambda _, x, y: x + y,
    "BatchNormalization": lambda options, x, scale, bias, mean, variance: functional.batch_norm(
        x, mean, variance, scale, bias, eps=options.get("epsilon", 1e-5)
    ),
    "Concat": lambda _, *parts: torch.cat(parts, 1),
    "Conv": _conv,
    "Div": lambda _, x, y: x / y,
    "Dropout": lambda _, x, *_ratio: x,
    "Flatten": lambda _, x: x.flatten(1),
    "Gemm": _gemm,
    "GlobalAveragePool": lambda _, x: x.mean((2, 3), keepdim=True),
    "Identity": lambda _, x: x,
    "MatMul": lambda _, x, y: x @ y,
    "MaxPool": lambda options, x: functional.max_pool2d(
        x, options["kernel_shape"], *_geometry(options), bool(options.get("ceil_mode"))
    ),
    "Mul": lambda _, x, y: x * y,
    "PRelu": lambda _, x, slope: functional.prelu(x, slope.flatten()),
    "Relu": lambda _, x: x.relu(),
    "Reshape": _reshape,
    "Resize": lambda _, x, _region, scales: functional.interpolate(x, scale_factor=scales[2:]),
    "Sigmoid": lambda _, x: x.sigmoid(),
    "Sub": lambda _, x, y: x - y,
    "Transpose": lambda options, x: x.permute(options["perm"]),
}
_ONLY = {"alpha": 1, "beta": 1, "transA": 0, "axis": 1, "auto_pad": b"NOTSET", "mode": b"nearest"}
_RESIZE = {"coordinate_transformation_mode": b"asymmetric", "nearest_mode": b"floor"}


def _operation(node: onnx.NodeProto, with_relu: bool) -> Callable[..., Tensor]:
    options = attributes(node)
    pads = options.get("pads", [0] * 4)
    known = node.op_type in _OPERATIONS and pads[:2] == pads[2:]
    known &= all(options.get(key, value) == value for key, value in _ONLY.items())
    if node.op_type == "Resize":
        known &= len(node.input) == 3 and _RESIZE.items() <= options.items()
    if not known:
        raise BackendError(
            f"the GPU back ends cannot run the model's {node.op_type} node {node.output[0]}; "
            "use the cpu back end"
        )
    return partial(_conv_relu if with_relu else _OPERATIONS[node.op_type], options)


class Interpreter:
    """Computes in the type of the graph's weights, channels last. Safe to share between threads."""

    def __init__(self, model: onnx.ModelProto, device: torch.device) -> None:
        graph, constants = model.graph, constants_of(model.graph)
        nodes = [node for node in graph.node if node.output[0] not in constants]
        self._input, self._output = graph.input[0].name, graph.output[0].name

        sizes = {name for n in nodes if n.op_type in ("Reshape", "Resize") for name in n.input[1:]}
        self._constants: dict[str, Any] = {"": None}
        for name, value in constants.items():
            layout = torch.channels_last if value.ndim == 4 else torch.contiguous_format
            tensor = torch.tensor(value)
            self._constants[name] = (
                value.tolist() if name in sizes else tensor.to(device, memory_format=layout)
            )

        readers = Counter([self._output, *(name for node in nodes for name in node.input)])
        convolved = {node.output[0] for node in nodes if node.op_type == "Conv"}
        rectified = {node.input[0]: node.output[0] for node in nodes if node.op_type == "Relu"}
        fused = {name: rectified[name] for name in convolved & {*rectified} if readers[name] == 1}
        self._steps = []
        for node in nodes:
            result = node.output[0]
            if result not in fused.values():
                readers.subtract(node.input)
                spent = {name for name in node.input if not readers[name]}
                operation = _operation(node, with_relu=result in fused)
                self._steps.append((operation, list(node.input), fused.get(result, result), spent))

    def __call__(self, pictures: Tensor) -> Tensor:
        """The graph's output for an NCHW batch."""
        values = self._constants | {self._input: pictures}
        for operation, inputs, result, spent in self._steps:
            values[result] = operation(*[values[name] for name in inputs])
            for name in spent:
                del values[name]
        return values[self._output]
