"""From video frames to looks: detect, track, embed the better views, and fuse them."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field

import numpy as np

from watchlist.arrays import Floats
from watchlist.compute.backend import Image
from watchlist.vision.detect import FRAME_SIDE
from watchlist.vision.encoder import Encoder
from watchlist.vision.faces import Faces
from watchlist.vision.quality import promise
from watchlist.vision.track import Track, Tracker

MIN_FACE_PX = 16
_MIN_VIEW_SCORE = 0.75  # Below this, a face is mostly hidden or turned away.
_MAX_VIEWS_A_FRAME = 32
_VIEWS_AT_ONCE = 64


@dataclass(eq=False)
class Viewpoint:
    """One camera's tracks and limits. `ignore` holds xyxy boxes, as shares of the picture."""

    tracker: Tracker = field(default_factory=Tracker)
    min_face_px: float = MIN_FACE_PX
    ignore: Sequence[tuple[float, float, float, float]] = ()


@dataclass(frozen=True)
class Shot:
    """A frame to analyse. One viewpoint's shots must come in order."""

    viewpoint: Viewpoint
    offset_s: float
    image: Image


@dataclass(frozen=True)
class Look:
    """A moment at which a track is compared with the list."""

    face: int
    vector: Floats
    """Everything seen of this person so far, fused."""
    changed: bool
    """Whether the track is new, or someone else was on it at its last look."""


@dataclass(frozen=True)
class Sight:
    """What one shot showed: every face, the track of each, and the looks that they gave."""

    faces: Faces
    tracks: list[Track]
    looks: list[Look] = field(default_factory=list)


def observe(
    encoder: Encoder,
    shots: Sequence[Shot],
    side: int = FRAME_SIDE,
    timed: Callable[[str], AbstractContextManager[object]] = nullcontext,
) -> list[Sight]:
    """Analyse shots from any cameras as one batch. How they are batched changes no result."""
    sights, views = [], []
    with timed("detect"):
        detected = encoder.detector.in_frames([shot.image for shot in shots], side)
    for shot, faces in zip(shots, detected, strict=True):
        sight = Sight(faces, shot.viewpoint.tracker.update(shot.offset_s, faces))
        sights.append(sight)
        views += [(shot.image, sight, face, worth) for face, worth in _choose(shot, sight)]

    for start in range(0, len(views), _VIEWS_AT_ONCE):
        batch = views[start : start + _VIEWS_AT_ONCE]
        points = np.array([sight.faces.points_xy[face] for _, sight, face, _ in batch])
        with timed("embed"):
            embeddings = encoder.embed(encoder.crops([image for image, *_ in batch], points))
        for (_, sight, face, worth), embedding in zip(batch, embeddings, strict=True):
            vector, changed = sight.tracks[face].evidence.add(embedding, worth)
            sight.looks.append(Look(face, vector, changed))
    return sights


def _choose(shot: Shot, sight: Sight) -> list[tuple[int, float]]:
    """The faces to embed and their promise. In a crowd, those that waited longest go first."""
    faces, tracks = sight.faces, sight.tracks
    usable = (faces.width >= shot.viewpoint.min_face_px) & (faces.score >= _MIN_VIEW_SCORE)
    place = faces.centre_xy / shot.image.shape[1::-1]
    for zone in shot.viewpoint.ignore:
        usable &= ~((place >= zone[:2]) & (place <= zone[2:])).all(axis=1)
    worth = promise(faces).tolist()
    wanted = [
        face
        for face in np.flatnonzero(usable).tolist()
        if tracks[face].evidence.wants(shot.offset_s, worth[face], tracks[face].shaky)
    ]
    wanted.sort(key=lambda face: (tracks[face].evidence.viewed_s, -worth[face]))
    del wanted[_MAX_VIEWS_A_FRAME:]
    for face in wanted:
        tracks[face].evidence.take(shot.offset_s, worth[face])
    return [(face, worth[face]) for face in wanted]
