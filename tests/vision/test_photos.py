import sys

import numpy as np
import pytest
from PIL import Image, ImageOps

from watchlist.enrol.photo import prepare
from watchlist.enrol.request import Picture
from watchlist.errors import PhotoError
from watchlist.store.models import vectors
from watchlist.vision.photos import read_photo


def tagged(image, orientation):
    """Stored turned, with the tag that turns it back."""
    exif = Image.Exif()
    exif[0x0112] = {6: 8, 8: 6}.get(orientation, orientation)
    image.info["exif"] = exif.tobytes()
    turned = ImageOps.exif_transpose(image)
    exif[0x0112] = orientation
    return turned, {"exif": exif.tobytes()}


def deep_grey(image, top):
    return Image.fromarray((np.asarray(image.convert("L")) / 255 * top).astype(np.uint16)), {}


FORMS = {
    **{f"plain.{s}": lambda i: (i, {}) for s in ("png", "webp", "avif", "heic", "tiff", "bmp")},
    **{f"turned-{n}.jpg": lambda i, n=n: tagged(i, n) for n in range(2, 9)},
    **{f"turned.{s}": lambda i: tagged(i, 6) for s in ("png", "webp", "avif", "heic", "tiff")},
    **{f"untagged-{d}.jpg": lambda i, d=d: (i.rotate(d, expand=True), {}) for d in (90, 180, 270)},
    "cmyk.jpg": lambda i: (i.convert("CMYK"), {}),
    "grey.jpg": lambda i: (i.convert("L"), {}),
    "alpha.png": lambda i: (i.convert("RGBA"), {}),
    "16-bit.png": lambda i: deep_grey(i, 65535),
    "12-bit.tiff": lambda i: deep_grey(i, 4095),
    "50-megapixel.jpg": lambda i: (i.resize((6530, 7660), Image.Resampling.BILINEAR), {}),
    "no-margin.png": lambda i: (i.crop((170, 120, 355, 335)), {}),
    "no-margin-large.png": lambda i: (i.crop((170, 120, 355, 335)).resize((925, 1075)), {}),
    "no-margin-small.png": lambda i: (i.crop((170, 120, 355, 335)).resize((56, 65)), {}),
    "really-a-png.jpg": lambda i: (i, {"format": "PNG"}),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_of_a_photo_enrols_as_the_clean_one(encoder, grace, tmp_path, name):
    image, options = FORMS[name](Image.open(grace).convert("RGB"))
    image.save(tmp_path / name, **options)
    clean, other = vectors([prepare(encoder, Picture(path)) for path in (grace, tmp_path / name)])
    assert clean @ other > 0.85


def test_public_test_files_are_read_or_refused_by_name(data):
    refused = []
    files = [
        p
        for p in (data / "formats").rglob("*.*")
        if p.suffix not in (".txt", ".LICENSE", ".README")
    ]
    for path in files:
        try:
            pixels = read_photo(path).pixels
        except PhotoError:
            refused.append(path.name)
        else:
            assert (pixels.dtype, pixels.shape[2]) == (np.uint8, 3)
    # PngSuite's deliberately corrupt files start with x.
    assert len(files) > 100
    assert [name for name in refused if not name.startswith("x")] == []


def test_public_orientation_files_all_come_out_upright(data):
    folder = data / "formats/exif-orientation"
    upright = read_photo(folder / "Portrait_1.jpg").pixels.astype(int)
    for path in folder.glob("Portrait_*.jpg"):
        assert np.abs(read_photo(path).pixels - upright).mean() < 4, path


@pytest.mark.parts
@pytest.mark.parametrize(
    ("name", "mode", "size"),
    [
        ("a.jpg", "RGB", (14_140, 14_140)),
        ("a.png", "RGBA", (8300, 6250)),
        ("a.tiff", "I;16", (8300, 6250)),
        ("a.webp", "RGBA", (6500, 4900)),
    ],
)
def test_the_largest_photo_of_a_kind_takes_under_a_gigabyte(site, tmp_path, name, mode, size):
    Image.new(mode, size).save(tmp_path / name)
    # A forked child's own peak would start from this process's, so the command reports its own.
    code = (
        "import atexit, re, watchlist.cli.main as cli;"
        "status = lambda: open('/proc/self/status').read();"
        r"atexit.register(lambda: print(re.search(r'VmHWM:\s*(\d+)', status())[1]));"
        "cli.main()"
    )
    site.command = [sys.executable, "-c", code]
    done = site("add", "A", tmp_path / name, "--reason", "x", status=1)
    assert "no face found" in done.stderr
    assert int(done.stdout) * 1024 < 10**9


def test_bad_files_are_refused_with_the_reason(grace, tmp_path):
    (tmp_path / "text.jpg").write_text("hello")
    (tmp_path / "half.jpg").write_bytes(grace.read_bytes()[:20_000])
    Image.new("1", (14_000, 14_000)).save(tmp_path / "vast.png")
    with (tmp_path / "heavy.jpg").open("wb") as file:
        file.truncate(10**9)
    reasons = {"text.jpg": "not a photo", "half.jpg": "damaged", "vast.png": "52 megapixels"}
    for name, reason in (reasons | {"heavy.jpg": "200 MB", "gone.jpg": "No such file"}).items():
        with pytest.raises(PhotoError, match=f"{name}: .*{reason}"):
            read_photo(tmp_path / name)
