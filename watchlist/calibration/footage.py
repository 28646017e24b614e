"""Calibrates on a site's own recordings. Passers-by stay in memory, and leave one number."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse.csgraph import connected_components

from watchlist.arrays import Bools, Floats
from watchlist.calibration.pairs import best_scores
from watchlist.calibration.probes import Probes
from watchlist.calibration.rates import Rate, Trial, pool
from watchlist.compute.backend import Batch
from watchlist.compute.source import Source
from watchlist.errors import DataError
from watchlist.gallery import crowd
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

MIN_PEOPLE, MAX_PASSAGES = 20, 5000
_FEWEST_LOOKS = 2
_FEWEST_PAIRS = 5
# Lower than for photos, since a repeat visitor in poor video is less like themself.
_SAME_VISITOR_COSINE = 0.55


@dataclass
class Passage:
    """One person's looks, and the template that their best view would give if it were enrolled."""

    looks: list[Floats]
    promise: float
    template: Floats
    small_looks: int = 0
    """How many of the first looks were small ones."""


def watch(sources: Sequence[Source], encoder: Encoder, settings: Settings) -> list[Passage]:
    """The passages in the recordings that show a face well enough to enrol, up to the limit."""
    most = -(-MAX_PASSAGES // len(sources))

    def one(source: Source) -> list[Passage]:
        looks: dict[Person, list[Floats]] = defaultdict(list)
        small = Counter[Person]()
        best: dict[Person, tuple[float, Batch]] = {}
        frames = encoder.backend.decode(source)
        for look in probes_in(
            replay(encoder, frames, settings.detection.side, settings.fps), Traits()
        ):
            looks[look.person].append(look.vector)
            small[look.person] += look.small
            view, (promise, _) = look.view, best.get(look.person, (0.0, None))
            if view.width >= ENROL_MIN_PX and view.quality > promise:
                best[look.person] = view.quality, encoder.crops([view.image], view.points_xy[None])
            if len(best) == most:
                break
        return [
            Passage(
                looks[person],
                promise,
                encoder.templates(crop, encoder.embed(crop))[0],
                small[person],
            )
            for person, (promise, crop) in best.items()
            if len(looks[person]) >= _FEWEST_LOOKS
        ]

    return [passage for found in each(one, sources, "Watching recordings") for passage in found]


def calibrate_site(base: Profile, passages: list[Passage]) -> tuple[Profile, list[Rate]]:
    """Raise the base profile's thresholds by as much as this site's strangers outscore its tail.

    Each person is scored against the others as if those were listed from this footage, so whether
    someone is on the real list makes no difference. The rates are from fitting on half of the
    people, and checking on the pairs that this leaves.
    """
    people = _one_each(base, passages)
    if len(people) < MIN_PEOPLE:
        raise DataError(
            f"the footage shows {counted(len(people), 'different person')} with a face "
            f"of {ENROL_MIN_PX} px or more, and {MIN_PEOPLE} are needed"
        )
    scores, everyone = _scores(base, people), np.arange(len(people))
    different = everyone[:, None] != everyone

    def fitted(marked: Bools) -> Profile:
        # A repeat visitor who went unnoticed makes fewer than one pair in each person's row, so a
        # quantile that has two in each row is out of their reach.
        pairs, share = scores[different & np.outer(marked, marked)], min(2 / marked.sum(), 0.1)
        safe_share = share * (1 - 1 / np.sqrt(share * len(pairs)))
        shift = np.quantile(pairs, 1 - safe_share) - base.tails["passages"].score_at(share)
        origin = f"{base.origin.partition(';')[0]}; site footage of {marked.sum():,} people"
        return replace(base, origin=origin, site_shift=max(float(shift), 0.0))

    trials = (
        Trial(
            fitted(half),
            "passages",
            1,
            scores,
            different & ~half[:, None],
            everyone,
            everyone,
            np.empty(0),
        )
        for half in (everyone % 2 == 0, everyone % 2 == 1)
    )
    rates = [
        replace(
            rate, extrapolated=rate.target / rate.list_size * int(different.sum()) < _FEWEST_PAIRS
        )
        for rate in pool(trials, len(people), sizes=(1, 10, 100))
    ]
    return fitted(everyone >= 0), rates


def _one_each(base: Profile, passages: list[Passage]) -> list[Passage]:
    """The longest passage of each person, in the order seen."""
    if not passages:
        return []
    # Glimpses and reflections are too unlike their person to be recognised as a repeat.
    least = np.median([passage.promise for passage in passages]) / 4
    passages = [passage for passage in passages if passage.promise >= least]
    views = base.space.project(np.array([[p.template, p.looks[-1]] for p in passages]).sum(axis=1))
    _, person = connected_components(views @ views.T >= _SAME_VISITOR_COSINE, directed=False)
    by_length = sorted(range(len(passages)), key=lambda index: len(passages[index].looks))
    return [passages[index] for index in sorted({person[i]: i for i in by_length}.values())]


def _scores(base: Profile, people: list[Passage]) -> Floats:
    """Passages x templates, each after the crowd that had passed before it is taken off."""
    templates = np.array([person.template for person in people])
    everyone, others = np.arange(len(people)), ~np.eye(len(people), dtype=bool)
    probes = Probes(
        everyone,
        np.concatenate([person.looks for person in people]),
        everyone.repeat([len(person.looks) for person in people]),
        np.concatenate([np.arange(len(p.looks)) < p.small_looks for p in people]),
    )
    last = np.array([p.looks[-1] for p in people]) @ base.space.place(templates).T * others
    before = np.cumsum(others, axis=0) - others
    shared = crowd.excess((np.cumsum(last, axis=0) - last) / np.maximum(before, 1), before)
    return best_scores(base.space, probes, templates, base.small_allowance, less=shared)
