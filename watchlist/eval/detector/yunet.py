"""The product's detector as systems: on photos, on video frames, and with arbitration."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from watchlist.arrays import Pixels
from watchlist.eval.detector.hits import Hits
from watchlist.eval.detector.merge import eliminate_overlaps, vote
from watchlist.eval.detector.system import Search, System
from watchlist.eval.detector.window import resized
from watchlist.vision.detect import SAME_FACE_OVERLAP, Detector

_SWEEP = tuple(step / 100 for step in range(95, 25, -5))
# Two searches agree on a face within this many of the paper's steps, as in its System 11.
_DISTANCE = 2


def yunet_systems(
    detector: Detector, sides: Sequence[int | None], arbitration: bool
) -> list[System]:
    """`default` and one system for each `detection.side`, at the detector's own threshold."""
    sweep = sorted({*_SWEEP, detector.min_score}, reverse=True)
    eager = replace(detector, min_score=sweep[-1])

    def system(name: str, text: str, searches: Sequence[Search], needed: int = 0) -> System:
        combine = partial(_agreed, needed) if needed else Hits.join
        return System(name, f"YuNet, {text}", searches, detector.min_score, combine, sweep)

    photo, mirror = partial(_in_photo, eager, 1), partial(_in_mirror, eager)
    smaller, larger = (partial(_in_photo, eager, scale) for scale in (2**-0.5, 2**0.5))
    systems = [system("default", "as photos are searched", [photo])]
    for side in sorted(set(sides), key=lambda side: side or 0):
        size = f"at up to {side} px" if side else "with no side set"
        frame = partial(_in_frame, eager, side)
        systems.append(system(f"side-{side or 'auto'}", f"as video is, {size}", [frame]))
    if arbitration:
        systems += [
            system("mirror-and", "AND its mirror image", [photo, mirror], 2),
            system("mirror-or", "OR its mirror image", [photo, mirror], 1),
            system("scales-and", "AND at 1.4 times the size", [photo, larger], 2),
            system("scales-or", "OR at 1.4 times the size", [photo, larger], 1),
            system("scales-vote", "two of 0.7, 1 and 1.4 times", [photo, smaller, larger], 2),
        ]
    return systems


def _agreed(needed: int, parts: Sequence[Hits]) -> Hits:
    return eliminate_overlaps(vote(parts, _DISTANCE, needed), SAME_FACE_OVERLAP)


def _in_frame(detector: Detector, side: int | None, image: Pixels) -> list[Hits]:
    return [Hits(faces.xyxy, faces.score) for faces in detector.in_frames([image], side)]


def _in_photo(detector: Detector, scale: float, image: Pixels) -> list[Hits]:
    faces = detector.in_photo(resized(image, scale))
    return [Hits(faces.xyxy / scale, faces.score)]


def _in_mirror(detector: Detector, image: Pixels) -> list[Hits]:
    faces = detector.in_photo(np.ascontiguousarray(image[:, ::-1]))
    left, top, right, bottom = faces.xyxy.T
    width = image.shape[1]
    return [Hits(np.stack([width - right, top, width - left, bottom], axis=1), faces.score)]
