"""Turns decisions into the alarms that are stored, and into counts of passages."""

from dataclasses import replace
from weakref import WeakKeyDictionary

from watchlist.daemon.metrics import Metrics
from watchlist.daemon.recorder import Recorder
from watchlist.gallery.evm import psi
from watchlist.gallery.matcher import Matcher
from watchlist.recognition.evidence import Best, Evidence
from watchlist.recognition.passages import Decision
from watchlist.recognition.views import View
from watchlist.store.footfall import Footfall
from watchlist.store.records import Alarm, new_id
from watchlist.vision.encoder import Encoder
from watchlist.vision.photos import jpeg
from watchlist.vision.portrait import portrait


class Alarms:
    """Belongs to the analysis loop, and never makes it wait."""

    def __init__(self, encoder: Encoder, recorder: Recorder, metrics: Metrics) -> None:
        self._encoder, self._recorder, self._metrics = encoder, recorder, metrics
        self._improvable = WeakKeyDictionary[Best, tuple[Alarm, bytes]]()
        self.footfall = Footfall()

    def take(self, camera: str, captured: float, decision: Decision, matcher: Matcher) -> None:
        """Count the decision on a frame that arrived at `captured`, and raise its alarms."""
        if decision.passages:
            self._metrics.passages.labels(camera).inc(decision.passages)
            self.footfall.count(camera, captured, matcher.far, decision.passages)
        for probe, evidence in decision.raised:
            self._metrics.alarms.labels(camera).inc()
            view, match = probe.view, evidence.match
            alarm = Alarm(
                id=new_id(),
                entry=match.entry,
                camera=camera,
                time=round(captured, 3),
                offset_s=round(view.offset_s, 3),
                psi=psi(match.score),
                threshold=psi(match.threshold),
                box=_box(view),
                rarity=match.rarity,
                far=matcher.far,
                profile=matcher.profile.id,
            )
            face = self._face(view)
            self._improvable[evidence.alarm] = alarm, face
            self._recorder.submit(alarm, match.name, face)
        for evidence in decision.improved:
            self._improve(evidence)

    def _improve(self, evidence: Evidence) -> None:
        (alarm, face), match = self._improvable[evidence.alarm], evidence.match
        alarm = replace(
            alarm, psi=psi(match.score), threshold=psi(match.threshold), rarity=match.rarity
        )
        if evidence.view:
            alarm, face = replace(alarm, box=_box(evidence.view)), self._face(evidence.view)
        self._improvable[evidence.alarm] = alarm, face
        self._recorder.improve(alarm, face)

    def _face(self, view: View) -> bytes:
        return jpeg(portrait(self._encoder.detector, view.image, view.points_xy))


def _box(view: View) -> list[int]:
    return [round(edge) for edge in view.xyxy.tolist()]
