"""From a batch of frames to alarms."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from watchlist.arrays import Floats
from watchlist.daemon.annotate import Annotator
from watchlist.daemon.camera import Offer
from watchlist.daemon.metrics import Metrics
from watchlist.gallery.evm import psi
from watchlist.gallery.matcher import Candidates, Match, Matcher
from watchlist.gallery.store.records import Alarm, new_id
from watchlist.vision.encoder import Encoder
from watchlist.vision.observe import Look, Shot, Sight, observe
from watchlist.vision.photos import jpeg


class Analysis:
    """Hands each alarm to `raise_alarm`, with the person's name and a JPEG of the face."""

    def __init__(
        self,
        encoder: Encoder,
        side: int,
        metrics: Metrics,
        raise_alarm: Callable[[Alarm, str, bytes], None],
        annotators: Mapping[str, Annotator],
    ) -> None:
        self._encoder, self._side, self._metrics = encoder, side, metrics
        self._raise_alarm, self._annotators = raise_alarm, annotators

    def run(self, offers: Sequence[Offer], matcher: Matcher) -> None:
        """Analyse frames from any cameras together."""
        metrics = self._metrics
        with metrics.stage.labels("convert").time():
            shots = [
                Shot(o.camera.viewpoint, o.offset_s, o.frame and o.frame.image()) for o in offers
            ]
        sights = observe(self._encoder, shots, self._side, lambda s: metrics.stage.labels(s).time())
        with metrics.stage.labels("match").time():
            matches = _match(offers, sights, matcher)
        metrics.batch.labels("frames").observe(len(offers))
        if looks := sum(len(sight.looks) for sight in sights):
            metrics.batch.labels("faces").observe(looks)

        for offer, shot, sight, found in zip(offers, shots, sights, matches, strict=True):
            camera, captured = offer.camera, offer.frame.captured if offer.frame else time.time()
            offer.analysed.set()
            metrics.passages.labels(camera.name).inc(camera.encounters.newcomers(sight))
            for look, match in camera.encounters.update(offer.offset_s, sight, found):
                metrics.alarms.labels(camera.name).inc()
                face = jpeg(self._encoder.portrait(look.view.image, look.view.points_xy))
                alarm = _alarm(camera.name, captured, look, match, matcher)
                self._raise_alarm(alarm, match.name, face)
            if not offer.frame:
                continue
            metrics.frames.labels(camera.name, "analysed").inc()
            metrics.frame_age.observe(time.time() - captured)
            if annotator := self._annotators.get(camera.name):
                pixels = self._encoder.backend.pixels(shot.image)
                annotator.add(offer.offset_s, pixels, sight.faces, camera.encounters.named(sight))


def _match(
    offers: Sequence[Offer], sights: list[Sight], matcher: Matcher
) -> list[list[Candidates]]:
    """Each look's candidates, with one matrix product for all cameras that share their lists."""
    vectors: dict[tuple[str, ...], list[Floats]] = defaultdict(list)
    for offer, sight in zip(offers, sights, strict=True):
        vectors[offer.camera.plan.lists] += [look.vector for look in sight.looks]
    found = {
        lists: iter(matcher.candidates(np.array(rows), lists)) for lists, rows in vectors.items()
    }
    return [
        [next(found[offer.camera.plan.lists]) for _ in sight.looks]
        for offer, sight in zip(offers, sights, strict=True)
    ]


def _alarm(camera: str, captured: float, look: Look, match: Match, matcher: Matcher) -> Alarm:
    return Alarm(
        id=new_id(),
        entry=match.entry,
        camera=camera,
        time=round(captured, 3),
        offset_s=round(look.view.offset_s, 3),
        psi=psi(match.score),
        threshold=psi(match.threshold),
        box=look.view.xyxy.round().astype(int).tolist(),
        rarity=match.rarity,
        far=matcher.far,
        profile=matcher.profile.id,
    )
