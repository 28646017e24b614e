"""How many listed people the daemon finds in simulated passages, and at what false alarm rate."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from watchlist.arrays import Floats, Ints, Pixels
from watchlist.calibration.dataset import ENROLLED_PHOTOS, Stills, encode_central
from watchlist.calibration.fit import held_out
from watchlist.calibration.pairs import different_people
from watchlist.calibration.probes import Probes
from watchlist.calibration.rates import count_interval
from watchlist.calibration.simulate import Scene
from watchlist.calibration.studio import Studio
from watchlist.errors import DataError
from watchlist.eval import curves
from watchlist.gallery.crowd import Crowd
from watchlist.gallery.matcher import Matcher
from watchlist.gallery.profile import Profile
from watchlist.gallery.roster import Roster
from watchlist.progress import each
from watchlist.vision.photos import decode_photo, jpeg, read_photo


@dataclass(frozen=True)
class Outcome:
    """One scene's result. All rates are fractions."""

    scene: str
    listed: int
    strangers: int
    target: float
    found: float
    realised: float
    interval: tuple[float, float]
    best_frame_found: float | None = None
    """By the best cosine of any frame, with its threshold set on these very strangers."""


class Experiment:
    """Everyone with four photos is listed, and the people held out of profiles are strangers.

    With `photo_px`, enrolment photos are first shrunk until the face is that wide.
    """

    def __init__(
        self,
        studio: Studio,
        profile: Profile,
        far: float,
        most_strangers: int | None = None,
        photo_px: int | None = None,
    ) -> None:
        data, stills = studio.data, studio.stills
        self._studio, self._far = studio, far
        self._listed = np.flatnonzero(data.counts > ENROLLED_PHOTOS)
        different = different_people(profile.space, stills.enrolled(data))[:, self._listed]
        strangers = np.flatnonzero(held_out(data) & different.all(axis=1))[:most_strangers]
        if not len(self._listed) or not len(strangers):
            raise DataError(
                "passages need people with four photos to list, and others as strangers"
            )
        self._walkers = np.flatnonzero(data.probe_photos)[np.r_[self._listed, strangers]]
        if photo_px:
            stills = self._from_poor_photos(photo_px)
        roster = Roster.of(stills.enrolled(data)[self._listed], profile.space)
        self._matcher = Matcher(profile, roster, "passages", far, studio.encoder.backend.product)
        self._plain = replace(stills, templates=stills.vectors).enrolled(data)[self._listed]

    def run(self, scene: Scene, seed: int = 0, best_frame: bool = False) -> Outcome:
        """Film everyone once, in a seeded order, and decide as the daemon does."""
        order = np.random.RandomState(seed).permutation(len(self._walkers))
        photos, known = self._walkers[order], order < len(self._listed)
        alarms = self._decide(self._studio.passages(photos, scene, seed))
        found = [row in raised for row, raised in zip(order, alarms, strict=True)]
        false = np.array([bool(raised) for raised in alarms], float)[~known]
        low, high = count_interval(false, false.sum())
        outcome = Outcome(
            str(scene),
            len(self._listed),
            len(false),
            self._far,
            float(np.mean(np.array(found)[known])),
            float(false.mean()),
            (low / len(false), high / len(false)),
        )
        if best_frame:
            probes = self._studio.passages(photos, scene, seed, every_frame=True)
            outcome = replace(outcome, best_frame_found=self._by_best_frame(probes, order))
        return outcome

    def _decide(self, probes: Probes) -> list[set[int]]:
        """The rows of the list that each passage raises an alarm for."""
        crowd, alarms = Crowd(), []
        for looks in probes.looks():
            vectors, small = probes.vectors[looks], probes.small[looks].tolist()
            candidates = zip(self._matcher.candidates(vectors), small, strict=True)
            matches = (found.best(crowd, is_small) for found, is_small in candidates)
            alarms.append({int(match.entry) for match in matches if match and match.alarming})
            if len(looks) and not alarms[-1]:
                crowd.add(vectors[-1])
        return alarms

    def _by_best_frame(self, probes: Probes, order: Ints) -> float | None:
        cosines = probes.vectors @ self._plain.T
        best = np.array([cosines[looks].max(axis=0, initial=-np.inf) for looks in probes.looks()])
        known = order < len(self._listed)
        hits = curves.hits(best[known], order[known])
        return curves.dir_at(hits, best[~known].max(axis=1), self._far)

    def _from_poor_photos(self, face_px: int) -> Stills:
        data, stills = self._studio.data, self._studio.stills
        enrolled = np.isin(data.person, self._listed) & (data.number < ENROLLED_PHOTOS)
        photos = np.flatnonzero(enrolled & stills.found).tolist()

        def poor(photo: int) -> tuple[Floats, Floats, Floats] | None:
            scale = face_px / (stills.xyxy[photo, 2] - stills.xyxy[photo, 0])
            image = _shrunk(read_photo(data.paths[photo]).pixels, float(scale))
            return encode_central(self._studio.encoder, image, enrol=True)

        vectors, templates = np.zeros((2, *stills.vectors.shape), np.float32)
        for photo, row in zip(photos, each(poor, photos, "Spoiling photos"), strict=True):
            if row:
                vectors[photo], templates[photo], _ = row
        return replace(stills, vectors=vectors, templates=templates)


def _shrunk(pixels: Pixels, scale: float) -> Pixels:
    small = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return decode_photo(jpeg(np.asarray(cv2.GaussianBlur(small, (0, 0), 0.6), np.uint8)), "").pixels
