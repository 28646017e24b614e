"""Runs a batch of frames from any cameras through recognition."""

import time
from collections.abc import Mapping, Sequence

from watchlist.daemon.alarms import Alarms
from watchlist.daemon.annotate import Annotator
from watchlist.daemon.metrics import Metrics
from watchlist.daemon.offer import Offer
from watchlist.gallery.matcher import Matcher
from watchlist.recognition.observe import CameraFrame, observe
from watchlist.recognition.watcher import decide
from watchlist.vision.encoder import Encoder


class Analysis:
    """Hands each decision to `alarms`."""

    def __init__(
        self,
        encoder: Encoder,
        side: int | None,
        metrics: Metrics,
        alarms: Alarms,
        annotators: Mapping[str, Annotator],
    ) -> None:
        self._encoder, self._side, self._metrics = encoder, side, metrics
        self._alarms, self._annotators = alarms, annotators

    def run(self, offers: Sequence[Offer], matcher: Matcher) -> None:
        """Analyse frames from any cameras together."""
        metrics = self._metrics
        with metrics.stage.labels("convert").time():
            frames = [CameraFrame.of(o.camera.observer, o.offset_s, o.frame) for o in offers]
        seen = observe(self._encoder, frames, self._side, lambda s: metrics.stage.labels(s).time())
        with metrics.stage.labels("match").time():
            watchers = [offer.camera.watcher for offer in offers]
            decisions = decide(matcher, list(zip(watchers, seen, strict=True)))
        metrics.batch.labels("frames").observe(len(offers))
        if probes := sum(len(decision.sightings) for decision in decisions):
            metrics.batch.labels("faces").observe(probes)

        for offer, frame, observed, decision in zip(offers, frames, seen, decisions, strict=True):
            camera = offer.camera.name
            captured = offer.frame.captured if offer.frame else time.time()
            offer.analysed.set()
            self._alarms.take(camera, captured, decision, matcher)
            if not offer.frame:
                continue
            metrics.frames.labels(camera, "analysed").inc()
            metrics.frame_age.observe(time.time() - captured)
            if annotator := self._annotators.get(camera):
                pixels = self._encoder.backend.pixels(frame.image)
                annotator.add(offer.offset_s, pixels, observed.faces, decision.named)
