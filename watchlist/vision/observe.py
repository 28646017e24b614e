"""From video frames to looks: detect, track, embed the better views, and fuse them."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from watchlist.arrays import Floats
from watchlist.compute.backend import Frame, Image
from watchlist.compute.clock import Sampler
from watchlist.vision.detect import FRAME_SIDE
from watchlist.vision.encoder import Encoder
from watchlist.vision.evidence import SMALL_PX, Person, View
from watchlist.vision.faces import Faces
from watchlist.vision.quality import CLEAR_SCORE, promise
from watchlist.vision.track import Track, Tracker

MIN_FACE_PX = 16
_MAX_VIEWS_A_FRAME = 32
_VIEWS_AT_ONCE = 64
_PATCH_PX = 112
_NO_FACES = Faces(np.empty((0, 4)), np.empty((0, 5, 2)), np.empty(0))


@dataclass(eq=False)
class Viewpoint:
    """One camera's tracks and limits. `ignore` holds xyxy boxes, as shares of the picture."""

    tracker: Tracker = field(default_factory=Tracker)
    min_face_px: float = MIN_FACE_PX
    ignore: Sequence[tuple[float, float, float, float]] = ()


@dataclass(frozen=True)
class Shot:
    """A frame to analyse, in its viewpoint's order. With no image, the video has ended."""

    viewpoint: Viewpoint
    offset_s: float
    image: Image | None


@dataclass(frozen=True)
class Look:
    """A moment at which someone is compared with the list, and the best view that led to it."""

    person: Person
    vector: Floats
    small: bool
    view: View


@dataclass(frozen=True)
class Sight:
    """What one shot showed. Its looks may be of small faces in earlier frames."""

    faces: Faces
    people: list[Person | None]
    """Who each face is taken to be; None until a view of its track has been embedded."""
    looks: list[Look]


def observe(
    encoder: Encoder,
    shots: Sequence[Shot],
    side: int = FRAME_SIDE,
    timed: Callable[[str], AbstractContextManager[object]] = nullcontext,
) -> list[Sight]:
    """Analyse shots from any cameras as one batch. How they are batched changes no result."""
    with timed("detect"):
        images = [shot.image for shot in shots if shot.image is not None]
        detected = iter(encoder.detector.in_frames(images, side))
    steps = []
    for shot in shots:
        tracker, ended = shot.viewpoint.tracker, shot.image is None
        lost = tracker.drop_lost(math.inf if ended else shot.offset_s)
        due = [(track, view) for track in lost for view in track.schedule.release()]
        faces = _NO_FACES if ended else next(detected)
        tracks = tracker.update(shot.offset_s, faces)
        steps.append((faces, tracks, due + _choose(encoder, shot, faces, tracks)))

    with timed("embed"):
        embeddings = iter(_embed(encoder, [view for _, _, due in steps for _, view in due]))
    sights = []
    for faces, tracks, due in steps:
        views: dict[Person, list[View]] = defaultdict(list)
        for track, view in due:
            small = track.schedule.glimpsed(view)
            views[track.evidence.add(next(embeddings), view.promise, small)].append(view)
        looks = [
            Look(p, p.vector, p.small, max(seen, key=lambda v: v.promise))
            for p, seen in views.items()
        ]
        sights.append(Sight(faces, [track.evidence.current for track in tracks], looks))
    return sights


def looks_in(
    encoder: Encoder, frames: Iterable[Frame], side: int = FRAME_SIDE, fps: float = 0
) -> Iterator[Look]:
    """Every look that one camera gives at `fps` frames a second, or from all of them for 0."""
    sampler = Sampler(fps)
    viewpoint = Viewpoint(Tracker(sampler.period_s))
    shots = (Shot(viewpoint, f.offset_s, f.image()) for f in frames if sampler.takes(f.offset_s))
    for shot in chain(shots, [Shot(viewpoint, math.inf, None)]):
        yield from observe(encoder, [shot], side)[0].looks


def _choose(
    encoder: Encoder, shot: Shot, faces: Faces, tracks: list[Track]
) -> list[tuple[Track, View]]:
    """The views to embed. In a crowd, the tracks that have waited longest go first."""
    if shot.image is None or not len(faces):
        return []
    usable = (faces.width >= shot.viewpoint.min_face_px) & (faces.score >= CLEAR_SCORE)
    place = faces.centre_xy / shot.image.shape[1::-1]
    for zone in shot.viewpoint.ignore:
        usable &= ~((place >= zone[:2]) & (place <= zone[2:])).all(axis=1)
    worth, small = promise(faces).tolist(), (faces.width < SMALL_PX).tolist()
    due: list[tuple[Track, View]] = []
    for face in sorted(np.flatnonzero(usable), key=lambda face: tracks[face].schedule.embedded_s):
        track = tracks[face]
        if len(due) >= _MAX_VIEWS_A_FRAME:
            break
        if track.schedule.wants(shot.offset_s, worth[face], small[face], track.shaky):
            image, points = shot.image, faces.points_xy[face]
            if small[face]:
                image, points = _patch(encoder, image, points)
            view = View(shot.offset_s, faces.xyxy[face], worth[face], image, points)
            due += [(track, view) for view in track.schedule.offer(view, small[face], track.shaky)]
    return due


def _patch(encoder: Encoder, image: Image, points_xy: Floats) -> tuple[Image, Floats]:
    """The pixels around a small face, so that a waiting view does not hold on to its frame."""
    shift = np.round(_PATCH_PX / 2 - points_xy.mean(axis=0))
    (patch,) = encoder.backend.warp([image], np.c_[np.eye(2), shift][None], (_PATCH_PX, _PATCH_PX))
    return patch, points_xy + shift


def _embed(encoder: Encoder, views: list[View]) -> list[Floats]:
    batches = (
        views[start : start + _VIEWS_AT_ONCE] for start in range(0, len(views), _VIEWS_AT_ONCE)
    )
    crops = (
        encoder.crops([v.image for v in b], np.array([v.points_xy for v in b])) for b in batches
    )
    return [embedding for batch in crops for embedding in encoder.embed(batch)]
