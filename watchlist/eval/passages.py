"""How many listed people the daemon finds in simulated passages, and at what false alarm rate."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from watchlist.arrays import Floats, Ints, Pixels
from watchlist.calibration.appearances import Appearances
from watchlist.calibration.dataset import Stills, encode_central, held_out
from watchlist.calibration.intervals import count_interval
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

# A cheap lens's softness, in pixels of the shrunken photo.
_POOR_BLUR_PX = 0.6


@dataclass(frozen=True)
class Plan:
    """Whom to list, and from what. With `photo_px`, photos are shrunk to faces that wide."""

    far: float
    photos: int
    list_size: int | None = None
    most_strangers: int | None = None
    photo_px: int | None = None


@dataclass(frozen=True)
class SceneResult:
    """One scene's result. All rates are fractions."""

    scene: str
    listed: int
    strangers: int
    target: float
    found: float
    realised: float
    interval: tuple[float, float]
    found_at_target: float | None
    """If the threshold were set on these very strangers, to realise exactly the target."""
    best_frame_found: float | None = None
    """Likewise, but by the best cosine of any frame."""


class Experiment:
    """Uses only the people held out of profiles.

    Those with a photo to spare are dealt into lists, and the others are strangers to every list.
    """

    def __init__(self, studio: Studio, profile: Profile, plan: Plan) -> None:
        data, stills = studio.data, studio.stills
        self._studio, self._profile, self._far = studio, profile, plan.far
        spare = data.counts > plan.photos
        (listed,) = np.nonzero(held_out(data) & spare)
        strangers = np.flatnonzero(held_out(data) & ~spare)[: plan.most_strangers]
        size = min(plan.list_size or len(listed), len(listed))
        if not size or not len(strangers):
            raise DataError(
                f"passages need people with {plan.photos + 1} photos to list, and others with "
                "fewer as strangers"
            )
        self._lists = np.arange(len(listed) // size * size).reshape(-1, size)
        listed = listed[: self._lists.size]
        self._walkers = np.flatnonzero(data.probe_photos)[np.r_[listed, strangers]]
        if plan.photo_px:
            stills = self._from_poor_photos(listed, plan.photos, plan.photo_px)
        self._templates = stills.enrolled(data, plan.photos)[listed]
        self._plain = replace(stills, templates=stills.vectors).enrolled(data, plan.photos)[listed]

    def run(self, scene: Scene, seed: int = 0, best_frame: bool = False) -> SceneResult:
        """Film everyone once, in a seeded order, and decide as the daemon does."""
        order = np.random.RandomState(seed).permutation(len(self._walkers))
        photos, traits = self._walkers[order], self._profile.traits
        passages = self._studio.passages(photos, scene, seed).fused(traits)
        decided = [self._decide(passages, order, rows) for rows in self._lists]
        own, false = np.concatenate([d[0] for d in decided]), np.array([d[1] for d in decided])
        alarms = (false >= 0).sum(axis=0).astype(float)
        low, high = (bound / false.size for bound in count_interval(alarms, alarms.sum()))
        outcome = SceneResult(
            str(scene),
            self._lists.shape[1],
            len(alarms),
            self._far,
            float(np.mean(own >= 0)),
            float(np.mean(false >= 0)),
            (low, min(high, 1.0)),
            curves.dir_at(own, false.ravel(), self._far),
        )
        if best_frame:
            frames = self._studio.passages(photos, scene, seed, every_frame=True).fused(traits)
            outcome = replace(outcome, best_frame_found=self._by_best_frame(frames, order))
        return outcome

    def _decide(self, passages: Appearances, order: Ints, rows: Ints) -> tuple[Floats, Floats]:
        """By how much one list's people pass as themselves, and each stranger as anyone."""
        roster = Roster.of(self._templates[rows], self._profile.space)
        product = self._studio.encoder.backend.product
        matcher = Matcher(self._profile, roster, "passages", self._far, product)
        listed, stranger = np.isin(order, rows), order >= self._lists.size
        margins = np.full(len(passages.owner), -np.inf)
        crowd = Crowd()
        for owner in np.flatnonzero((listed | stranger) & passages.seen):
            (probes,), matched = np.nonzero(passages.owner == owner), False
            for probe in probes:
                match = matcher.judge(passages.vectors[probe], passages.small[probe], crowd=crowd)
                matched |= bool(match and match.passes)
                if match and (stranger[owner] or rows[int(match.entry)] == order[owner]):
                    margins[probe] = match.score - match.threshold
            if not matched:
                matcher.add_stranger(crowd, passages.vectors[probes], passages.small[probes])
        best = passages.best(margins)
        return best[listed], best[stranger]

    def _by_best_frame(self, frames: Appearances, order: Ints) -> float | None:
        best = frames.best(frames.vectors @ self._plain.T)
        hits, strangers = [], []
        for rows in self._lists:
            listed = np.isin(order, rows)
            hits.append(curves.hits(best[listed][:, rows], order[listed] - rows[0]))
            strangers.append(best[order >= self._lists.size][:, rows].max(axis=1))
        return curves.dir_at(np.concatenate(hits), np.concatenate(strangers), self._far)

    def _from_poor_photos(self, listed: Ints, count: int, face_px: int) -> Stills:
        data, stills = self._studio.data, self._studio.stills
        enrolled = np.isin(data.person, listed) & (data.number < count)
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
    soft = np.asarray(cv2.GaussianBlur(small, (0, 0), _POOR_BLUR_PX), np.uint8)
    return decode_photo(jpeg(soft), "").pixels
