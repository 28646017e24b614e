"""Takes in an embedder whose file the user supplies."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

from watchlist.download import sha256
from watchlist.errors import ModelError
from watchlist.files import replacing
from watchlist.text import counted
from watchlist.vision.models import vgg
from watchlist.vision.models.catalogue import CUSTOM, EMBEDDERS, VGG_FACE, YUNET, Embedder
from watchlist.vision.models.weights import ModelFiles

# What a failed or careless download leaves, by its first bytes.
_OTHER_FILES = {
    b"version https://git-lfs": "a Git LFS pointer; download the file that it stands for",
    b"<": "a web page; download the file that it links to",
    b"PK": "a zip archive or PyTorch checkpoint; unpack it, or export it to ONNX",
}


def import_embedder(files: ModelFiles, embedder: Embedder, source: Path) -> Path:
    """Check or convert the file, and return where it now is. A bad one changes nothing."""
    if embedder == CUSTOM:
        _check_custom(source)
    else:
        _check_hash(source, embedder)
    target = files.folder / embedder.file
    with replacing(target) as draft:
        if embedder == VGG_FACE:
            onnx.save(vgg.convert(source), draft)
        else:
            shutil.copyfile(source, draft)
    return target


def _check_hash(source: Path, embedder: Embedder) -> None:
    digest = sha256(source)
    if digest == embedder.sha256:
        return
    if digest == YUNET.sha256:
        raise ModelError(f"{source} is the face detector, not an embedder")
    for other in EMBEDDERS:
        if digest == other.sha256:
            raise ModelError(
                f"{source} is the catalogue's {other.name}, not {embedder.name}; "
                f"run `watchlist models import {other.name} FILE`"
            )
    if embedder.sha256:
        raise ModelError(
            f"{source} is not {embedder.file}: its SHA-256 starts {digest[:12]}, "
            f"not {embedder.sha256[:12]}. It {_describe(source)}"
        )


def _check_custom(source: Path) -> None:
    model, side = _read(source), CUSTOM.side
    if not model or _flaw(model) or not _embeds(model.graph, side):
        raise ModelError(
            f"{source} {_describe(source)}. An embedder is one ONNX file that takes "
            f"float N x 3 x {side} x {side} and returns N x D"
        )


def _describe(source: Path) -> str:
    """What the file is, as the rest of a sentence about it."""
    if model := _read(source):
        graph = model.graph
        return _flaw(model) or f"takes {_ports(_inputs(graph))} and returns {_ports(graph.output)}"
    with source.open("rb") as file:
        start = file.read(64).lstrip()
    for signature, kind in _OTHER_FILES.items():
        if start.startswith(signature):
            return f"is {kind}"
    return f"has {counted(source.stat().st_size, 'byte')}, and is cut short or of an unknown kind"


def _read(source: Path) -> onnx.ModelProto | None:
    try:
        model = onnx.load(source, "protobuf", load_external_data=False)
    except DecodeError:
        return None
    return model if model.graph.node else None


def _flaw(model: onnx.ModelProto) -> str | None:
    if any(weights.external_data for weights in model.graph.initializer):
        return "keeps its weights in another file; export it with them inside"
    try:
        onnx.checker.check_model(model)
    except onnx.checker.ValidationError as error:
        return f"is a damaged model: {str(error).splitlines()[0].rstrip('. ')}"
    return None


def _inputs(graph: onnx.GraphProto) -> list[onnx.ValueInfoProto]:
    """Those that must be fed. Exporters also list weights, and inputs that nothing reads."""
    read = {name for node in graph.node for name in node.input}
    fed = read - {weights.name for weights in graph.initializer}
    return [port for port in graph.input if port.name in fed]


def _ports(ports: Sequence[onnx.ValueInfoProto]) -> str:
    def one(port: onnx.ValueInfoProto) -> str:
        tensor = port.type.tensor_type
        sizes = " x ".join(str(axis.dim_value or "N") for axis in tensor.shape.dim)
        return f"{onnx.TensorProto.DataType.Name(tensor.elem_type).lower()} {sizes}"

    return one(ports[0]) if len(ports) == 1 else counted(len(ports), "tensor")


def _embeds(graph: onnx.GraphProto, side: int) -> bool:
    inputs = [port.type.tensor_type for port in _inputs(graph)]
    if [(port.elem_type, len(port.shape.dim)) for port in inputs] != [(onnx.TensorProto.FLOAT, 4)]:
        return False
    sizes = zip(inputs[0].shape.dim[1:], (3, side, side), strict=True)
    ranks = [len(port.type.tensor_type.shape.dim) for port in graph.output]
    return ranks == [2] and all(axis.dim_value in (0, wanted) for axis, wanted in sizes)
