"""Reads a photo file as people have them, into upright 8-bit pixels."""

import io
import math
import threading
import warnings
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from watchlist.arrays import Pixels
from watchlist.errors import PhotoError

# With these limits, reading a photo takes under a gigabyte. Only a baseline JPEG can be decoded
# at a reduced size; anything else is held whole, and WebP and AVIF several times over.
MAX_JPEG_PIXELS = 200_000_000
MAX_PIXELS = 52_000_000
MAX_PIXELS_BY_FORMAT = {"WEBP": 32_000_000, "AVIF": 32_000_000}
MAX_BYTES = 200_000_000
_MAX_SIDE = 65_535
_WORKING_SIDE = 4096
# Photos with more pixels than this take turns, so that more threads do not take more memory.
_LARGE_PIXELS = 16_000_000
_one_large_photo = threading.Lock()
# Rows that are converted at once. A whole large photo would be copied several times.
_BAND_ROWS = 256
_FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF", "BMP", "GIF", "PPM")

register_heif_opener()
warnings.filterwarnings("ignore", module=r"PIL\.")  # About odd metadata, which is not used.
Image.MAX_IMAGE_PIXELS = None  # `read_photo` has its own limit, with a message that names it.


@dataclass(frozen=True)
class Photo:
    """`scale` is the file's pixels for each of ours: a very large photo is read smaller."""

    pixels: Pixels
    scale: float = 1.0


def read_file(path: Path) -> bytes:
    """A photo file's content, if it is within the limit."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise PhotoError(f"{path}: larger than the limit of {MAX_BYTES // 10**6} MB")
        if not path.is_file():
            raise PhotoError(f"{path}: not a file")
        return path.read_bytes()
    except OSError as error:
        raise PhotoError(f"{path}: {error.strerror}") from None


def read_photo(path: Path) -> Photo:
    """Raises `PhotoError`, which names the file, for anything but a whole picture."""
    return decode_photo(read_file(path), path)


def decode_photo(content: bytes, path: Path | str) -> Photo:
    """`read_photo`, for a file that has been read already."""
    try:
        with Image.open(io.BytesIO(content), formats=_FORMATS) as image:
            _check_size(image, path)
            full_side = max(image.size)
            with _one_large_photo if math.prod(image.size) > _LARGE_PIXELS else nullcontext():
                rgb = _working_copy(image)
                image.close()
    except UnidentifiedImageError:
        raise PhotoError(f"{path}: not a photo (JPEG, PNG, HEIC, WebP, AVIF or TIFF)") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise PhotoError(f"{path}: damaged photo ({str(error).strip()})") from None
    return Photo(np.ascontiguousarray(np.asarray(rgb)[..., ::-1]), full_side / max(rgb.size))


def jpeg(pixels: Pixels) -> bytes:
    """The pixels as a JPEG with no metadata."""
    buffer = io.BytesIO()
    Image.fromarray(pixels[..., ::-1]).save(buffer, "JPEG", quality=88)
    return buffer.getvalue()


def _check_size(image: Image.Image, path: Path | str) -> None:
    baseline = image.format in ("JPEG", "MPO") and not image.info.get("progressive")
    most = MAX_JPEG_PIXELS if baseline else MAX_PIXELS_BY_FORMAT.get(image.format or "", MAX_PIXELS)
    if math.prod(image.size) > most or max(image.size) > _MAX_SIDE:
        raise PhotoError(
            f"{path}: {image.width} x {image.height} is more than the limit of "
            f"{most // 10**6} megapixels, or {_MAX_SIDE:,} a side, for this kind of file; "
            "save it smaller"
        )


def _working_copy(image: Image.Image) -> Image.Image:
    """In RGB, at no more than the working size, and turned as its tag says."""
    shrink = math.ceil(max(image.size) / _WORKING_SIDE)
    image.draft(None, (max(image.width // shrink, 1), max(image.height // shrink, 1)))
    image.load()
    shrink = math.ceil(max(image.size) / _WORKING_SIDE)
    small = Image.new("RGB", (math.ceil(image.width / shrink), math.ceil(image.height / shrink)))
    rows = _BAND_ROWS * shrink
    boxes = [(0, y, image.width, min(y + rows, image.height)) for y in range(0, image.height, rows)]
    white = _white(image.crop(box) for box in boxes) if image.mode[0] in "IF" else None
    for box in boxes:
        small.paste(_rgb(image.crop(box), white).reduce(shrink), (0, box[1] // shrink))
    small.getexif()[ExifTags.Base.Orientation] = image.getexif().get(ExifTags.Base.Orientation, 1)
    ImageOps.exif_transpose(small, in_place=True)
    return small


def _white(bands: Iterable[Image.Image]) -> float:
    """Deep grey's brightest value. Pillow would clip at 255, and files use 10, 12 or 16 bits."""
    brightest = max(float(np.nan_to_num(np.asarray(band)).max()) for band in bands)
    return 2.0 ** math.ceil(math.log2(max(brightest, 1)))


def _rgb(band: Image.Image, white: float | None) -> Image.Image:
    if white:
        values = np.nan_to_num(np.asarray(band, np.float32)) * (255 / white)
        band = Image.fromarray(values.round().clip(0, 255).astype(np.uint8))
    if band.has_transparency_data:
        band = Image.alpha_composite(Image.new("RGBA", band.size, "white"), band.convert("RGBA"))
    return band.convert("RGB")
