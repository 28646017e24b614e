"""Picks one person's best views from a video, as photos to enrol."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from pathlib import Path

import cv2
import numpy as np

from watchlist.arrays import Floats, Pixels, unit
from watchlist.compute.clock import Sampler
from watchlist.compute.source import parse_source
from watchlist.enrol.photo import chosen, prepare
from watchlist.enrol.request import Picture
from watchlist.errors import EntryError, PhotoError
from watchlist.vision.encoder import Encoder
from watchlist.vision.faces import Faces
from watchlist.vision.quality import CLEAR_SCORE, view_quality
from watchlist.vision.track import Track, Tracker

# Looked at on each side of the time. Longer finds closer views, and more chances to lose the face.
_AROUND_S = 3.0
# Enough to follow a walker. More frames cost time and show the same.
_FPS = 10
# Views closer in time are nearly one picture, and more than a few of one walk add nothing.
_APART_S, _MOST_VIEWS = 0.3, 3
# A view is cut out this many face widths to each side of its centre: all that a portrait needs.
_REACH = 1.8
# Timestamps are rounded, so the frame for a time may begin this much after it.
_ROUNDING_S = 0.001


@dataclass(frozen=True)
class _View:
    track: Track
    offset_s: float
    quality: float
    pixels: Pixels
    points_xy: Floats


def parse_time(text: str) -> float:
    """Seconds from `12.5`, `1:05` or `1:02:03`."""
    if not (found := re.fullmatch(r"(?:(?:(\d+):)?(\d+):)?(\d+(?:\.\d+)?)s?", text.strip())):
        raise EntryError(f"cannot read the time '{text}': write it as 12.5, 1:05 or 1:02:03")
    hours, minutes, seconds = (float(part or 0) for part in found.groups())
    return 3600 * hours + 60 * minutes + seconds


def still(encoder: Encoder, clip: Picture, at_s: float) -> Picture:
    """The frame at this time."""
    for _, image, shown in _frames(encoder, clip.path, at_s, 0):
        if shown:
            return Picture(_label(clip, at_s), clip.face, _png(image))
    raise _too_short(clip, at_s)


def best_views(encoder: Encoder, clip: Picture, at_s: float, same_track: float) -> list[Picture]:
    """Follow the face that is meant at this time, and return its best few views.

    A view whose cosine with that face is under `same_track` shows someone else.
    """
    meant, views = _follow(encoder, clip, at_s)
    face = _embedding(encoder, meant)
    picked: dict[float, Picture] = {}
    for view in sorted(views, key=lambda view: -view.quality):
        repeats = any(abs(view.offset_s - other) < _APART_S for other in picked)
        # In a crowd, a track can jump to someone else.
        if repeats or _embedding(encoder, view) @ face < same_track:
            continue
        picture = Picture(_label(clip, view.offset_s), "centre", _png(view.pixels))
        with suppress(PhotoError):
            prepare(encoder, picture)
            picked[view.offset_s] = picture
        if len(picked) == _MOST_VIEWS:
            break
    if not picked:
        raise PhotoError(f"{_label(clip, at_s)}: that face stays too small or blurred to enrol")
    return list(picked.values())


def _follow(encoder: Encoder, clip: Picture, at_s: float) -> tuple[_View, list[_View]]:
    """The view of the meant face at the time, and all the clear views on its track."""
    tracker = Tracker(1 / _FPS)
    meant: _View | None = None
    views: list[_View] = []
    for offset_s, image, shown in _frames(encoder, clip.path, at_s, _AROUND_S):
        # The same search as in a photo, so that a face's number is the one in its preview.
        faces = encoder.detector.in_photo(image)
        tracks = tracker.update(offset_s, faces)
        if shown:
            if not len(faces):
                raise PhotoError(f"{_label(clip, at_s)}: no face found")
            index = chosen(faces, Picture(_label(clip, at_s), clip.face), image.shape)
            meant = _view(image, faces, index, tracks[index], offset_s)
        for index, track in enumerate(tracks):
            if faces.score[index] >= CLEAR_SCORE and (not meant or track is meant.track):
                views.append(_view(image, faces, index, track, offset_s))
    if not meant:
        raise _too_short(clip, at_s)
    return meant, [view for view in views if view.track is meant.track]


def _frames(
    encoder: Encoder, path: Path, at_s: float, around_s: float
) -> Iterator[tuple[float, Pixels, bool]]:
    """Frames around a time, each with whether it is the one that a player shows then.

    That is the last one to begin by then: a recorder may store nothing while nothing moves.
    """
    source = parse_source(str(path))
    if source.live:
        raise PhotoError(f"{source.name}: not a video file")
    frames = encoder.backend.decode(replace(source, start_s=max(at_s - around_s, 0)))
    sampler, at_s = Sampler(_FPS), at_s + _ROUNDING_S
    for frame, following in pairwise(chain(frames, [None])):
        if frame is None or frame.offset_s > at_s + around_s:
            return
        start_s = frame.offset_s
        shown = start_s <= at_s < (following.offset_s if following else start_s + 1 / _FPS)
        if shown or (start_s >= at_s - around_s and sampler.takes(start_s)):
            yield start_s, encoder.backend.pixels(frame.image()), shown


def _view(image: Pixels, faces: Faces, index: int, track: Track, offset_s: float) -> _View:
    reach = round(_REACH * float(faces.width[index]))
    shift = np.round(reach - faces.centre_xy[index])
    patch = cv2.warpAffine(image, np.c_[np.eye(2), shift], (2 * reach, 2 * reach))
    quality = float(view_quality(faces[[index]])[0] * faces.score[index])
    points_xy = faces.points_xy[index] + shift
    return _View(track, offset_s, quality, np.asarray(patch, np.uint8), points_xy)


def _embedding(encoder: Encoder, view: _View) -> Floats:
    return unit(encoder.embed(encoder.crops([view.pixels], view.points_xy[None]))[0])


def _png(image: Pixels) -> bytes:
    return cv2.imencode(".png", image)[1].tobytes()


def _label(clip: Picture, offset_s: float) -> Path:
    return Path(f"{clip.path} at {offset_s:.1f} s")


def _too_short(clip: Picture, at_s: float) -> PhotoError:
    return PhotoError(f"{clip.path}: the video ends before {at_s:g} s")
