"""Seeded H.264 clips in which still photos walk toward the camera, several abreast."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from watchlist.arrays import Floats, Pixels
from watchlist.compute.cpu.video import VideoWriter

FPS = 10
FILMING = 2
"""Raise this when a change alters the clips, so that cached passages are filmed again."""
# Between two ranks: long enough for the tracker to drop the last walker in each lane.
_GAP_FRAMES = 12
# Narrow enough for the detector to search the clip at full size.
_CLIP_WIDTH = 800
# A lane's side in face widths, which holds a swaying head and keeps neighbours' boxes apart.
_LANE_FACES = 2.2
# A walk has about 1.8 steps a second. The head sways once a stride, bobs each step, and rolls.
_SWAY_BOB_ROLL_HZ = np.array([0.9, 1.8, 0.6])
_SWAY_FACES, _BOB_FACES, _ROLL_DEGREES = 0.08, 0.04, 4


@dataclass(frozen=True)
class Scene:
    """How passages look. Each passage draws its own blur and noise from the ranges."""

    start_px: float
    end_px: float
    frames: int = 14
    blur_px: tuple[float, float] = (0.45, 1.0)
    noise: tuple[float, float] = (3.0, 9.0)
    crf: int = 26

    def __str__(self) -> str:
        return f"{self.start_px:g} to {self.end_px:g} px in {self.frames / FPS:g} s, CRF {self.crf}"

    @property
    def lane_px(self) -> int:
        """The side of the square that one walker has."""
        return int(max(self.start_px, self.end_px) * _LANE_FACES) // 2 * 2

    @property
    def lanes(self) -> int:
        """How many walk abreast."""
        return max(_CLIP_WIDTH // self.lane_px, 1)

    def walker_at(self, offset_s: float, centre_xy: Floats) -> int | None:
        """Which walker's face is there and then. None for a face in a photo's background."""
        lane, within = divmod(centre_xy[0], self.lane_px)
        if np.hypot(within - self.lane_px / 2, centre_xy[1] - self.lane_px / 2) > self.lane_px / 6:
            return None
        return round(offset_s * FPS) // (self.frames + _GAP_FRAMES) * self.lanes + int(lane)


@dataclass(frozen=True)
class Walker:
    """A photo, and the box of the face in it."""

    pixels: Pixels
    xyxy: Floats


def film(walkers: Sequence[Walker], scene: Scene, path: Path, seed: int) -> None:
    """Write the walkers' passages, one rank after another.

    The empty frames between two ranks are left out, as if dropped: timestamps show the gap.
    """
    rng = np.random.default_rng(seed)
    side = scene.lane_px
    writer = VideoWriter(path, scene.crf)
    for rank, first in enumerate(range(0, len(walkers), scene.lanes)):
        frames = np.zeros((scene.frames, side, side * scene.lanes, 3), np.uint8)
        for lane, walker in enumerate(walkers[first : first + scene.lanes]):
            frames[:, :, lane * side : (lane + 1) * side] = _walk(walker, scene, rng)
        for step, frame in enumerate(frames):
            writer.write(frame, (rank * (scene.frames + _GAP_FRAMES) + step) / FPS)
    writer.close()


def _walk(walker: Walker, scene: Scene, rng: np.random.Generator) -> Pixels:
    blur, noise = rng.uniform(*scene.blur_px), rng.uniform(*scene.noise)
    phases = rng.uniform(0, 2 * np.pi, 3)
    centre, face_px = (walker.xyxy[:2] + walker.xyxy[2:]) / 2, walker.xyxy[2] - walker.xyxy[0]
    side = scene.lane_px
    # Drawn finer than the camera sees it, then averaged down, as a sensor's pixels do.
    fine = int(np.ceil(face_px / max(scene.start_px, scene.end_px)))
    tiles = np.empty((scene.frames, side, side, 3), np.uint8)
    for step, width in enumerate(np.linspace(scene.start_px, scene.end_px, scene.frames)):
        sway, bob, roll = np.sin(phases + 2 * np.pi * step / FPS * _SWAY_BOB_ROLL_HZ)
        matrix = cv2.getRotationMatrix2D(
            centre.tolist(), _ROLL_DEGREES * roll, fine * width / face_px
        )
        shift = np.array([_SWAY_FACES * sway, _BOB_FACES * bob])
        matrix[:, 2] += fine * (side / 2 + width * shift) - centre
        # Beyond the photo it is black, as in a template's crop. With any other colour, tightly
        # cropped strangers would differ from every template, and their rate would be halved.
        tile = cv2.warpAffine(walker.pixels, matrix, (side * fine,) * 2)
        tile = cv2.resize(tile, (side, side), interpolation=cv2.INTER_AREA)
        grain = noise * rng.standard_normal((side, side, 1), np.float32)
        tiles[step] = (cv2.GaussianBlur(tile, (0, 0), blur) + grain).round().clip(0, 255)
    return tiles
