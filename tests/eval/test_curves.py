import json
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.parts import ROOT
from watchlist.calibration.intervals import count_interval
from watchlist.eval import curves
from watchlist.eval.lfw.methods import fit_as_libmr


def test_a_tie_counts_against_the_probe_and_an_undetected_face_is_a_miss():
    scores = np.array([[3, 1, 2], [2, 2, 1], [1, 2, 3], [-np.inf] * 3])
    assert curves.ranks(scores, np.zeros(4, int)).tolist() == [1, 2, 3, 3]
    assert curves.cmc(scores, np.zeros(4, int)).tolist() == [0.25, 0.5, 1]


def test_the_threshold_is_the_papers():
    strangers, hits = np.arange(100.0), np.array([98.5, 99, 71, 70.5, -np.inf])
    assert curves.curve(hits, strangers, [0.009, 0.01, 0.29]) == [None, 0.2, 0.6]


@given(st.lists(st.integers(0, 12), min_size=1), st.floats(0.001, 0.99))
def test_no_more_strangers_than_the_target_reach_the_threshold(scores, far):
    strangers = np.array(scores, float)
    assert (curves.dir_at(strangers, strangers, far) or 0) <= far + 1e-9


def test_a_counts_interval_is_poissons_and_widens_when_few_people_cause_it():
    assert count_interval(np.zeros(999), 0) == pytest.approx((0, 3.689), abs=1e-3)
    spread, clustered = np.zeros((2, 999))
    spread[:10], clustered[:2] = 1, 5
    assert count_interval(spread, 10) == pytest.approx((4.795, 18.39), abs=1e-2)
    assert count_interval(clustered, 10)[1] > 30


def ask_reference(code, **values):
    script = f"import json, sys, numpy as np\nglobals().update(json.load(sys.stdin))\n{code}"
    python = ROOT / "build/oracles/bin/python"
    return json.loads(
        subprocess.check_output([python, "-c", script], input=json.dumps(values), text=True)
    )


@pytest.mark.parts
def test_the_fit_matches_libmr():
    margins = np.sort(0.7 * np.random.default_rng(0).normal(0.9, 0.1, (8, 3000)))
    distances = np.linspace(0.3, 0.7, 9)
    code = """
import libmr
def psi(row):
    model = libmr.MR()
    model.fit_low(np.array(row), 500)
    return list(model.get_params()[:2]), list(model.w_score_vector(np.array(distances)))
print(json.dumps([psi(row) for row in margins]))
"""
    theirs = ask_reference(code, margins=margins.tolist(), distances=distances.tolist())
    for *ours, (parameters, psi) in zip(*fit_as_libmr(margins[:, :500]), theirs, strict=True):
        kappa, lambda_, mirror = ours
        assert [lambda_, kappa] == pytest.approx(parameters, rel=1e-6)
        assert 1 - np.exp(-(((mirror - distances) / lambda_) ** kappa)) == pytest.approx(
            psi, abs=1e-6
        )


@pytest.mark.parts
def test_cmc_and_dir_match_bob_measure_ties_included():
    rng, fars = np.random.default_rng(0), [0.03, 0.1, 0.3]
    truth = rng.integers(0, 12, 300)
    known = (rng.normal(size=(300, 12)) + 2 * np.eye(12)[truth]).round(1)
    unknown = rng.normal(size=(400, 12)).round(1)
    code = """
import bob.measure as bob
probes = [(np.delete(row, own), np.array([row[own]])) for row, own in zip(known, truth)]
best = np.max(unknown, axis=1)
rates = [bob.detection_identification_rate(probes, bob.far_threshold(best, best, f)) for f in fars]
print(json.dumps([list(bob.cmc(probes)), rates]))
"""
    arrays = {"known": known.tolist(), "unknown": unknown.tolist(), "truth": truth.tolist()}
    cmc, rates = ask_reference(code, fars=fars, **arrays)
    assert curves.cmc(known, truth) == pytest.approx(cmc)
    assert curves.curve(curves.hits(known, truth), unknown.max(axis=1), fars) == pytest.approx(
        rates
    )
