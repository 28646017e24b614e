"""Turns decisions into the alarms that are stored."""

from watchlist.daemon.metrics import Metrics
from watchlist.daemon.recorder import Recorder
from watchlist.gallery.evm import psi
from watchlist.gallery.matcher import Matcher
from watchlist.recognition.passages import Decision
from watchlist.store.footfall import Footfall
from watchlist.store.records import Alarm, new_id
from watchlist.vision.encoder import Encoder
from watchlist.vision.photos import jpeg
from watchlist.vision.portrait import portrait


class Alarms:
    """Belongs to the analysis loop, and never makes it wait."""

    def __init__(self, encoder: Encoder, recorder: Recorder, metrics: Metrics) -> None:
        self._encoder, self._recorder, self._metrics = encoder, recorder, metrics
        self.footfall = Footfall()

    def take(self, camera: str, captured: float, decision: Decision, matcher: Matcher) -> None:
        """Count the decision on a frame that arrived at `captured`, and raise its alarms."""
        self._metrics.passages.labels(camera).inc(decision.passages)
        if decision.passages:
            self.footfall.count(camera, captured, matcher.far, decision.passages)
        for probe, match in decision.alarms:
            self._metrics.alarms.labels(camera).inc()
            view = probe.view
            alarm = Alarm(
                id=new_id(),
                entry=match.entry,
                camera=camera,
                time=round(captured, 3),
                offset_s=round(view.offset_s, 3),
                psi=psi(match.score),
                threshold=psi(match.threshold),
                box=view.xyxy.round().astype(int).tolist(),
                rarity=match.rarity,
                far=matcher.far,
                profile=matcher.profile.id,
            )
            face = jpeg(portrait(self._encoder.detector, view.image, view.points_xy))
            self._recorder.submit(alarm, match.name, face)
