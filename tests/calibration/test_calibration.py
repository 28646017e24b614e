from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.support.fakes import PROFILE, vectors
from watchlist.arrays import unit
from watchlist.calibration.dataset import Dataset, Stills
from watchlist.calibration.fit import Sample, fit_profile, held_out
from watchlist.calibration.footage import Passage, calibrate_site
from watchlist.calibration.probes import Probes
from watchlist.calibration.rates import check
from watchlist.errors import DataError

PEOPLE = 1500


def views(people, seed, noise=0.5):
    return unit(people + noise * vectors(len(people), seed))


def made_up(people):
    """One photo of each person, and a passage of four looks."""
    everyone = np.arange(len(people))
    paths = [Path(f"{n}/1.jpg") for n in everyone]
    data = Dataset([str(n) for n in everyone], paths, everyone, np.zeros_like(everyone))
    photos = views(people, 1)
    passages = Probes(
        everyone,
        views(people.repeat(4, axis=0), 2, noise=1),
        everyone.repeat(4),
        np.zeros(4 * len(people), bool),
    )
    probes = {"stills": Probes(everyone, photos, everyone, everyone < 0), "passages": passages}
    return Sample(data, Stills(photos, photos, np.zeros((len(people), 4))), probes, passages, "e")


def test_the_rate_holds_on_unseen_people_and_repeated_looks_cost_a_higher_threshold():
    sample = made_up(vectors(PEOPLE))
    held = held_out(sample.data)
    profile = fit_profile(sample, ~held)
    rates = [r for r in check(sample, [(profile, held)]) if r.target / r.list_size >= 1e-3]
    assert len(rates) == 6
    assert all(0.4 < rate.realised / rate.target < 1.3 for rate in rates)
    assert profile.threshold("passages", 0.01, 10) > profile.threshold("stills", 0.01, 10) + 0.5


def test_held_out_people_and_double_identities_do_not_reach_the_profile():
    people = vectors(PEOPLE)
    held = held_out(made_up(people).data)
    profile = fit_profile(made_up(people), ~held)
    people[held] = vectors(held.sum(), 7)
    assert fit_profile(made_up(people), ~held).id == profile.id
    people[:50] = people[50:100]
    doubled = fit_profile(made_up(people), ~held).threshold("stills", 0.01, 600)
    assert doubled == pytest.approx(profile.threshold("stills", 0.01, 600), abs=1)


def filmed(people, camera, seed=0):
    looks = [unit(views(people, seed + n) + camera * vectors(1, 99)) for n in range(1, 5)]
    return [Passage(list(own[1:]), 1, own[0]) for own in zip(*looks, strict=True)]


def test_footage_raises_the_threshold_for_passages_and_repeat_visitors_do_not():
    people = vectors(150, 50)
    once = filmed(people, camera=0.55)
    site, rates = calibrate_site(PROFILE, once)
    assert site.site_shift > 1
    assert rates[0].realised < rates[0].target
    assert site.threshold("stills", 0.01, 9) == PROFILE.threshold("stills", 0.01, 9)
    assert calibrate_site(site, once)[0].id == site.id

    regulars = filmed(people[:10].repeat(30, axis=0), camera=0.55, seed=10)
    assert calibrate_site(PROFILE, once + regulars)[0].site_shift == pytest.approx(
        site.site_shift, abs=0.3
    )
    with pytest.raises(DataError, match="10 different people"):
        calibrate_site(PROFILE, regulars)


def test_real_footage_leaves_one_number_and_can_be_rolled_back(site, data, tmp_path):
    (made,) = site.json(
        "calibrate", "--footage", data / "chokepoint.mp4", "--output", tmp_path / "p.npz"
    )
    saved = type(PROFILE).from_bytes((tmp_path / "p.npz").read_bytes())
    assert saved.site_shift > 0
    assert replace(saved, site_shift=0.0, origin=PROFILE.origin).id == PROFILE.id
    assert site.json("status")[0]["profile"]["id"] == made["profile"]
    site("profile", "rollback")
    assert site.json("status")[0]["profile"]["id"] == PROFILE.id


@pytest.mark.parts
def test_a_folder_of_people_becomes_a_working_profile(site, data, grace, eileen):
    site.add("Grace", grace)
    (made,) = site.json("calibrate", data / "lfw-sample")
    assert 0.002 < made["rates"][0]["realised"] < 0.013
    (status,) = site.json("status")
    assert (status["profile"]["id"], made["active"]) == (made["profile"], True)
    assert [face["person"] for face in site.json("identify", grace, eileen)] == ["Grace", None]
    (report,) = site.json("eval", "passages", data / "lfw-sample", "--far", "0.01", "--best-frame")
    (outcome,) = report["results"]
    assert outcome["found"] > 0.8
    assert outcome["realised"] < 0.03
