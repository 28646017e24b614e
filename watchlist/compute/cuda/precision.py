"""Rewrites a float graph for inference in FP16, which TensorRT 11 reads from the graph alone."""

from collections import Counter

import numpy as np
import onnx
from numpy.typing import DTypeLike
from onnx import helper, numpy_helper

from watchlist.compute.graph import Constants, attributes, constants_of


def in_precision(model: onnx.ModelProto, dtype: DTypeLike) -> onnx.ModelProto:
    """A copy whose input, weights and outputs are of this type, with batch norms folded."""
    graph, constants = model.graph, constants_of(model.graph)
    readers = Counter(name for node in graph.node for name in node.input)
    readers.update(output.name for output in graph.output)
    makers: dict[str, onnx.NodeProto] = {}
    nodes = []
    for original in graph.node:
        node = onnx.NodeProto.FromString(original.SerializeToString())
        if node.output[0] in constants:
            continue
        if node.op_type == "Dropout":
            node = helper.make_node("Identity", node.input[:1], node.output[:1])
        if node.op_type == "BatchNormalization":
            maker = makers.get(node.input[0]) if readers[node.input[0]] == 1 else None
            if _fold_norm(node, maker, constants):
                continue
        makers[node.output[0]] = node
        nodes.append(node)

    # Resize's scales are float32 in every graph.
    exempt = {name for node in nodes if node.op_type == "Resize" for name in node.input[1:]}
    used = {name for node in nodes for name in node.input}
    weights = [
        numpy_helper.from_array(
            value.astype(dtype) if value.dtype.kind == "f" and name not in exempt else value, name
        )
        for name, value in constants.items()
        if name in used
    ]
    typed = helper.make_graph(nodes, graph.name, graph.input, graph.output, weights)
    for port in (*typed.input, *typed.output):
        port.type.tensor_type.elem_type = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return helper.make_model(typed, opset_imports=model.opset_import, ir_version=model.ir_version)


def _fold_norm(norm: onnx.NodeProto, maker: onnx.NodeProto | None, constants: Constants) -> bool:
    """Merge a batch norm into the convolution before it, and say whether there was one.

    Otherwise it keeps only a gain and a shift, since a variance can be beyond FP16's range.
    """
    scale, bias, mean, variance = (constants[name].astype(float) for name in norm.input[1:])
    epsilon = attributes(norm).get("epsilon", 1e-5)
    gain = scale / np.sqrt(variance + epsilon)
    shift = bias - mean * gain
    if maker is not None and maker.op_type == "Conv":
        weight, *old_bias = (constants[name] for name in maker.input[1:] if name)
        node, values = maker, [weight * gain[:, None, None, None], shift + gain * sum(old_bias)]
        maker.output[0] = norm.output[0]
    else:
        node = norm
        values = [gain * np.sqrt(1 + epsilon), shift, np.zeros_like(gain), np.ones_like(gain)]
    names = [f"{norm.output[0]}/folded{place}" for place in range(len(values))]
    constants.update(zip(names, values, strict=True))
    node.input[1:] = names
    return node is maker
