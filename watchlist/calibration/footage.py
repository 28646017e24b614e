"""Calibrates on a site's own recordings. Passers-by stay in memory, and leave one number."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse.csgraph import connected_components

from watchlist.arrays import Bools, Floats
from watchlist.calibration.appearances import Appearances
from watchlist.calibration.contest import Contest
from watchlist.calibration.rates import Rates, tally
from watchlist.calibration.sample import MIN_GROUP
from watchlist.compute.backend import Batch
from watchlist.compute.source import Source
from watchlist.errors import DataError
from watchlist.gallery.profile import Profile
from watchlist.gallery.traits import Traits
from watchlist.progress import each
from watchlist.recognition.fusion import Person
from watchlist.recognition.observe import replay
from watchlist.recognition.watcher import probes_in
from watchlist.settings import Settings
from watchlist.text import counted
from watchlist.vision.encoder import Encoder
from watchlist.vision.quality import ENROL_MIN_PX

# Every pair is scored, so memory grows with the square of this.
MAX_PASSAGES = 5000
# A track with a single probe is mostly a fragment of another.
_FEWEST_PROBES = 2
# Glimpses and reflections, whose quality is below this share of the median, are too unlike their
# person to be recognised as a repeat.
_LEAST_QUALITY = 0.25
# With fewer pairs expected above a threshold, the footage says nothing about it.
_FEWEST_PAIRS = 5


@dataclass
class Visit:
    """One person's probes, and the template that their best view would give if it were enrolled."""

    vectors: list[Floats]
    small: list[bool]
    quality: float
    template: Floats


def watch(
    sources: Sequence[Source], encoder: Encoder, settings: Settings, traits: Traits
) -> list[Visit]:
    """The passages in the recordings that show a face well enough to enrol, up to the limit."""
    most = -(-MAX_PASSAGES // len(sources))

    def one(source: Source) -> list[Visit]:
        vectors: dict[Person, list[Floats]] = defaultdict(list)
        small: dict[Person, list[bool]] = defaultdict(list)
        best: dict[Person, tuple[float, Batch]] = {}
        frames = encoder.backend.decode(source)
        observations = replay(encoder, frames, settings.detection.side, settings.fps)
        for probe in probes_in(observations, traits):
            person, view = probe.person, probe.view
            vectors[person].append(probe.vector)
            small[person].append(probe.small)
            if view.width >= ENROL_MIN_PX and view.quality > best.get(person, (0.0, None))[0]:
                best[person] = view.quality, encoder.crops([view.image], view.points_xy[None])
            if len(best) == most:
                break
        return [
            Visit(vectors[p], small[p], quality, encoder.templates(crop, encoder.embed(crop))[0])
            for p, (quality, crop) in best.items()
            if len(vectors[p]) >= _FEWEST_PROBES
        ]

    return [visit for found in each(one, sources, "Watching recordings") for visit in found]


def calibrate_site(base: Profile, visits: list[Visit]) -> tuple[Profile, Rates]:
    """Raise the base profile's thresholds by as much as this site's strangers outscore its tail.

    Earlier footage may have been of a harder camera, so what it added stays. Each person is scored
    against the others as if those were listed from this footage, so whether someone is on the real
    list makes no difference. The rates are from fitting on half of the people, and checking on the
    others.
    """
    people = _one_each(base, visits)
    if len(people) < MIN_GROUP:
        raise DataError(
            f"the footage shows {counted(len(people), 'different person')} with a face "
            f"of {ENROL_MIN_PX} px or more, and {MIN_GROUP} are needed"
        )
    everyone, templates = np.arange(len(people)), np.array([p.template for p in people])
    passages = Appearances(
        everyone,
        np.concatenate([person.vectors for person in people]),
        everyone.repeat([len(person.vectors) for person in people]),
        np.concatenate([person.small for person in people]),
    )

    def contest(profile: Profile, marked: Bools) -> Contest:
        passing = passages.only(marked)
        same = np.arange(len(passing.owner)), passing.probed
        return Contest.of(profile, "passages", passing, everyone, templates, same)

    def fitted(marked: Bools) -> Profile:
        scored = contest(base, marked)
        scores = scored.appearances.best(scored.scores)[:, marked]
        # A repeat visitor who went unnoticed makes fewer than one pair in each person's row, so a
        # quantile that has two in each row is out of their reach.
        pairs, share = scores[np.isfinite(scores)], min(2 / marked.sum(), 0.1)
        safe_share = share * (1 - 1 / np.sqrt(share * len(pairs)))
        shift = float(np.quantile(pairs, 1 - safe_share) - base.tails["passages"].score_at(share))
        if base.site_shift and shift <= base.site_shift:
            return base
        origin = f"{base.origin.partition(';')[0]}; site footage of {marked.sum():,} people"
        return replace(base, origin=origin, site_shift=max(shift, 0.0))

    halves = everyone % 2 == 0, everyone % 2 == 1
    rates = tally(((None, 1, contest(fitted(half), ~half)) for half in halves), sizes=(1, 10, 100))
    pairs = len(people) * (len(people) - 1)
    rates = [replace(r, extrapolated=r.target / r.list_size * pairs < _FEWEST_PAIRS) for r in rates]
    return fitted(np.ones(len(people), bool)), Rates(rates, [], [])


def _one_each(base: Profile, visits: list[Visit]) -> list[Visit]:
    """The longest visit of each person, in the order seen."""
    if not visits:
        return []
    least = _LEAST_QUALITY * np.median([visit.quality for visit in visits])
    visits = [visit for visit in visits if visit.quality >= least]
    faces = base.space.project(np.array([visit.template + visit.vectors[-1] for visit in visits]))
    _, person = connected_components(faces @ faces.T >= base.traits.listed, directed=False)
    by_length = sorted(range(len(visits)), key=lambda index: len(visits[index].vectors))
    longest = {person[index]: index for index in by_length}
    return [visits[index] for index in sorted(longest.values())]
