"""From video frames to embedded views: detect, track, and embed the views worth having."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field

import numpy as np

from watchlist.arrays import Floats
from watchlist.compute.backend import Frame, Image
from watchlist.compute.clock import Sampler
from watchlist.recognition.views import SMALL_PX, View, ViewChooser
from watchlist.vision.encoder import Encoder
from watchlist.vision.faces import Faces
from watchlist.vision.quality import CLEAR_SCORE, view_quality
from watchlist.vision.track import Track, Tracker

MIN_FACE_PX = 16
# More would let one crowded frame hold up every other camera. The rest get their turn next.
_MAX_VIEWS_A_FRAME = 32
# Bounds the memory for crops.
_VIEWS_AT_ONCE = 64
# Holds a small face, and the margin that its portrait needs.
_PATCH_PX = 112
_NO_FACES = Faces(np.empty((0, 4)), np.empty((0, 5, 2)), np.empty(0))


@dataclass(eq=False)
class Observer:
    """One camera's tracks and limits. `ignore` holds xyxy boxes, as shares of the picture."""

    tracker: Tracker = field(default_factory=Tracker)
    min_face_px: float = MIN_FACE_PX
    ignore: Sequence[tuple[float, float, float, float]] = ()
    choosers: dict[Track, ViewChooser] = field(default_factory=dict)

    @property
    def quiet(self) -> bool:
        """Whether frames in which nothing moves may be left out."""
        return not self.tracker.tracks


@dataclass(frozen=True)
class CameraFrame:
    """A frame to analyse, in its camera's order. With no image, the video has ended."""

    observer: Observer
    offset_s: float
    image: Image | None


@dataclass(frozen=True)
class EmbeddedView:
    """A view that was worth embedding. It is `glimpsed` if it is small and early in its track."""

    track: Track
    view: View
    glimpsed: bool
    embedding: Floats


@dataclass(frozen=True)
class Observation:
    """What one frame showed. Its views may be of small faces in earlier frames."""

    offset_s: float
    faces: Faces
    tracks: list[Track]
    """One for each face."""
    views: list[EmbeddedView]


_Due = tuple[Track, View, bool]


def observe(
    encoder: Encoder,
    frames: Sequence[CameraFrame],
    side: int | None = None,
    timed: Callable[[str], AbstractContextManager[object]] = nullcontext,
) -> list[Observation]:
    """Analyse frames from any cameras as one batch. How they are batched changes no result."""
    with timed("detect"):
        images = [frame.image for frame in frames if frame.image is not None]
        detected = iter(encoder.detector.in_frames(images, side))
    steps = []
    for frame in frames:
        observer, ended = frame.observer, frame.image is None
        due = []
        for track in observer.tracker.drop_lost(math.inf if ended else frame.offset_s):
            chooser = observer.choosers.pop(track)
            due += [(track, view, chooser.glimpsed(view)) for view in chooser.release()]
        faces = _NO_FACES if ended else next(detected)
        tracks = observer.tracker.update(frame.offset_s, faces)
        steps.append((frame.offset_s, faces, tracks, due + _choose(encoder, frame, faces, tracks)))

    with timed("embed"):
        embeddings = iter(_embed(encoder, [view for *_, due in steps for _, view, _ in due]))
    return [
        Observation(offset_s, faces, tracks, [EmbeddedView(*d, next(embeddings)) for d in due])
        for offset_s, faces, tracks, due in steps
    ]


def replay(
    encoder: Encoder,
    frames: Iterable[Frame],
    side: int | None = None,
    fps: float = 0,
    observer: Observer | None = None,
) -> Iterator[Observation]:
    """Observe one camera at `fps` frames a second, or all of them for 0, to its end."""
    sampler, offset_s = Sampler(fps), 0.0
    observer = observer or Observer(Tracker(sampler.period_s))
    for frame in frames:
        if sampler.takes(frame.offset_s):
            offset_s = frame.offset_s
            yield from observe(encoder, [CameraFrame(observer, offset_s, frame.image())], side)
    yield from observe(encoder, [CameraFrame(observer, offset_s, None)], side)


def _choose(encoder: Encoder, frame: CameraFrame, faces: Faces, tracks: list[Track]) -> list[_Due]:
    """The views to embed. In a crowd, the tracks that have waited longest go first."""
    if frame.image is None or not len(faces):
        return []
    observer = frame.observer
    choosers = [observer.choosers.setdefault(track, ViewChooser()) for track in tracks]
    usable = (faces.width >= observer.min_face_px) & (faces.score >= CLEAR_SCORE)
    place = faces.centre_xy / frame.image.shape[1::-1]
    for zone in observer.ignore:
        usable &= ~((place >= zone[:2]) & (place <= zone[2:])).all(axis=1)
    quality, small = view_quality(faces).tolist(), (faces.width < SMALL_PX).tolist()
    due: list[_Due] = []
    for face in sorted(np.flatnonzero(usable), key=lambda face: choosers[face].embedded_s):
        track, chooser = tracks[face], choosers[face]
        if len(due) >= _MAX_VIEWS_A_FRAME:
            break
        if chooser.wants(frame.offset_s, quality[face], small[face], track.shaky):
            image, points = frame.image, faces.points_xy[face]
            if small[face]:
                image, points = _patch(encoder, image, points)
            view = View(frame.offset_s, faces.xyxy[face], quality[face], image, points)
            ready = chooser.offer(view, small[face], track.shaky)
            due += [(track, view, chooser.glimpsed(view)) for view in ready]
    return due


def _patch(encoder: Encoder, image: Image, points_xy: Floats) -> tuple[Image, Floats]:
    """The pixels around a small face, so that a waiting view does not hold on to its frame."""
    shift = np.round(_PATCH_PX / 2 - points_xy.mean(axis=0))
    (patch,) = encoder.backend.warp([image], np.c_[np.eye(2), shift][None], (_PATCH_PX, _PATCH_PX))
    return patch, points_xy + shift


def _embed(encoder: Encoder, views: list[View]) -> list[Floats]:
    embeddings: list[Floats] = []
    for start in range(0, len(views), _VIEWS_AT_ONCE):
        batch = views[start : start + _VIEWS_AT_ONCE]
        crops = encoder.crops([v.image for v in batch], np.array([v.points_xy for v in batch]))
        embeddings.extend(encoder.embed(crops))
    return embeddings
