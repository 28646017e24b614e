"""`decide`, from made-up observations to alarms, so that no step can drop out unseen."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support import fakes
from tests.support.fakes import PROFILE, enlist, vectors
from watchlist.arrays import unit
from watchlist.compute.cpu.backend import CpuBackend
from watchlist.daemon.follower import Follower
from watchlist.daemon.metrics import Metrics
from watchlist.gallery.caution import SHORT_LIST, counts_as
from watchlist.gallery.crowd import Crowd
from watchlist.gallery.matcher import Matcher
from watchlist.recognition.observe import EmbeddedView, Observation
from watchlist.recognition.passages import Passages
from watchlist.recognition.views import View
from watchlist.recognition.watcher import Watcher, decide, probes_in
from watchlist.store.mirror import Mirror
from watchlist.vision.faces import Faces
from watchlist.vision.track import Track

LISTED = vectors(3)
BOX, POINTS = np.array([[100.0, 100, 160, 170]]), np.arange(10.0).reshape(1, 5, 2) * 9 + 100
IMAGE = np.zeros((300, 300, 3), np.uint8)


def passage(start_s, *embeddings, qualities=(1, 1), glimpsed=False):
    """One track that gives a view in each frame, and then an empty frame."""
    track, faces = Track(start_s, BOX[0, :2], 60), Faces(BOX, POINTS, np.ones(1))
    frames = []
    for number, (embedding, quality) in enumerate(zip(embeddings, qualities, strict=False)):
        view = View(start_s + number / 10, BOX[0], quality, IMAGE, POINTS[0])
        views = [EmbeddedView(track, view, glimpsed, embedding)]
        frames.append(Observation(view.offset_s, faces, [track], views))
    return [*frames, Observation(start_s + 5, faces[:0], [], [])]


def alarms(matcher, *passages, lists=()):
    """The entry of each alarm, and when it was raised."""
    watcher = Watcher(Passages(1, 0.7), lists)
    decisions = decide(matcher, [(watcher, frame) for frames in passages for frame in frames])
    return [(m.name, p.view.offset_s) for decision in decisions for p, m in decision.alarms]


def scoring(matcher, margin, toward=None):
    """An embedding that scores this far above a new camera's threshold for the first entry."""
    away = vectors(1, 50)[0] if toward is None else toward
    blends = unit(LISTED[0] + np.linspace(0, 12, 2400, dtype=np.float32)[:, None] * away)
    scores = PROFILE.space.scores(blends, LISTED[:1])[:, 0]
    threshold = PROFILE.threshold("passages", matcher.far, counts_as(matcher.scope().size))
    return blends[np.abs(scores - threshold - margin).argmin()]


def test_the_daemon_takes_the_threshold_for_passages_at_its_target(store, encoder):
    enlist(store, LISTED)
    matcher = Follower(store, encoder, 0.003, Metrics()).matcher
    assert matcher.scope().threshold == PROFILE.threshold("passages", 0.003, 3)
    assert matcher.scope().threshold != PROFILE.threshold("stills", 0.003, 3)


def test_only_a_glimpse_of_a_small_face_gets_the_allowance():
    matcher = fakes.matcher(LISTED)
    marginal = scoring(matcher, -PROFILE.small_allowance / 2)
    assert alarms(matcher, passage(0, marginal, glimpsed=True)) == [("0", 0)]
    assert alarms(matcher, passage(0, marginal)) == []
    assert alarms(matcher, passage(0, scoring(matcher, 0.4))) == [("0", 0)]
    too_low = scoring(matcher, -1.5 * PROFILE.small_allowance)
    assert alarms(matcher, passage(0, too_low, glimpsed=True)) == []


def test_one_large_view_ends_the_allowance():
    (small, *_), (large, *_) = (passage(0, LISTED[0], glimpsed=g) for g in (True, False))
    track = small.tracks[0]
    again = Observation(
        0.1, large.faces, [track], [EmbeddedView(track, large.views[0].view, False, LISTED[0])]
    )
    probes = probes_in([small, again, small], PROFILE.traits)
    assert [probe.small for probe in probes] == [True, False, False]


@pytest.mark.parametrize(("qualities", "lengths"), [((0.3, 1), (1, 1)), ((1, 1), (1, 1.5))])
def test_a_better_or_longer_view_weighs_more(qualities, lengths):
    poor, good = unit(LISTED[0] + vectors(2, 9))
    frames = passage(0, lengths[0] * poor, lengths[1] * good, qualities=qualities)
    assert list(probes_in(frames, PROFILE.traits))[-1].vector @ good > 0.99


def test_views_that_each_fall_short_add_up_to_an_alarm():
    matcher = fakes.matcher(LISTED, far=1e-7)
    first, second = (scoring(matcher, -1.1, away) for away in vectors(2, 60))
    assert alarms(matcher, passage(0, first), passage(10, second)) == []
    assert alarms(matcher, passage(0, first, second)) == [("0", 0.1)]


def test_a_camera_whose_strangers_all_resemble_an_entry_asks_for_more():
    matcher, camera = fakes.matcher(LISTED), 0.25 * LISTED[0]
    marginal = passage(500, scoring(matcher, 0.7))
    ordinary, alike = (
        [passage(10 * n, unit(stranger + shared)) for n, stranger in enumerate(vectors(20, 7))]
        for shared in (-camera, camera)
    )
    assert alarms(matcher, *ordinary, marginal) == [("0", 500)]
    assert ("0", 500) not in alarms(matcher, *alike, marginal)
    assert ("0", 500) in alarms(matcher, *alike, passage(500, LISTED[0]))
    assert alarms(matcher, *ordinary, passage(500, scoring(matcher, -0.7))) == []


