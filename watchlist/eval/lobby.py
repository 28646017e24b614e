"""The demo's scene: two portraits, cut out, come in at a door and walk past a reception desk."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from watchlist.arrays import Pixels
from watchlist.compute.cpu.video import VideoWriter
from watchlist.eval.portraits import walker

FPS = 15
LISTED, STRANGER = "Grace Hopper", "Eileen Collins"
CLIP_S = 10

# The drawing's lengths are pixels.
_SIZE = (960, 540)
_DESK_Y = 400
_HORIZON_Y = 300
_FACE_WIDTHS = (32, 120)
_WALK_S = 6
_STEPS_PER_S = 1.8


@dataclass(frozen=True)
class _Visit:
    name: str
    start_s: float
    side: int
    """-1 leaves to the left, and 1 to the right."""
    outline: list[int]
    """Around the person in the portrait, as x, y, x, y, from bottom left to bottom right."""


_VISITS = (
    _Visit(STRANGER, 0.3, -1, [
        24, 420, 24, 365, 36, 312, 52, 268, 72, 240, 112, 212, 116, 186, 140, 160, 184, 148,
        181, 132, 158, 106, 153, 76, 170, 42, 198, 22, 232, 17, 268, 26, 294, 54, 300, 90,
        290, 116, 268, 138, 255, 176, 286, 198, 304, 236, 340, 268, 356, 310, 358, 345,
        315, 368, 288, 400, 283, 420,
    ]),
    _Visit(LISTED, 3.5, 1, [
        12, 570, 24, 440, 50, 386, 140, 350, 196, 338, 201, 302, 168, 278, 155, 220, 160, 170,
        158, 104, 176, 82, 184, 60, 214, 40, 230, 27, 262, 23, 292, 30, 304, 42, 340, 60,
        352, 86, 368, 92, 370, 170, 375, 205, 362, 268, 330, 312, 362, 342, 486, 386,
        504, 420, 511, 470, 511, 570,
    ]),
)  # fmt: skip


class Lobby:
    """A stranger comes in first, and the listed person follows. After `CLIP_S` it is empty."""

    def __init__(self) -> None:
        self._room, self._desk = _room(), _desk()
        self._cut_outs = [_cut_out(visit) for visit in _VISITS]
        self._rng = np.random.default_rng(0)

    def frame(self, offset_s: float) -> Pixels:
        """The camera's picture at this moment."""
        picture = self._room.copy()
        for visit, cut_out in reversed(list(zip(_VISITS, self._cut_outs, strict=True))):
            if 0 <= (elapsed_s := offset_s - visit.start_s) <= _WALK_S:
                cut_out.draw(picture, elapsed_s, visit.side)
        picture.paste(self._desk, (0, _DESK_Y))
        caption = f"LOBBY  {offset_s:04.1f} s"
        ImageDraw.Draw(picture).text((16, 504), caption, "white", font_size=20)
        # A camera whose frames are all equal is taken to be frozen.
        grain = self._rng.integers(-2, 3, (*_SIZE[::-1], 1), np.int16)
        return np.asarray((np.asarray(picture)[..., ::-1] + grain).clip(0, 255), np.uint8)

    def film(self, path: Path) -> None:
        """Write both visits as a video."""
        with closing(VideoWriter(path)) as writer:
            for number in range(CLIP_S * FPS):
                writer.write(self.frame(number / FPS), number / FPS)


@dataclass(frozen=True)
class _CutOut:
    image: Image.Image
    face_xy: tuple[float, float]
    face_width: float

    def draw(self, picture: Image.Image, elapsed_s: float, side: int) -> None:
        progress = elapsed_s / _WALK_S
        # At a steady pace, the distance falls evenly, and a face's width is its inverse.
        width = 1 / np.interp(progress, (0, 1), np.reciprocal(_FACE_WIDTHS, dtype=float))
        stride = np.pi * _STEPS_PER_S * elapsed_s
        # In face widths: the way out past the desk, the height above the camera, sway and bob.
        across = side * (0.8 + 5.5 * progress**5) + 0.06 * np.sin(stride)
        up = 0.9 + 0.06 * abs(np.cos(stride))
        scale = width / self.face_width
        left = _SIZE[0] / 2 + across * width - self.face_xy[0] * scale
        top = _HORIZON_Y - up * width - self.face_xy[1] * scale
        small = self.image.resize([round(length * scale) for length in self.image.size])
        picture.paste(small, (round(left), round(top)), small)


def _cut_out(visit: _Visit) -> _CutOut:
    """The portraits end at the chest, so each gets a coat that reaches below the desk."""
    person, outline = walker(visit.name), visit.outline
    left, top, right, bottom = person.xyxy.tolist()
    hem_left, hem_y, hem_right = outline[0], outline[1], outline[-2]
    height = round(bottom + 5 * (right - left))
    coat = np.median(person.pixels[hem_y - 1, hem_left:hem_right], axis=0)
    pixels = np.full((height, person.pixels.shape[1], 3), coat, np.uint8)
    pixels[:hem_y] = person.pixels[:hem_y]
    image = Image.fromarray(pixels[..., ::-1])
    mask = Image.new("L", image.size)
    ImageDraw.Draw(mask).polygon([*outline, hem_right, height, hem_left, height], "white")
    image.putalpha(mask.filter(ImageFilter.GaussianBlur(1.5)))
    return _CutOut(image, ((left + right) / 2, (top + bottom) / 2), right - left)


def _room() -> Image.Image:
    room = Image.new("RGB", _SIZE, "#d9d4ca")
    draw = ImageDraw.Draw(room)
    draw.polygon([0, 0, 960, 0, 700, 170, 260, 170], "#efede8")  # The ceiling.
    draw.polygon([0, 0, 260, 170, 260, 540, 0, 540], "#b9b2a5")
    draw.polygon([960, 0, 700, 170, 700, 540, 960, 540], "#c6c0b4")
    for y, half_width, depth in ((20, 150, 22), (84, 105, 14), (132, 72, 9)):  # Its lamps.
        draw.rounded_rectangle([480 - half_width, y, 480 + half_width, y + depth], 4, "#fffef6")
    draw.rectangle([384, 212, 576, 540], "#3d444c")  # The glass doors.
    draw.rectangle([392, 220, 476, 540], "#bcd7e8")
    draw.rectangle([484, 220, 568, 540], "#b0cee2")
    draw.rectangle([452, 184, 508, 204], "#1e8a4c")
    draw.text((480, 194), "EXIT", "white", anchor="mm", font_size=15)
    for corners, colour in (
        ([50, 140, 170, 190, 170, 320, 50, 330], "#3f6f8f"),
        ([910, 140, 790, 190, 790, 320, 910, 330], "#b8684a"),
    ):  # Two pictures.
        draw.polygon(corners, colour, "#33302b", 5)
    return room.filter(ImageFilter.GaussianBlur(1.2))


def _desk() -> Image.Image:
    shade = Image.linear_gradient("L").resize((_SIZE[0], _SIZE[1] - _DESK_Y))
    desk = ImageOps.colorize(shade, "#9a6c44", "#4a3020")
    ImageDraw.Draw(desk).rectangle([0, 0, _SIZE[0], 8], "#c49a6c")
    return desk
