"""Turns a published ONNX file into a plain float graph that every runtime loads."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import numpy_helper

Constants = dict[str, NDArray[Any]]
Rewrite = Callable[[list[onnx.NodeProto], Constants], onnx.ValueInfoProto]
"""Adds nodes and weights to a graph's, and returns its new output."""


def simplify(source: Path, target: Path, rewrite: Rewrite | None = None) -> None:
    """Fold quantised weights into floats, free the batch and picture size, and drop dead nodes."""
    model = onnx.load(source)
    graph = model.graph
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    nodes = [node for node in graph.node if not _fold(node, constants)]
    for node in nodes:
        if node.op_type == "Reshape" and (shape := constants.get(node.input[1])) is not None:
            # A leading 0 copies the input's batch size, where an export has fixed it at 1.
            constants[node.input[1]] = np.r_[0, shape[1:]] if shape[0] == 1 else shape
    output = rewrite(nodes, constants) if rewrite else graph.output[0]

    used, live = {output.name}, []
    for node in reversed(nodes):
        if used.intersection(node.output):
            used.update(node.input)
            live.append(node)
    inputs = [value for value in graph.input if value.name in used - constants.keys()]
    for value, axes in [(inputs[0], (0, 2, 3)), (output, (0, 1))]:
        for axis in axes:
            value.type.tensor_type.shape.dim[axis].dim_param = f"{value.name}_{axis}"
    weights = [numpy_helper.from_array(v, name) for name, v in constants.items() if name in used]
    folded = onnx.helper.make_graph(live[::-1], graph.name, inputs, [output], weights)
    onnx.save(
        onnx.helper.make_model(folded, opset_imports=model.opset_import, ir_version=10), target
    )


def attributes(node: onnx.NodeProto) -> dict[str, Any]:
    """A node's attributes as plain values."""
    return {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}


def constants_of(graph: onnx.GraphProto) -> Constants:
    """The graph's weights, and the tensors of its Constant nodes."""
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "Constant" and "value" in (options := attributes(node)):
            tensors[node.output[0]] = options["value"]
    return {name: numpy_helper.to_array(tensor) for name, tensor in tensors.items()}


def _fold(node: onnx.NodeProto, constants: Constants) -> bool:
    """Replace a node that only unpacks a weight with its result. True if it was one."""
    if not all(name in constants for name in node.input):
        return False
    values = [constants[name] for name in node.input]
    if node.op_type == "Reshape":
        constants[node.output[0]] = values[0].reshape(values[1])
    elif node.op_type == "DequantizeLinear":
        options = attributes(node)
        if not options.get("block_size"):
            return False
        weights, scales, zeros = values
        axis = options.get("axis", 1)
        block = np.arange(weights.shape[axis]) // options["block_size"]
        centred = weights.astype(np.float32) - zeros.take(block, axis)
        constants[node.output[0]] = centred * scales.take(block, axis)
    else:
        return False
    return True
