"""Runs every method through the open-set protocol."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from watchlist.arrays import Bools, Floats, blend
from watchlist.calibration.dataset import Dataset, Stills, held_out
from watchlist.errors import DataError
from watchlist.eval import curves
from watchlist.eval.lfw import methods
from watchlist.eval.lfw.methods import Method, Problem
from watchlist.eval.lfw.protocol import FULL_COUNTS, Split
from watchlist.eval.lfw.scores import write_scores
from watchlist.gallery.profile import Profile

FARS = (0.001, 0.01, 0.1)
# The sweeps of the paper's figure 2: α varies at one τ, and τ at one α.
SWEEP_ALPHA, SWEEP_TAU = 0.7, 250
ALPHAS, TAUS = (0.5, 0.6, 0.7, 0.8, 0.9, 1.0), (100, 250, 500, 1000, 2000)
# Curves start at about one mistake among LFW's strangers, or among a million pairs.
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

    def __init__(
        self, data: Dataset, split: Split, stills: Stills, encoder: str, profile: Profile | None
    ) -> None:
        """`encoder` is the fingerprint. With no profile, the daemon's rule is left out."""
        if len(np.unique(data.person[split.gallery & stills.found])) < 2:
            raise DataError("fewer than two of the listed people have a face in their first photos")
        self._data, self._split, self._stills, self._profile = data, split, stills, profile
        self._encoder = encoder
        self._subjects = np.unique(data.person[split.gallery])
        self._truth = np.searchsorted(self._subjects, data.person[split.known])
        self._weights = curves.resampled(data.person[split.known], seed=0)
        self._stranger_weights = {
            name: curves.resampled(data.person[marks], seed=1)
            for name, marks in split.strangers.items()
        }

    def run(self) -> Row:
        """Every method with both kinds of template, as `--json` prints it."""
        split = self._split
        report: Row = {"counts": split.counts, "complete": split.counts == FULL_COUNTS}
        report |= {"listed": len(self._subjects), "people": len(self._data.names)}
        report |= {"undetected": int((~self._stills.found).sum())}
        report |= {"doubtful": int(split.doubtful.sum()), "encoder": self._encoder}
        report |= {"results": [], "closed_set": [], "without_doubtful": [], "profile": []}
        for name, template in product(self._methods(), ("max", "avg")):
            scored = self._summary(self._scores(name, template))
            label = {"method": name, "template": template}
            roc = curves.roc(scored.known, self._truth, CURVE_FMRS)
            report["closed_set"].append(label | self._closed(scored) | {"roc": roc})
            report["results"] += [label | self._open(scored, probes) for probes in split.strangers]
            sure = split.strangers["O3"] & ~split.doubtful
            report["without_doubtful"].append(
                label | {"probes": "O3", "dir": self._dirs(scored, sure)}
            )
            if self._profile is not None and (name, template) == ("daemon", "avg"):
                report["profile"] = self._at_profile_thresholds(scored, self._profile)
        return report | {"curve_fars": CURVE_FARS, "curve_fmrs": CURVE_FMRS}

    def write_scores(self, method: str, path: Path) -> None:
        """One method's scores with averaged templates, for bob.measure."""
        if method not in self._methods():
            raise DataError(f"there are no scores of {method} without a profile")
        write_scores(self._data, self._split, self._scores(method, "avg"), path)

    def _scores(self, method: str, template: str) -> Floats:
        """Every photo against every listed person, in the data set's order."""
        gallery = self._stills.templates if method == "daemon" else self._stills.vectors
        return self._by_subject(self._methods()[method], self._problem(gallery, template))

    def _methods(self) -> dict[str, Method]:
        named: dict[str, Method] = {
            "cos": methods.cosine,
            "lda": methods.lda,
            "evm": methods.extreme_value,
        }
        if self._profile is not None:
            named["daemon"] = partial(methods.daemon, space=self._profile.space)
        return named

    def variants(self) -> Row:
        """The paper's sweeps and its future work, which need LFW's split."""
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
            scored = self._summary(self._by_subject(method, on))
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
                "alpha": [swept(alpha, SWEEP_TAU) for alpha in ALPHAS],
                "tau": [swept(SWEEP_ALPHA, tau) for tau in TAUS],
            },
            "variants": [{"variant": name, **result} for name, result in variants.items()],
        }

    def _problem(self, gallery: Floats, template: str) -> Problem:
        data, split, stills = self._data, self._split, self._stills
        templates, people = gallery[split.gallery], data.person[split.gallery]
        if template == "avg":
            own = np.split(templates, np.searchsorted(people, self._subjects[1:]))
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

    def _by_subject(self, method: Method, problem: Problem) -> Floats:
        """A person with several templates gets the best one's score."""
        scores = method(problem)
        scores[~self._stills.found] = -np.inf
        scores[:, ~problem.templates.any(axis=1)] = -np.inf
        firsts = np.searchsorted(problem.template_people, self._subjects)
        return np.maximum.reduceat(scores, firsts, axis=1)

    def _summary(self, scores: Floats) -> _Scored:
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

    def _at_profile_thresholds(self, scored: _Scored, profile: Profile) -> list[Row]:
        """What the daemon's own thresholds give, on the strangers that no profile sees."""
        strangers = self._split.strangers["O3"] & held_out(self._data)[self._data.person]
        best = scored.best[strangers]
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
