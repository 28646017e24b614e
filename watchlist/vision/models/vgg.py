"""Converts VGG-Face's published weights into an ONNX graph that ends at fc7, before its ReLU."""

import pickle
import tarfile
import zlib
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from watchlist.arrays import Floats
from watchlist.errors import ModelError
from watchlist.text import counted
from watchlist.vision.models.caffe import read_caffemodel
from watchlist.vision.models.catalogue import VGG_FACE

Layers = Mapping[str, Sequence[Floats]]
"""Each layer's weights and bias, whatever their shapes."""

_BLOCKS = (2, 2, 3, 3, 3)
_LAST_MAP_CELLS = 7 * 7
_BAD_FILE = (ValueError, LookupError, TypeError, EOFError, tarfile.TarError, zlib.error)


def convert(file: Path) -> onnx.ModelProto:
    """Read Oxford's Caffe archive, the `.caffemodel` in it, or a PyTorch `.pth` state dict."""
    try:
        if file.suffix == ".pth":
            return graph_of(_from_torch(file), rgb=True)
        return graph_of(read_caffemodel(_caffemodel(file)), rgb=False)
    except _BAD_FILE as error:
        found = error if type(error) is ValueError else "it is cut short, or of another kind"
        raise ModelError(
            f"{file}: not a whole vgg_face_caffe.tar.gz, VGG_FACE.caffemodel or vgg_face_dag.pth: "
            f"{found}"
        ) from None


def _caffemodel(file: Path) -> bytes:
    if not tarfile.is_tarfile(file):
        return file.read_bytes()
    with tarfile.open(file, "r|*") as archive:
        for member in archive:
            # A copy made on macOS has a "._" file beside each real one.
            wanted = member.name.endswith(".caffemodel") and "/._" not in f"/{member.name}"
            if wanted and member.isfile() and (content := archive.extractfile(member)):
                return content.read()
    raise ValueError("there is no .caffemodel in it")


def _from_torch(file: Path) -> Layers:
    if not find_spec("torch"):
        raise ModelError("reading a .pth needs PyTorch; install it, or import the Caffe archive")
    import torch

    try:
        state = dict(torch.load(file, map_location="cpu", weights_only=True))
    except (RuntimeError, pickle.UnpicklingError) as error:
        raise ValueError("PyTorch cannot read it as plain weights") from error
    names = [key.removesuffix(".weight") for key in map(str, state) if key.endswith(".weight")]
    return {n: [np.asarray(state[f"{n}.{part}"]) for part in ("weight", "bias")] for n in names}


def graph_of(layers: Layers, rgb: bool) -> onnx.ModelProto:
    """The network for `VGG_FACE.pixels`, from weights that take RGB or BGR in 0..255.

    Raw pixels can drive VGG-16's activations past FP16's range. Dividing the input and every bias
    by one number divides every activation by it, and leaves the embedding's direction alone.
    """
    nodes: list[onnx.NodeProto] = []
    weights: list[onnx.TensorProto] = []

    def add(kind: str, *constants: Floats, **options: Any) -> None:
        source, name = nodes[-1].output[0] if nodes else "picture", f"{kind}{len(nodes)}"
        names = [f"{name}/{place}" for place in range(len(constants))]
        weights.extend(map(numpy_helper.from_array, constants, names))
        nodes.append(helper.make_node(kind, [source, *names], [name], **options))

    def layer(name: str, *inputs: int) -> tuple[Floats, Floats]:
        if name not in layers:
            raise ValueError(f"it has no layer {name}, among {counted(len(layers), 'layer')}")
        weight, bias = (np.asarray(blob, np.float32) for blob in layers[name])
        return weight.reshape(bias.size, *inputs), bias.ravel() / VGG_FACE.pixels.scale

    channels = 3
    for block, depth in enumerate(_BLOCKS, 1):
        for place in range(1, depth + 1):
            weight, bias = layer(f"conv{block}_{place}", channels, 3, 3)
            add("Conv", weight if rgb or nodes else weight[:, ::-1], bias, pads=[1] * 4)
            add("Relu")
            channels = len(bias)
        add("MaxPool", kernel_shape=[2, 2], strides=[2, 2])
    fc6 = layer("fc6", channels * _LAST_MAP_CELLS)
    fc7 = layer("fc7", len(fc6[1]))
    add("Flatten")
    add("Gemm", *fc6, transB=1)
    add("Relu")
    add("Gemm", *fc7, transB=1)

    side, port = VGG_FACE.side, helper.make_tensor_value_info
    picture = port("picture", onnx.TensorProto.FLOAT, ["batch", 3, side, side])
    embedding = port(nodes[-1].output[0], onnx.TensorProto.FLOAT, ["batch", len(fc7[1])])
    graph = helper.make_graph(nodes, VGG_FACE.name, [picture], [embedding], weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=10)
