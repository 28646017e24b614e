"""A walk test on one camera: what the real decision made of each volunteer."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from watchlist.arrays import Floats
from watchlist.compute.backend import Image
from watchlist.gallery.evm import psi
from watchlist.gallery.matcher import Match, Matcher
from watchlist.recognition.causes import ADVICE, FaceQuality
from watchlist.recognition.evidence import picture_worth
from watchlist.recognition.observe import Observation
from watchlist.recognition.passages import Sighting
from watchlist.recognition.views import View
from watchlist.recognition.watcher import Watcher, decide
from watchlist.vision.encoder import Encoder
from watchlist.vision.quality import CLEAR_SCORE, sharpness, turn, view_quality
from watchlist.vision.track import Track

# A nose's tip stands about this many eye distances in front of the eyes.
_NOSE_DEPTH = 0.45
# A track is measured again when a view is worth this many times more. Less costs more crops.
_BETTER_VIEW = 1.1
# A missed volunteer's closest face is taken for theirs if a stranger would come as close in fewer
# than this share of trials. Otherwise the cause is judged from all the faces seen.
_BY_CHANCE = 0.1


@dataclass(eq=False)
class _TrackRecord:
    """What is kept of any face: when it came, and how good its best view was."""

    first_s: float
    quality: FaceQuality
    worth: float
    clear: bool = False
    compared: bool = False
    other_entry: bool = False
    """Whether it has passed for a listed person. If so, it is nobody else's closest face."""


@dataclass
class _Volunteer:
    entry: str
    template: Floats | None
    """None if the camera does not watch for them."""
    cosine: float = -math.inf
    best: Match | None = None
    track: _TrackRecord | None = None
    alarm_s: float | None = None
    delay_s: float | None = None


