"""Runs every method through the LFW open-set protocol."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from watchlist.arrays import Bools, Floats, blend
from watchlist.calibration.dataset import Dataset, Stills
from watchlist.calibration.fit import held_out
from watchlist.eval import curves
from watchlist.eval.lfw import methods
from watchlist.eval.lfw.methods import Method, Problem
from watchlist.eval.lfw.protocol import FULL_COUNTS, Split
from watchlist.gallery.profile import Profile

FARS = (0.001, 0.01, 0.1)
ALPHAS, TAUS = (0.5, 0.6, 0.7, 0.8, 0.9, 1.0), (100, 250, 500, 1000, 2000)
CURVE_FARS = np.geomspace(2e-4, 0.999, 60).tolist()
CURVE_FMRS = np.geomspace(1e-6, 0.999, 60).tolist()
_RANKS_KEPT = 100

Row = dict[str, Any]


@dataclass(frozen=True)
class _Scored:
    """One method's scores: the known probes' against every subject, and each photo's best."""

    known: Floats
    hits: Floats
    best: Floats


class Evaluation:
    """A face that was not detected is a miss if it is known, and raises no alarm if not."""

    def __init__(self, data: Dataset, split: Split, stills: Stills, profile: Profile) -> None:
        self._data, self._split, self._stills, self._profile = data, split, stills, profile
        self._subjects = np.unique(data.person[split.gallery])
        self._truth = np.searchsorted(self._subjects, data.person[split.known])
        self._weights = curves.resampled(data.person[split.known], seed=0)
        self._stranger_weights = {
            name: curves.resampled(data.person[marks], seed=1)
            for name, marks in split.strangers.items()
        }

    def run(self) -> Row:
        """The object that `eval lfw --json` prints."""
        split = self._split
        report: Row = {"counts": split.counts, "complete": split.counts == FULL_COUNTS}
        report |= {"undetected": int((~self._stills.found).sum())}
        report |= {"results": [], "closed_set": [], "without_doubtful": []}
        named: dict[str, Method] = {
            "cos": methods.cosine,
            "lda": methods.lda,
            "evm": methods.extreme_value,
            "daemon": partial(methods.daemon, space=self._profile.space),
        }
        for (name, method), template in product(named.items(), ("max", "avg")):
            gallery = self._stills.templates if name == "daemon" else self._stills.vectors
            scored = self._score(method, self._problem(gallery, template))
            label = {"method": name, "template": template}
            roc = curves.roc(scored.known, self._truth, CURVE_FMRS)
            report["closed_set"].append(label | self._closed(scored) | {"roc": roc})
            report["results"] += [label | self._open(scored, probes) for probes in split.strangers]
            sure = split.strangers["O3"] & ~split.doubtful
            report["without_doubtful"].append(
                label | {"probes": "O3", "dir": self._dirs(scored, sure)}
            )
        report["profile"] = self._at_profile_thresholds(scored)
        report |= self._variants()
        return report | {"curve_fars": CURVE_FARS, "curve_fmrs": CURVE_FMRS}

    def _variants(self) -> Row:
        data, split, stills = self._data, self._split, self._stills
        problem = self._problem(stills.vectors, "avg")
        # Trained on every photo of the people with two or three, none of whom O2 has.
        others = (split.training & ~split.gallery | split.known_unknown) & stills.found
        people = data.person[others]
        disjoint = replace(
            problem,
            training=stills.vectors[others],
            training_people=people,
            training_classes=people,
        )

        def row(method: Method, on: Problem = problem, probes: str = "O3") -> Row:
            scored = self._score(method, on)
            return self._closed(scored) | self._open(scored, probes)

        def swept(alpha: float, tau: int) -> Row:
            return {"alpha": alpha, "tau": tau} | row(
                partial(methods.extreme_value, alpha=alpha, tau=tau)
            )

        variants = {
            "evm, libMR's form": row(methods.libmr),
            "evm in LDA space": row(methods.extreme_value, problem.in_lda_space()),
            "Z-norm": row(methods.z_norm),
            "evm, trained on other people": row(methods.extreme_value, disjoint, "O2"),
            "lda, trained on other people": row(methods.lda, disjoint, "O2"),
        }
        return {
            "sweeps": {
                "alpha": [swept(a, 250) for a in ALPHAS],
                "tau": [swept(0.7, t) for t in TAUS],
            },
            "variants": [{"variant": name, **result} for name, result in variants.items()],
        }

    def _problem(self, gallery: Floats, template: str) -> Problem:
        data, split, stills = self._data, self._split, self._stills
        templates, people = gallery[split.gallery], data.person[split.gallery]
        if template == "avg":
            own = np.split(templates, len(self._subjects))
            templates = np.array([blend(photos) for photos in own])
            people = self._subjects
        training = split.training & stills.found
        classes = np.where(split.gallery, data.person, -1)[training]
        return Problem(
            stills.vectors,
            templates,
            people,
            stills.vectors[training],
            data.person[training],
            classes,
        )

    def _score(self, method: Method, problem: Problem) -> _Scored:
        scores = method(problem)
        scores[~self._stills.found] = scores[:, ~problem.templates.any(axis=1)] = -np.inf
        step = len(problem.templates) // len(self._subjects)
        scores = np.maximum.reduce([scores[:, photo::step] for photo in range(step)])
        known = scores[self._split.known]
        return _Scored(known, curves.hits(known, self._truth), scores.max(axis=1))

    def _closed(self, scored: _Scored) -> Row:
        cmc = curves.cmc(scored.known, self._truth)[:_RANKS_KEPT].tolist()
        interval = curves.share_interval(np.isfinite(scored.hits), self._weights)
        return {"rank1": cmc[0], "rank1_interval": interval, "cmc": cmc}

    def _dirs(self, scored: _Scored, strangers: Bools) -> Row:
        rates = curves.curve(scored.hits, scored.best[strangers], list(FARS))
        return dict(zip(map(str, FARS), rates, strict=True))

    def _open(self, scored: _Scored, probes: str) -> Row:
        strangers = self._split.strangers[probes]
        samples = scored.hits, self._weights, scored.best[strangers], self._stranger_weights[probes]
        dirs = self._dirs(scored, strangers)
        return {
            "probes": probes,
            "rank1": float(np.isfinite(scored.hits).mean()),
            "dir": dirs,
            "dir_interval": {
                far: None if rate is None else curves.dir_interval(*samples, float(far))
                for far, rate in dirs.items()
            },
            "curve": curves.curve(scored.hits, scored.best[strangers], CURVE_FARS),
        }

    def _at_profile_thresholds(self, scored: _Scored) -> list[Row]:
        """What the daemon's own thresholds give, on the strangers that no profile sees."""
        strangers = self._split.strangers["O3"] & held_out(self._data)[self._data.person]
        best, profile = scored.best[strangers], self._profile
        return [
            {
                "id": profile.id,
                "target": far,
                "strangers": len(best),
                "realised": float(np.mean(best >= threshold)) if len(best) else None,
                "dir": float(np.mean(scored.hits >= threshold)),
            }
            for far in FARS
            for threshold in [profile.threshold("stills", far, len(self._subjects))]
        ]
