"""Weighs the centres, so that strangers of every kind come near a template equally often.

How many people lie around a centre says little. Older people are few in most crowds, for example,
and yet an embedder finds them more alike than others.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from watchlist.arrays import Bools, Floats, Ints
from watchlist.calibration.clusters import Clusters
from watchlist.calibration.sample import Sample, some
from watchlist.gallery import evm

# The share of pairs that is counted. At a rarer one, a small subgroup has too few.
_RATE = 1e-2
# Short lists decide there, and long ones this many of a subgroup's own deviations further out. Less
# lets babies, whose scores vary most, set the threshold for all; more takes them far below.
_DEPTHS = np.array([0, 4], np.float32)
# A subgroup's cost is its rate to this power. Less lets a few stay above the rest.
_POWER = 6
# The rate among n people counts as 1 + this/√n times itself, since the weights fit their chance
# too. Less leaves the strangers of small subgroups above the rest; more takes them far below.
_DOUBT = 5
# Pulls the weights toward their mean. Less follows chance; more leaves the subgroups uneven.
_RIDGE = 0.2
# These three are in deviations of strangers' scores. This rise makes a rate e times greater.
_TAIL_SCALE = 0.5
# Pairs this near the threshold count in part, which makes a rate smooth.
_SOFTNESS = 0.2
# How much people's room differs at the start, when all weights are alike.
_FIRST_SPREAD = 0.3
# More steps hardly change the rates.
_STEPS = 200
# These bound the time and memory. A larger subgroup is compared in parts.
_MOST_PEOPLE, _MOST_AT_ONCE = 20_000, 600


@dataclass(frozen=True)
class _Peers:
    """People of one subgroup: their photos x their templates, and `Space.likeness` of each."""

    scores: Floats
    probes: Floats
    templates: Floats

    @classmethod
    def of(cls, sample: Sample, clusters: Clusters, rows: Ints) -> Self:
        probes = clusters.space.project(sample.stills[rows])
        templates = clusters.space.project(sample.templates[1][rows])
        scores = evm.score(probes @ templates.T, 1, np.ones(1, np.float32))
        scores[sample.same(rows, rows)] = -np.inf
        return cls(scores, clusters.likeness(probes, rows), clusters.likeness(templates, rows))

    def weighed(self, weights: Floats) -> Floats:
        return self.scores - (self.probes @ weights)[:, None] - self.templates @ weights

    def cost(self, weights: Floats, thresholds: Floats) -> Floats:
        """The cost, which is lowest at `_RATE`, and then its slope by each threshold and weight.

        One term rises with false alarms, and the other with the score that a match needs.
        """
        size = len(self.scores)
        passing = expit((self.weighed(weights) - thresholds[:, None, None]) / _SOFTNESS)
        each = (1 + _DOUBT / math.sqrt(size)) / (_RATE * size**2)
        times = each * passing.sum(axis=(1, 2), dtype=float)
        needed = thresholds + (self.probes.mean(axis=0) + self.templates.mean(axis=0)) @ weights
        cost = np.sum(times**_POWER / _POWER + needed / _TAIL_SCALE)

        edge, steepness = passing * (1 - passing), times ** (_POWER - 1) * each / _SOFTNESS
        by_probe = 1 / (size * _TAIL_SCALE) - steepness[:, None] * edge.sum(axis=2)
        by_template = 1 / (size * _TAIL_SCALE) - steepness[:, None] * edge.sum(axis=1)
        by_weight = by_probe.sum(axis=0) @ self.probes + by_template.sum(axis=0) @ self.templates
        return np.concatenate([[cost], by_probe.sum(axis=1), by_weight])


def level(sample: Sample, clusters: Clusters, people: Bools) -> Floats:
    """`Space.weights`, from the marked people."""
    chosen = np.isin(np.arange(len(people)), some(np.flatnonzero(people), _MOST_PEOPLE))
    peers = [
        _Peers.of(sample, clusters, part)
        for rows in sample.by_subgroup(chosen)
        for part in np.array_split(rows, math.ceil(len(rows) / _MOST_AT_ONCE))
    ]
    if not peers or not len(clusters.space.centres):
        return clusters.space.weights
    # Scores become deviations. Likeness is scaled so that weights start at 1, and move no mean.
    deviation = float(np.median([_deviation(each.scores) for each in peers]))
    likeness = np.vstack([each.probes for each in peers])
    usual, scale = likeness.mean(axis=0), _FIRST_SPREAD / float(likeness.sum(axis=1).std())
    scaled = [
        _Peers(p.scores / deviation, scale * (p.probes - usual), scale * (p.templates - usual))
        for p in peers
    ]
    return deviation * scale * _cheapest_weights(scaled)


def _cheapest_weights(peers: list[_Peers]) -> Floats:
    """Found together with one threshold for each of the `_DEPTHS`, which all subgroups share."""
    count, depths = peers[0].probes.shape[1], len(_DEPTHS)
    scores = [each.weighed(np.ones(count, np.float32)) for each in peers]
    deviations = np.array(list(map(_deviation, scores)), np.float32)
    wider = np.outer(deviations - np.median(deviations), _DEPTHS)

    def cost(values: Floats) -> tuple[float, Floats]:
        thresholds, weights = np.split(values.astype(np.float32), [depths])
        costs = [p.cost(weights, thresholds - own) for p, own in zip(peers, wider, strict=True)]
        mean, uneven = np.mean(costs, axis=0), weights - weights.mean()
        mean[-count:] += 2 * _RIDGE * uneven / count
        return mean[0] + _RIDGE * np.mean(uneven**2), mean[1:]

    # The cost is gentle below the rate and steep above it, so the search starts below.
    threshold = np.quantile(np.concatenate(scores, axis=None), 1 - _RATE / 3)
    start = np.r_[[threshold] * depths, np.ones(count)]
    bounds = [(None, None)] * depths + [(0, None)] * count
    best = minimize(cost, start, jac=True, bounds=bounds, options={"maxiter": _STEPS})
    return np.asarray(best.x[depths:], np.float32)


def _deviation(scores: Floats) -> float:
    return float(scores[np.isfinite(scores)].std())
