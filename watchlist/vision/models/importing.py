"""Takes in an embedder whose file the user supplies."""

import shutil
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

from watchlist.download import sha256
from watchlist.errors import ModelError
from watchlist.files import replacing
from watchlist.vision.models import vgg
from watchlist.vision.models.catalogue import VGG_FACE, Embedder
from watchlist.vision.models.weights import ModelFiles


def import_embedder(files: ModelFiles, embedder: Embedder, source: Path) -> Path:
    """Check or convert the file, and return where it now is. A bad one changes nothing."""
    if embedder.sha256 and sha256(source) != embedder.sha256:
        raise ModelError(f"{source}: not {embedder.file}, whose SHA-256 is {embedder.sha256}")
    target = files.folder / embedder.file
    with replacing(target) as draft:
        if embedder == VGG_FACE:
            onnx.save(vgg.convert(source), draft)
        else:
            shutil.copyfile(source, draft)
            if not embedder.sha256 and not _embeds(draft, embedder.side):
                raise ModelError(
                    f"{source}: not a single ONNX file that takes floats of "
                    f"N x 3 x {embedder.side} x {embedder.side} and returns N x D"
                )
    return target


def _embeds(file: Path, side: int) -> bool:
    try:
        model = onnx.load(file)
        onnx.checker.check_model(model)
    except (DecodeError, onnx.checker.ValidationError):
        return False
    weights = {tensor.name for tensor in model.graph.initializer}
    inputs = [port.type.tensor_type for port in model.graph.input if port.name not in weights]
    if [(port.elem_type, len(port.shape.dim)) for port in inputs] != [(onnx.TensorProto.FLOAT, 4)]:
        return False
    sizes = zip(inputs[0].shape.dim[1:], (3, side, side), strict=True)
    ranks = [len(port.type.tensor_type.shape.dim) for port in model.graph.output]
    return ranks == [2] and all(axis.dim_value in (0, wanted) for axis, wanted in sizes)
