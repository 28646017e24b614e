"""Rewrites YuNet's twelve heads as one table, which is quicker to compute and to search."""

from typing import Any

import numpy as np
import onnx
from onnx import helper

from watchlist.compute.graph import Constants, attributes
from watchlist.vision.detect import STRIDES

_COLUMNS = ("obj", "cls", "bbox", "kps")
_WIDTH = 16


def merge_heads(nodes: list[onnx.NodeProto], constants: Constants) -> onnx.ValueInfoProto:
    """A `Rewrite` whose output is pictures x cells x 16, as `detect` reads it.

    At each stride, the four heads are a 1x1 and a depthwise convolution of one feature map.
    Stacked, they fill a vector register that each leaves mostly empty. The sigmoids are left out.
    """
    makers = {node.output[0]: node for node in nodes}

    def convolution_before(name: str) -> onnx.NodeProto:
        while makers[name].op_type != "Conv":
            name = makers[name].input[0]
        return makers[name]

    def add(kind: str, *inputs: str, **options: Any) -> str:
        nodes.append(helper.make_node(kind, inputs, [f"table/{len(nodes)}"], **options))
        return str(nodes[-1].output[0])

    def stacked(source: str, heads: list[onnx.NodeProto], group: int) -> str:
        names = [f"{heads[0].output[0]}/{part}" for part in ("weight", "bias")]
        for place, name in enumerate(names, 1):
            constants[name] = np.concatenate([constants[head.input[place]] for head in heads])
        return add("Conv", source, *names, **attributes(heads[0]) | {"group": group})

    constants["table/shape"], levels = np.array([0, -1, _WIDTH]), []
    for stride in STRIDES:
        depthwise = [convolution_before(f"{column}_{stride}") for column in _COLUMNS]
        pointwise = [makers[head.input[0]] for head in depthwise]
        maps = stacked(stacked(pointwise[0].input[0], pointwise, 1), depthwise, _WIDTH)
        levels.append(add("Reshape", add("Transpose", maps, perm=[0, 2, 3, 1]), "table/shape"))
    return helper.make_tensor_value_info(
        add("Concat", *levels, axis=1), onnx.TensorProto.FLOAT, ["pictures", "cells", _WIDTH]
    )