def test_a_listed_regular_does_not_raise_their_own_threshold():
    matcher = fakes.matcher(LISTED)
    visits = [passage(10 * n, LISTED[0]) for n in range(20)]
    assert len(alarms(matcher, *visits, passage(500, scoring(matcher, 0.7)))) == 21


@pytest.mark.parametrize("misses", [1, 30])
def test_near_misses_do_not_raise_a_listed_persons_own_threshold(misses):
    matcher = fakes.matcher(LISTED)
    missed = [passage(10 * n, scoring(matcher, -2.2)) for n in range(misses)]
    assert alarms(matcher, *missed, passage(500, scoring(matcher, 0.7))) == [("0", 500)]


def test_a_short_list_earns_its_plain_threshold_from_strangers_who_seldom_come_near():
    matcher = fakes.matcher(LISTED[:1])
    marginal = passage(5000, scoring(matcher, -0.9))
    far_off = [passage(10 * n, unit(v - 0.3 * LISTED[0])) for n, v in enumerate(vectors(200, 7))]
    some_near = [
        each if n % 6 else passage(10 * n, scoring(matcher, -2.6)) for n, each in enumerate(far_off)
    ]
    assert alarms(matcher, marginal) == []
    assert alarms(matcher, *far_off, marginal) == [("0", 5000)]
    assert alarms(matcher, *some_near, marginal) == []


def test_a_camera_that_sees_one_look_alike_all_day_still_finds_a_good_view():
    matcher = fakes.matcher(LISTED)
    regular = [passage(10 * n, scoring(matcher, -5.3)) for n in range(40)]
    assert alarms(matcher, *regular, passage(500, scoring(matcher, 1.5))) == []
    assert alarms(matcher, *regular, passage(500, scoring(matcher, 8.8))) == [("0", 500)]


def test_passages_that_vary_more_than_simulated_ones_ask_for_more():
    matcher, views = fakes.matcher(LISTED), vectors(60, 8).reshape(30, 2, -1)
    steady, varied = (
        [
            passage(10 * n, *unit(person + change * views[n]), qualities=(1, 9))
            for n, person in enumerate(unit(vectors(30, 7) + 0.06 * LISTED[0]))
        ]
        for change in (0, 1)
    )
    crowds = []
    for passages in (steady, varied):
        watcher = Watcher(Passages(1, 0.7))
        decide(matcher, [(watcher, frame) for frames in passages for frame in frames])
        crowds.append(watcher.strangers.crowd)
    own = matcher.roster.templates[:1], matcher.roster.lambda_[:1]
    assert crowds[1].lift(PROFILE, *own) > crowds[0].lift(PROFILE, *own) + 0.7


def test_each_camera_in_a_batch_watches_for_its_own_lists(store):
    enlist(store, LISTED[:1], ["Ann"], lists=["yard"])
    enlist(store, LISTED[1:2], ["Bo"], lists=["shop"])
    roster = Mirror(store, PROFILE.encoder, PROFILE.rule).roster
    matcher = Matcher(PROFILE, roster, "passages", 0.001, CpuBackend().product)
    shown = [("yard", 0), ("shop", 0), ("yard", 1), ("shop", 1)]
    observed = [(Watcher(Passages(1, 0.7), (on,)), passage(0, LISTED[who])[0]) for on, who in shown]
    names = [[match.name for _, match in d.alarms] for d in decide(matcher, observed)]
    assert names == [["Ann"], [], [], ["Bo"]]
    between = passage(0, unit(0.9 * LISTED[0] + LISTED[1]))
    assert alarms(matcher, between, lists=("yard",)) == [("Ann", 0)]


def test_a_probe_shows_the_best_of_the_views_that_came_due_together():
    first, second, _ = passage(0, LISTED[0], LISTED[0], qualities=(0.2, 0.9))
    (probe,) = probes_in([replace(second, views=first.views + second.views)], PROFILE.traits)
    assert probe.view.quality == 0.9


def test_neither_witness_ever_raises_a_score():
    templates, watcher = vectors(30), Watcher(Passages(1, 0.7))
    matcher, probe = (
        fakes.matcher(templates),
        unit(2 * templates[0] - templates[1:].mean(axis=0) * 9),
    )
    unlike = [passage(10 * n, unit(v - 0.5 * templates[0])) for n, v in enumerate(vectors(20, 7))]
    decide(matcher, [(watcher, frame) for frames in unlike for frame in frames])
    assert watcher.strangers.crowd.lift(PROFILE, templates[:1], matcher.roster.lambda_[:1]) == 0
    scores = PROFILE.space.scores(probe[None], templates)
    assert PROFILE.crowding("passages", scores) == 0


def test_a_small_faces_rarity_meets_the_target_at_its_own_threshold():
    matcher = fakes.matcher(np.vstack([LISTED[:1], vectors(SHORT_LIST - 1, 1)]))
    match = matcher.judge(scoring(matcher, -PROFILE.small_allowance), small=True)
    assert match.rarity == pytest.approx(matcher.far, rel=0.1)


def test_the_cameras_correction_is_capped():
    crowd, matcher = Crowd(), fakes.matcher(LISTED)
    for _ in range(50):
        crowd.add(PROFILE.space, LISTED[:1])
    rare, common = (PROFILE.score_at("passages", rate) for rate in (1e-4, 1e-2))
    (lift,) = crowd.lift(PROFILE, matcher.roster.templates[:1], matcher.roster.lambda_[:1])
    assert lift == pytest.approx(rare - common)
