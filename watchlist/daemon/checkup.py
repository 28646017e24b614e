"""Watches one camera for a while as the daemon would, and says how well it serves."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import cv2
import numpy as np

from watchlist.arrays import Pixels
from watchlist.compute.backend import Frame
from watchlist.compute.clock import Sampler
from watchlist.compute.source import Demand, Source
from watchlist.daemon.health import FeedHealth
from watchlist.daemon.orientation import Orientation
from watchlist.daemon.plan import CameraPlan
from watchlist.errors import VideoError
from watchlist.gallery.matcher import Matcher
from watchlist.recognition.observe import replay
from watchlist.recognition.watcher import decide
from watchlist.text import counted
from watchlist.vision.blanking import MAYBE_A_FACE, blanked
from watchlist.vision.encoder import Encoder
from watchlist.vision.track import Track

GOOD_FACE_PX = 48
# A face's box is about 0.75 as wide as it is high: 0.63 at half the width, and 0.92 at twice.
_USUAL_FACE, _SQUEEZED_BELOW, _STRETCHED_ABOVE = 0.75, 0.69, 0.86
# Recorders halve a side of the picture. So the shape of the whole is a second sign.
_HALF_WIDE_BELOW, _HALF_HIGH_ABOVE = 0.95, 2.0
_HALF_OF_16_9 = (0.85, 0.92)
_SHAPES = {"4:3": 4 / 3, "16:9": 16 / 9}
# Longer than most cameras' time between key frames, and short of what the daemon calls frozen.
_UNCHANGED_S = 10
# Smaller pictures cost about as much to decode as a sub-stream does.
_WORTH_A_SUB_STREAM_PX = 1280 * 720
# Patches of colour along a snapshot's longer side: enough for doors, too few for any face.
_SNAPSHOT_CELLS = 32
_ZONE_COLOUR = (40, 40, 230)

Grade = Literal["ok", "warning", "failed"]


@dataclass(frozen=True)
class Finding:
    """Only what has `failed` stops the daemon from doing its job."""

    verdict: Grade
    subject: str
    detail: str


class Checkup:
    """`run` it, and then ask for the `snapshot`. It stores nothing, and raises no real alarm."""

    def __init__(self, plan: CameraPlan, encoder: Encoder, side: int | None) -> None:
        self._plan, self._encoder, self._side = plan, encoder, side
        self._subject = f"camera {plan.source.name}"
        self._health = FeedHealth(started=0)
        self._orientation = Orientation(encoder.detector, plan.source.rotate, thrifty=False)
        self._last: Frame | None = None
        self._failure = ""
        self._widest: dict[Track, float] = {}
        self._face_shapes: list[float] = []
        self._compared = self._alarms = 0

    def run(self, seconds: float, matcher: Matcher | None) -> list[Finding]:
        """The camera's own finding, and then its sub-stream's if it has one."""
        observer, watcher = self._plan.recognisers()
        frames = self._frames(seconds)
        for seen in replay(self._encoder, frames, self._side, self._plan.fps, observer):
            for track, width in zip(seen.tracks, seen.faces.width.tolist(), strict=True):
                self._widest[track] = max(self._widest.get(track, 0), width)
            heights = seen.faces.xyxy[:, 3] - seen.faces.xyxy[:, 1]
            self._face_shapes += (seen.faces.width / heights).tolist()
            self._compared += len(seen.views)
            if matcher:
                self._alarms += len(decide(matcher, [(watcher, seen)])[0].alarms)
        if self._failure or not self._last:
            return [Finding("failed", self._subject, self._failure)]
        height, width = self._last.image().shape[:2]
        verdict, detail = self._judge(self._last.offset_s, width / height)
        detail = f"{width}x{height}; {detail}"
        if sub := self._plan.sub_stream:
            return [Finding(verdict, self._subject, detail), self._sub_stream(sub, width * height)]
        if self._plan.source.kind == "stream" and width * height > _WORTH_A_SUB_STREAM_PX:
            detail += "; set `motion_url` to its sub-stream, to save most of its decoding"
        return [Finding(verdict, self._subject, detail)]

    def snapshot(self) -> Pixels | None:
        """The last picture, too blurred to show anyone, with the ignore zones drawn."""
        if not self._last:
            return None
        pixels = self._encoder.backend.pixels(self._last.image())
        (faces,) = replace(self._encoder.detector, min_score=MAYBE_A_FACE).in_frames([pixels])
        picture = blanked(pixels, faces[:0], faces.xyxy, _SNAPSHOT_CELLS)
        height, width = picture.shape[:2]
        for zone in self._plan.ignore_zones:
            left, top, right, bottom = np.multiply(zone, [width, height] * 2).astype(int).tolist()
            inside = picture[top:bottom, left:right]
            inside[:] = inside // 2 + np.array(_ZONE_COLOUR, np.uint8) // 2
            cv2.rectangle(picture, (left, top), (right, bottom), _ZONE_COLOUR, 2)
        return picture

    def _frames(self, seconds: float) -> Iterator[Frame]:
        source = self._plan.source
        demand = Demand(Sampler(self._plan.fps).period_s)
        try:
            for frame in self._encoder.backend.decode(source, demand):
                self._last = frame
                self._health.saw(frame.thumbnail(), frame.offset_s)
                self._health.watched(frame.offset_s)
                self._orientation.check(frame, frame.offset_s)
                yield frame
                if frame.offset_s >= seconds:
                    return
        except VideoError as error:
            self._failure = source.problem(error)

    def _judge(self, end_s: float, shape: float) -> tuple[Grade, str]:
        if (state := self._health.judge(end_s).state) != "ok":
            return "failed", f"the picture is {state}"
        if self._orientation.advice:
            return "failed", self._orientation.advice
        if aspect := self._true_aspect(shape):
            return "warning", f'it looks out of proportion; if so, set `aspect: "{aspect}"`'
        if self._plan.source.live and self._health.unchanged_s(end_s) >= _UNCHANGED_S:
            return "warning", "the picture does not change at all, and may be frozen"
        if not self._widest:
            return "warning", "no face was seen, so walk past and try again"
        # The upper quartile, since a broken track leaves pieces that never came close.
        width = np.quantile(list(self._widest.values()), 0.75)
        if width < GOOD_FACE_PX:
            advice = f"move it closer or zoom in, toward {GOOD_FACE_PX} px"
            return "warning", f"faces reach only {width:.0f} px, so {advice}"
        if not self._compared:
            return (
                "warning",
                "faces were seen, and none compared; see `min_face` and `ignore_zones`",
            )
        raised = f"; `run` would raise {counted(self._alarms, 'alarm')}" if self._alarms else ""
        return "ok", f"faces reach {width:.0f} px, which is large enough{raised}"

    def _true_aspect(self, shape: float) -> str | None:
        """The `aspect` to set, if one side of the picture seems to have been halved."""
        if self._plan.source.aspect:
            return None
        face = float(np.median(self._face_shapes)) if self._face_shapes else None
        if self._plan.source.rotate % 180:  # Take both as they are before the turn.
            face, shape = _USUAL_FACE**2 / face if face else None, 1 / shape
        if face is None:
            return "16:9" if _HALF_OF_16_9[0] < shape < _HALF_OF_16_9[1] else None
        if face < _SQUEEZED_BELOW and shape < _HALF_WIDE_BELOW:
            shape *= 2
        elif face > _STRETCHED_ABOVE and shape > _HALF_HIGH_ABOVE:
            shape /= 2
        else:
            return None
        return min(_SHAPES, key=lambda name: abs(_SHAPES[name] - shape))

    def _sub_stream(self, source: Source, main_px: int) -> Finding:
        subject = f"{self._subject}'s motion_url"
        try:
            height, width = next(self._encoder.backend.decode(source)).image().shape[:2]
        except VideoError as error:
            problem = source.problem(error)
            return Finding("warning", subject, f"{problem}; so the main stream is decoded in full")
        if width * height * 2 > main_px:
            return Finding("warning", subject, f"{width}x{height}, which is too large to save much")
        return Finding("ok", subject, f"{width}x{height}")