class CameraTrial:
    """It runs the daemon's decision, and keeps numbers only: no picture, and nobody's vector."""

    def __init__(
        self, encoder: Encoder, matcher: Matcher, watcher: Watcher, entries: Sequence[str]
    ) -> None:
        self._encoder, self._matcher, self._watcher = encoder, matcher, watcher
        roster, watched = matcher.roster, matcher.scope(watcher.lists).active
        self._volunteers = {
            entry: _Volunteer(
                entry, next(iter(roster.templates[watched & (roster.ids == entry.encode())]), None)
            )
            for entry in entries
        }
        self._in_view = WeakKeyDictionary[Track, _TrackRecord]()
        self._tracks: list[_TrackRecord] = []
        self.passages = self.other_alarms = 0

    def take(self, observation: Observation, image: Image | None) -> None:
        """Decide on the next observation. `image` is its frame's, if it has faces."""
        self._measure(observation, image)
        (decision,) = decide(self._matcher, [(self._watcher, observation)])
        tracks = {id(each.view): self._in_view[each.track] for each in observation.views}
        self.passages += decision.passages
        for sighting in decision.sightings:
            self._compare(sighting, tracks[id(sighting.probe.view)])
        for probe, match in decision.alarms:
            volunteer = self._volunteers.get(match.entry)
            if volunteer is None:
                self.other_alarms += 1
            elif volunteer.alarm_s is None:
                volunteer.alarm_s = observation.offset_s
                volunteer.delay_s = observation.offset_s - tracks[id(probe.view)].first_s

    def typical_face(self) -> FaceQuality | None:
        """The median of each measure, over the best view of every face that was seen."""
        measures = [astuple(track.quality) for track in self._tracks]
        return FaceQuality(*np.median(measures, axis=0).tolist()) if measures else None

    def outcome(self, entry: str, camera_fault: str | None = None) -> dict[str, Any]:
        """A volunteer's row. `camera_fault` is the cause of a miss, if the reader found one."""
        volunteer = self._volunteers[entry]
        found, best, track = volunteer.alarm_s is not None, volunteer.best, volunteer.track
        theirs = found or self._is_surely_theirs(volunteer)
        face = track.quality if track and theirs else self.typical_face()
        cause = None if found else self._cause(volunteer, camera_fault, theirs, face)
        return {
            "found": found,
            "offset_s": _rounded(volunteer.alarm_s),
            "delay_s": _rounded(volunteer.delay_s),
            "psi": psi(best.score) if best else None,
            "threshold": psi(best.threshold) if best else None,
            "rarity": best.rarity if best else None,
            "face": {name: round(value, 2) for name, value in vars(face).items()} if face else None,
            "face_is_theirs": theirs,
            "cause": cause,
            "advice": ADVICE[cause] if cause else None,
        }

    def _measure(self, observation: Observation, image: Image | None) -> None:
        faces = observation.faces
        qualities = view_quality(faces).tolist()
        for face, (track, worth) in enumerate(zip(observation.tracks, qualities, strict=True)):
            view = View(observation.offset_s, faces.xyxy[face], worth, image, faces.points_xy[face])
            record = self._in_view.get(track)
            if record is None:
                record = _TrackRecord(view.offset_s, self._quality(view), picture_worth(view))
                self._in_view[track] = record
                self._tracks.append(record)
            elif picture_worth(view) > _BETTER_VIEW * record.worth:
                record.quality, record.worth = self._quality(view), picture_worth(view)
            record.clear |= bool(faces.score[face] >= CLEAR_SCORE)

    def _quality(self, view: View) -> FaceQuality:
        points_xy = view.points_xy
        crop = self._encoder.backend.pixels(self._encoder.align([view.image], points_xy[None])[0])
        across, down = points_xy[1] - points_xy[0]
        quarter = len(crop) // 4
        return FaceQuality(
            view.width,
            turn_degrees=math.degrees(math.atan(abs(turn(points_xy[None])[0]) / _NOSE_DEPTH)),
            tilt_degrees=abs(math.degrees(math.atan2(down, across))),
            sharpness=sharpness(crop),
            brightness=float(crop[quarter:-quarter, quarter:-quarter].mean()),
        )

    def _compare(self, sighting: Sighting, track: _TrackRecord) -> None:
        probe, top = sighting.probe, sighting.match
        passed = top if top and top.passes else None
        track.compared = True
        track.other_entry |= passed is not None
        (projected,) = self._matcher.profile.space.project(probe.vector[None])
        for volunteer in self._volunteers.values():
            if passed and passed.entry == volunteer.entry:
                _offer(volunteer, passed, track)
            elif volunteer.template is not None and volunteer.alarm_s is None:
                # Judging costs a pass over the whole list, so only a new closest face gets one.
                cosine = float(volunteer.template @ projected)
                if cosine > volunteer.cosine:
                    lists, crowd = self._watcher.lists, self._watcher.strangers.crowd
                    own = self._matcher.judge(
                        probe.vector, probe.small, lists, entry=volunteer.entry, crowd=crowd
                    )
                    if own and (own.passes or not track.other_entry):
                        volunteer.cosine = cosine
                        _offer(volunteer, own, track)

    def _is_surely_theirs(self, volunteer: _Volunteer) -> bool:
        best, track = volunteer.best, volunteer.track
        if not (best and track) or best.rarity >= 1 or (track.other_entry and not best.passes):
            return False
        each_stranger = best.rarity / self._matcher.scope(self._watcher.lists).size
        return each_stranger * max(self.passages, 1) < _BY_CHANCE

    def _cause(
        self,
        volunteer: _Volunteer,
        camera_fault: str | None,
        theirs: bool,
        face: FaceQuality | None,
    ) -> str:
        if volunteer.template is None:
            return "other-list"
        if volunteer.best and volunteer.best.passes:
            return "other-entry"
        if camera_fault:
            return camera_fault
        typical = self.typical_face()
        if not (face and typical):
            return "no-face"
        # One view is measured roughly. If theirs shows no fault, the camera's many faces may.
        if fault := face.fault() or typical.fault():
            return fault
        if theirs:
            return "photo"
        left_out = sum(track.clear and not track.compared for track in self._tracks)
        return "filtered" if 2 * left_out >= len(self._tracks) else "not-seen"


def _offer(volunteer: _Volunteer, match: Match, track: _TrackRecord) -> None:
    """Keep the match that comes farthest above its threshold, or nearest to it."""
    best = volunteer.best
    if best is None or match.score - match.threshold > best.score - best.threshold:
        volunteer.best, volunteer.track = match, track


def _rounded(seconds: float | None) -> float | None:
    return None if seconds is None else round(seconds, 3)
