"""What calibration learns about where people lie: centres, their weights and shared directions."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support.fakes import vectors
from tests.support.samples import EVERYONE, HELD, PEOPLE, made_up, seen
from watchlist.arrays import unit
from watchlist.calibration.clusters import Clusters
from watchlist.calibration.fit import fit_profile
from watchlist.calibration.rates import measure
from watchlist.calibration.sample import MIN_GROUP


def test_no_centre_is_made_of_a_few_people():
    few = seen(vectors(1, 9).repeat(10 * (MIN_GROUP - 1), axis=0), 1, noise=0.1)
    people = np.r_[np.arange(400), 400 + np.arange(len(few)) // 10]
    clusters = Clusters.fit(vectors(400), few, people)
    assert len(clusters.space.centres)
    members = (
        clusters.space.project(np.vstack([vectors(400), few])) @ clusters.space.centres.T
    ).argmax(1)
    assert min(len(set(people[members == centre])) for centre in set(members)) >= MIN_GROUP


@pytest.mark.parametrize(("photos", "named"), [(40, False), (100, False), (40, True)])
def test_someone_with_many_photos_becomes_neither_a_centre_nor_a_direction(photos, named):
    people, rows = vectors(PEOPLE), np.flatnonzero(~HELD)[:photos]
    famous = people[rows[0]].copy()
    # Named repeats are varied enough to pass for different people.
    people[rows] = seen(famous[None].repeat(photos, axis=0), 5, noise=1.2 if named else 0.3)
    repeats = [(rows[0], row) for row in rows[1:]] if named else ()
    space = fit_profile(made_up(people, repeats), ~HELD).space
    assert len(space.centres) > 10
    assert (space.centres @ space.project(famous)).max() < 0.5
    assert abs(unit(space.nuisance) @ unit(famous - space.mean)).max() < 0.5


def test_a_direction_that_many_people_share_counts_for_less():
    beard = vectors(1, 7)[0] - vectors(1, 8)[0]
    people = unit(vectors(PEOPLE) + np.where(EVERYONE % 2, 0.3, -0.3)[:, None] * beard)
    space = Clusters.fit(people, seen(people, 1), np.r_[EVERYONE, EVERYONE]).space

    def lean(space):
        return np.abs(space.project(people) @ unit(beard)).mean()

    assert lean(space) < lean(replace(space, nuisance=space.nuisance[:0])) / 2


def test_a_small_subgroup_that_looks_alike_alarms_no_more_than_the_target():
    old = EVERYONE % 10 == 1
    people = vectors(PEOPLE)
    people[old, 64:] *= 0.6
    people[old] = unit(unit(people[old]) + 0.45 * vectors(1, 7))
    labels = np.where(old, "old", "young").astype(object)
    plain = replace(made_up(people), groups=np.full(PEOPLE, "adults", object))

    def times_target(sample):
        rates = measure(fit_profile(sample, ~HELD), replace(plain, groups=labels), HELD, sizes=[1])
        stills = [r for r in rates.groups if (r.kind, r.target) == ("stills", 0.01)]
        return {r.group: r.realised / r.target for r in stills}

    blind, told = times_target(plain), times_target(replace(plain, subgroups=labels))
    assert blind["old"] > 2
    assert told["old"] < 1.2
    assert told["young"] > 0.5
