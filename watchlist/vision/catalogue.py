"""The models that the product knows: source, hash, licence and input convention."""

from dataclasses import dataclass

from watchlist.compute.backend import PixelFormat

Points = tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Model:
    """A published ONNX file. `urls` are its makers' own, tried in order."""

    name: str
    file: str
    sha256: str
    urls: tuple[str, ...]
    licence: str
    pixels: PixelFormat


@dataclass(frozen=True)
class Embedder(Model):
    """Takes a `side` x `side` crop whose first landmarks lie at `template`."""

    side: int
    template: Points


def _opencv_zoo(folder: str, file: str) -> tuple[str, ...]:
    return (
        f"https://huggingface.co/opencv/{folder}/resolve/main/{file}",
        f"https://media.githubusercontent.com/media/opencv/opencv_zoo/main/models/{folder}/{file}",
    )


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
    urls=_opencv_zoo("face_detection_yunet", _YUNET_FILE),
    licence="MIT",
    pixels=PixelFormat(rgb=False),
)

SFACE = Embedder(
    name="sface",
    file=_SFACE_FILE,
    sha256="fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
    urls=_opencv_zoo("face_recognition_sface", _SFACE_FILE),
    licence="Apache-2.0; training data undocumented",
    pixels=PixelFormat(rgb=True),
    side=112,
    template=FIVE_POINTS,
)

MODELS = (YUNET, SFACE)
