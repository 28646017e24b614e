"""Reads a photo file as people have them, into upright 8-bit pixels."""

import io
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from watchlist.arrays import Pixels
from watchlist.errors import PhotoError

MAX_PIXELS = 200_000_000
MAX_BYTES = 400_000_000
_WORKING_SIDE = 4096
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
            if image.width * image.height > MAX_PIXELS:
                raise PhotoError(
                    f"{path}: {image.width} x {image.height} is more than the limit of "
                    f"{MAX_PIXELS // 10**6} megapixels"
                )
            full_side = max(image.size)
            shrink = -(-full_side // _WORKING_SIDE)
            image.draft(None, (max(image.width // shrink, 1), max(image.height // shrink, 1)))
            ImageOps.exif_transpose(image, in_place=True)
            rgb = _rgb(image)
            rgb = rgb.reduce(-(-max(rgb.size) // _WORKING_SIDE))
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


def _rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        # Pillow clips deep grey to 255, and such files often use 10 or 12 of their bits.
        values = np.asarray(image, np.float32)
        white = 2 ** np.ceil(np.log2(max(values.max(), 1))) or 1
        image = Image.fromarray((values * (255 / white)).round().clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
