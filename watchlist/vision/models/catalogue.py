"""The models that the product knows: source, hash, licence and input convention."""

from dataclasses import dataclass, replace

from watchlist.compute.backend import PixelFormat
from watchlist.download import HubFile, RemoteFile, WebFile
from watchlist.errors import ModelError

Points = tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Model:
    """A published ONNX file. `sources` are its makers' own, tried in order.

    With no `sources`, the user imports it. With no `sha256`, it is whichever weights they import.
    """

    name: str
    file: str
    sha256: str
    sources: tuple[RemoteFile, ...]
    licence: str
    pixels: PixelFormat


@dataclass(frozen=True)
class Embedder(Model):
    """Takes a `side` x `side` crop whose first landmarks lie at `template`."""

    side: int
    template: Points


def _opencv_zoo(folder: str, file: str) -> tuple[RemoteFile, ...]:
    zoo = "https://media.githubusercontent.com/media/opencv/opencv_zoo/main/models"
    return HubFile(f"opencv/{folder}", file), WebFile(f"{zoo}/{folder}/{file}")


_YUNET_FILE = "face_detection_yunet_2023mar_int8bq.onnx"
_SFACE_FILE = "face_recognition_sface_2021dec_int8bq.onnx"

FIVE_POINTS: Points = (
    (38.2946, 51.6963),
    (73.5318, 51.5014),
    (56.0252, 71.7366),
    (41.5493, 92.3655),
    (70.7299, 92.2041),
)
"""Eyes, nose and mouth corners, each pair from the picture's left, in a 112 x 112 crop."""

YUNET = Model(
    name="yunet",
    file=_YUNET_FILE,
    sha256="49f000ec501fef24739071fc7e68267d32209045b6822c0c72dce1da25726f10",
    sources=_opencv_zoo("face_detection_yunet", _YUNET_FILE),
    licence="MIT",
    pixels=PixelFormat(rgb=False),
)

SFACE = Embedder(
    name="sface",
    file=_SFACE_FILE,
    sha256="fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
    sources=_opencv_zoo("face_recognition_sface", _SFACE_FILE),
    licence="Apache-2.0; training data undocumented",
    pixels=PixelFormat(rgb=True),
    side=112,
    template=FIVE_POINTS,
)

MODELS = (YUNET, SFACE)
"""The defaults."""

AURAFACE = Embedder(
    name="auraface",
    file="glintr100.onnx",
    sha256="a7933ea5330113b01c9b60351d8f4c33003f145d8470ac5f0e52ee2effe25c60",
    sources=(HubFile("fal/AuraFace-v1", "glintr100.onnx"),),
    licence="Apache-2.0",
    pixels=PixelFormat(rgb=True, mean=(127.5, 127.5, 127.5), scale=127.5),
    side=112,
    template=FIVE_POINTS,
)

ARCFACE = replace(
    AURAFACE,
    name="arcface",
    file="w600k_r50.onnx",
    sha256="4c06341c33c2ca1f86781dab0e829f88ad5b64be9fba56e56bc9ebdefc619e43",
    sources=(),
    licence="non-commercial research only (InsightFace)",
)

MOBILEFACENET = replace(
    ARCFACE,
    name="mobilefacenet",
    file="w600k_mbf.onnx",
    sha256="9cc6e4a75f0e2bf0b1aed94578f144d15175f357bdc05e815e5c4a02b319eb4f",
)

CUSTOM = replace(ARCFACE, name="custom", file="custom.onnx", sha256="", licence="your own")

VGG_FACE = Embedder(
    name="vgg-face",
    file="vgg-face.onnx",
    sha256="",
    sources=(),
    licence="non-commercial research only (Visual Geometry Group, Oxford)",
    pixels=PixelFormat(rgb=True, mean=(129.1863, 104.7624, 93.5940), scale=256.0),
    side=224,
    template=((82.0, 112.0), (142.0, 112.0)),
)

EMBEDDERS = (SFACE, AURAFACE, ARCFACE, MOBILEFACENET, VGG_FACE, CUSTOM)


def embedder_named(name: str) -> Embedder:
    """The catalogue's embedder of this name."""
    named = {embedder.name: embedder for embedder in EMBEDDERS}
    if name not in named:
        raise ModelError(f"there is no embedder {name}; choose from {', '.join(named)}")
    return named[name]
