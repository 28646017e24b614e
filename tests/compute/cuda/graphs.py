"""Small ONNX graphs with seeded weights."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

node = helper.make_node


def model_of(nodes, weights, side, outputs):
    """The graph from `x` to `y`."""
    port = helper.make_tensor_value_info
    graph = helper.make_graph(
        nodes,
        "test",
        [port("x", onnx.TensorProto.FLOAT, ["n", 3, side, side])],
        [port("y", onnx.TensorProto.FLOAT, ["n", outputs])],
        [numpy_helper.from_array(np.float32(value), name) for name, value in weights.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=10)


def residual_embedder(side=112, seed=0):
    """One block of the kind that ArcFace and AuraFace are made of, with their head. 24 outputs."""
    rng, weights = np.random.default_rng(seed), {}

    def drawn(*shape):
        weights[name := f"w{len(weights)}"] = rng.normal(0, np.prod(shape[1:]) ** -0.5, shape)
        return name

    def norm(source, result, channels):
        weights[variance := f"w{len(weights)}"] = rng.uniform(0.5, 2, channels)
        inputs = [source, drawn(channels), drawn(channels), drawn(channels), variance]
        return node("BatchNormalization", inputs, [result])

    nodes = [
        node("Conv", ["x", drawn(8, 3, 3, 3), drawn(8)], ["a"], pads=[1] * 4, strides=[4, 4]),
        norm("a", "b", 8),
        node("Conv", ["b", drawn(8, 8, 3, 3), drawn(8)], ["c"], pads=[1] * 4),
        norm("c", "d", 8),
        node("PRelu", ["d", drawn(8, 1, 1)], ["e"]),
        node("Conv", ["e", drawn(8, 8, 1, 1)], ["f"]),
        node("Relu", ["f"], ["g"]),
        node("Add", ["g", "f"], ["h"]),
        node("Add", ["h", "a"], ["i"]),
        node("Flatten", ["i"], ["j"]),
        node("Gemm", ["j", drawn(24, 8 * (side // 4) ** 2), drawn(24)], ["k"], transB=1),
        norm("k", "y", 24),
    ]
    return model_of(nodes, weights, side, 24)


def saved(model, folder):
    onnx.save(model, path := folder / "graph.onnx")
    return path


def cosines(first, second):
    first, second = np.float64(first), np.float64(second)
    return np.vecdot(first, second) / np.sqrt(np.vecdot(first, first) * np.vecdot(second, second))
