"""Makes a profile from a folder of people."""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from watchlist.arrays import Bools, Floats
from watchlist.calibration.dataset import ENROLLED_PHOTOS, Dataset, Stills, embed_photos
from watchlist.calibration.pairs import best_scores, different_people
from watchlist.calibration.probes import Probes
from watchlist.calibration.simulate import Scene
from watchlist.calibration.studio import Studio
from watchlist.errors import DataError
from watchlist.gallery.profile import Kind, Profile, Space
from watchlist.gallery.tail import Tail
from watchlist.recognition.views import RULE
from watchlist.vision.encoder import Encoder

MIN_PEOPLE, MAX_PEOPLE = 300, 10_000

# Each person walks through one scene, chosen with these odds. The first is the poorest.
SCENES = {
    Scene(18, 32, frames=16, blur_px=(0.4, 1.1), crf=28): 3,
    Scene(24, 56, frames=24, blur_px=(0.4, 1.4), crf=30): 3,
    Scene(44, 90, frames=16, blur_px=(0.4, 1.8), noise=(1, 6), crf=23): 3,
    Scene(46, 50, frames=80, blur_px=(0.4, 1.4), crf=28): 1,
}


@dataclass(frozen=True)
class Sample:
    """A data set as the daemon sees it: as templates, as stills and as passages."""

    data: Dataset
    stills: Stills
    probes: dict[Kind, Probes]
    poorest: Probes
    encoder: str

    @classmethod
    def take(cls, data: Dataset, encoder: Encoder, cache: Path | None) -> Self:
        """Embed the photos, and film one passage for each person."""
        if not MIN_PEOPLE <= len(data.names) <= MAX_PEOPLE:
            raise DataError(
                f"calibration takes {MIN_PEOPLE} to {MAX_PEOPLE:,} people, each in a folder of "
                f"their own, and this data set has {len(data.names):,}"
            )
        stills = embed_photos(data, encoder, data.number < ENROLLED_PHOTOS, cache)
        studio = Studio(data, stills, encoder, cache)
        photos = np.flatnonzero(data.probe_photos)
        odds = np.array(list(SCENES.values()))
        scene_of = np.random.RandomState(0).choice(len(odds), len(photos), p=odds / odds.sum())
        passages = [
            studio.passages(photos[scene_of == index], scene) for index, scene in enumerate(SCENES)
        ]
        probes: dict[Kind, Probes] = {
            "stills": Probes.of_stills(data, stills, data.probe_photos),
            "passages": Probes.join(passages),
        }
        return cls(data, stills, probes, passages[0], encoder.fingerprint)

    def templates(self, photos: int = ENROLLED_PHOTOS) -> Floats:
        """Everyone's template from up to this many photos."""
        return self.stills.enrolled(self.data, photos)


def held_out(data: Dataset) -> Bools:
    """The people whom a profile never sees, so that they can check it.

    In LFW they are those with fewer than four photos whose name starts with A to F. In any other
    data set they are a third of the people, picked by a hash of the name.
    """
    if data.is_lfw:
        return np.array(
            [n[0] in "ABCDEF" and c < 4 for n, c in zip(data.names, data.counts, strict=True)]
        )
    return np.array([zlib.crc32(name.encode(errors="replace")) % 3 == 0 for name in data.names])


def fit_profile(sample: Sample, people: Bools) -> Profile:
    """A profile from the marked people alone, from every pair of different ones among them."""
    people = people & sample.templates().any(axis=1)
    stills, poorest = (p.only(people[p.person]) for p in (sample.probes["stills"], sample.poorest))
    if len(stills.vectors) < MIN_PEOPLE / 2 or not len(poorest.vectors):
        raise DataError(f"only {len(stills.vectors)} people to fit on show a face")
    space = Space.fit(stills.vectors, [poorest.vectors])
    templates = sample.templates()
    strangers = different_people(space, templates)[:, people]

    def tail(kind: Kind, allowance: float, among: Bools | bool = True) -> Tail:
        probes = sample.probes[kind]
        probes = probes.only(people[probes.person] & probes.seen & among)
        scores = best_scores(space, probes, templates[people], allowance)
        return Tail.fit(scores[strangers[probes.person]])

    passages = sample.probes["passages"]
    large = np.bincount(passages.owner, ~passages.small, len(passages)) > 0
    allowance = 0.0
    if large.any() and (passages.seen & ~large).any():
        upper, lower = tail("passages", 0, large), tail("passages", 0, ~large)
        rate = 10 * max(upper.lowest_measured_rate, lower.lowest_measured_rate)
        allowance = max(upper.score_at(rate) - lower.score_at(rate), 0.0)
    tails = {kind: tail(kind, allowance) for kind in sample.probes}
    source = "LFW" if sample.data.is_lfw else "a folder"
    origin = f"{people.sum():,} people of {source}, with simulated passages"
    return Profile(sample.encoder, RULE, origin, space, tails, allowance)
