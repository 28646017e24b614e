"""From video frames to embedded views: detect, track, and embed the views worth having."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from watchlist.arrays import Floats
from watchlist.compute.backend import Frame, Image, Thumbnail
from watchlist.compute.clock import Sampler
from watchlist.recognition.motion import Motion
from watchlist.recognition.search import Search
from watchlist.recognition.views import SMALL_PX, View, ViewChooser
from watchlist.vision.detect import frame_scale
from watchlist.vision.encoder import Encoder
from watchlist.vision.faces import Faces
from watchlist.vision.quality import CLEAR_SCORE, UPRIGHT_SCORE, view_quality
from watchlist.vision.regions import Region
from watchlist.vision.track import Track, Tracker

MIN_FACE_PX = 16
"""A narrower face has too few pixels to say who it is."""
# More would let one crowded frame hold up every other camera. The rest get their turn next.
_MAX_VIEWS_A_FRAME = 32
# Bounds the memory for crops.
_VIEWS_AT_ONCE = 64
# Holds a small face, and the margin that its portrait needs.
_PATCH_PX = 112
# After a face, every frame is analysed for this long. A doorway that people keep coming through
# looks like flicker, and must not be left to rest between them.
_ALERT_S = 3.0


@dataclass(eq=False)
class Observer:
    """One camera's tracks and limits. `ignore` holds xyxy boxes, as shares of the picture."""

    tracker: Tracker = field(default_factory=Tracker)
    min_face_px: float = MIN_FACE_PX
    ignore: Sequence[tuple[float, float, float, float]] = ()
    choosers: dict[Track, ViewChooser] = field(default_factory=dict)
    search: Search = field(default_factory=Search)
    face_seen_s: float = -math.inf
    offset_s: float = 0.0
    """Of the last frame observed."""
    upright: bool = False
    """Whether that frame showed a face that is surely the right way up."""

    @property
    def quiet(self) -> bool:
        """Whether frames in which nothing new moves may be left out."""
        return not self.tracker.tracks and self.offset_s - self.face_seen_s > _ALERT_S


@dataclass(frozen=True)
class CameraFrame:
    """A frame to analyse, in its camera's order. With no image, the video has ended."""

    observer: Observer
    offset_s: float
    image: Image | None
    thumbnail: Thumbnail | None = None
    """Tells where the picture changed. Without it, all of the image is searched."""

    @classmethod
    def of(cls, observer: Observer, offset_s: float, frame: Frame | None) -> Self:
        """A decoded frame, or with None the end of the video."""
        if frame is None:
            return cls(observer, offset_s, None)
        return cls(observer, offset_s, frame.lazy_image(), frame.thumbnail())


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
    ended: bool = False
    """Whether this marks the end of a file or connection, and is no frame."""


_Due = tuple[Track, View, bool]
_Step = tuple[Faces, list[Track], list[_Due]]


def observe(
    encoder: Encoder,
    frames: Sequence[CameraFrame],
    side: int | None = None,
    timed: Callable[[str], AbstractContextManager[object]] = nullcontext,
) -> list[Observation]:
    """Analyse frames from any cameras as one batch. How they are batched changes no result."""
    stepped: dict[int, _Step] = {}
    with timed("detect"):
        for turn in _turns(frames):
            stepped.update(zip(turn, _step(encoder, [frames[i] for i in turn], side), strict=True))
    steps = [stepped[index] for index in range(len(frames))]

    with timed("embed"):
        embeddings = iter(_embed(encoder, [view for *_, due in steps for _, view, _ in due]))
    return [
        Observation(
            frame.offset_s,
            faces,
            tracks,
            [EmbeddedView(*each, next(embeddings)) for each in due],
            ended=frame.image is None,
        )
        for frame, (faces, tracks, due) in zip(frames, steps, strict=True)
    ]


def replay(
    encoder: Encoder,
    frames: Iterable[Frame],
    side: int | None = None,
    fps: float = 0,
    observer: Observer | None = None,
) -> Iterator[Observation]:
    """Observe one camera at `fps` frames a second, or all of them for 0, to its end."""
    sampler, motion, offset_s = Sampler(fps), Motion(), 0.0
    observer = observer or Observer(Tracker(sampler.period_s))
    for frame in frames:
        if not sampler.takes(frame.offset_s):
            continue
        offset_s = frame.offset_s
        if motion.worth_a_look(frame.thumbnail(), offset_s) or not observer.quiet:
            yield from observe(encoder, [CameraFrame.of(observer, offset_s, frame)], side)
        else:
            yield Observation(offset_s, Faces.none(), [], [])
    yield from observe(encoder, [CameraFrame(observer, offset_s, None)], side)


def _turns(frames: Sequence[CameraFrame]) -> list[list[int]]:
    """The indices of each camera's first frame, then second: each says where to search the next."""
    turns: dict[int, list[int]] = defaultdict(list)
    taken = Counter[Observer]()
    for index, frame in enumerate(frames):
        turns[taken[frame.observer]].append(index)
        taken[frame.observer] += 1
    return list(turns.values())


def _step(encoder: Encoder, frames: list[CameraFrame], side: int | None) -> Iterator[_Step]:
    """Detect, track and choose views, in one frame of each of some cameras."""
    released = [_release(frame) for frame in frames]
    regions = [_regions(frame, side) for frame in frames]
    detected = encoder.detector.in_regions([frame.image for frame in frames], regions)
    for frame, due, (faces, cut) in zip(frames, released, detected, strict=True):
        observer = frame.observer
        observer.offset_s, observer.search.leads = frame.offset_s, cut
        observer.upright = bool((faces.score >= UPRIGHT_SCORE).any())
        if len(faces):
            observer.face_seen_s = frame.offset_s
        if frame.image is None:
            observer.search = Search()
        tracks = observer.tracker.update(frame.offset_s, faces)
        yield faces, tracks, due + _choose(encoder, frame, faces, tracks)


def _release(frame: CameraFrame) -> list[_Due]:
    """The waiting views of the tracks that are lost by now."""
    observer, due = frame.observer, []
    for track in observer.tracker.drop_lost(math.inf if frame.image is None else frame.offset_s):
        if track.seen_s == observer.offset_s:
            # It was lost to a stall. If its face keeps still, only a whole search will find it.
            observer.search = Search()
        chooser = observer.choosers.pop(track)
        due += [(track, view, chooser.glimpsed(view)) for view in chooser.release()]
    return due


def _regions(frame: CameraFrame, side: int | None) -> Sequence[Region]:
    if frame.image is None:
        return []
    observer, shape = frame.observer, frame.image.shape
    return observer.search.regions(
        frame.offset_s, shape, frame.thumbnail, observer.tracker.tracks, frame_scale(shape, side)
    )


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
