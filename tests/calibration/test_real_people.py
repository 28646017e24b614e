"""The shipped profiles and the commands, on research data sets that no profile has seen."""

import csv
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.groups import repeats
from tests.support import fakes, models
from tests.support.fakes import PROFILE
from watchlist.calibration.dataset import Dataset, embed_photos
from watchlist.gallery.profile import Profile
from watchlist.vision.encoder import Encoder
from watchlist.vision.models.catalogue import MOBILEFACENET

pytestmark = pytest.mark.parts


def test_ordinary_adults_of_one_group_alarm_no_more_than_the_target(data, encoder):
    """Half of each group is listed and half passes, and then the other way round."""
    people = Dataset.read(data / "fairface-sample")
    with (data / "fairface-sample" / "groups.csv").open() as file:
        labels = dict(csv.reader(file))
    groups = np.array([labels[name] for name in people.names])
    encoders = [encoder, Encoder(encoder.backend, models.FILES, MOBILEFACENET)]
    stills = [embed_photos(people, each, people.number == 0, None) for each in encoders]
    once = stills[0].found
    once[[second for _, second in repeats([each.vectors for each in stills], groups)]] = False
    for used, faces in zip(encoders, stills, strict=True):
        profile, alarms = Profile.shipped(used.fingerprint), []
        assert profile.encoder == used.fingerprint
        for group in set(groups):
            halves = np.array_split(np.flatnonzero(once & (groups == group)), 2)
            for listed, passing in (halves, halves[::-1]):
                matcher = fakes.matcher(faces.templates[listed], 0.01, "stills", profile)
                alarms += [matcher.judge(vector).passes for vector in faces.vectors[passing]]
        assert len(alarms) > 750
        assert np.mean(alarms) <= 0.01


def test_real_footage_leaves_one_number_and_can_be_rolled_back(site, data, tmp_path):
    saved = tmp_path / "p.npz"
    (made,) = site.json("calibrate", "--footage", data / "chokepoint.mp4", "--output", saved)
    profile = Profile.from_bytes(saved.read_bytes())
    assert profile.site_shift > 0
    assert replace(profile, site_shift=0.0, origin=PROFILE.origin).id == PROFILE.id
    assert site.json("status")[0]["profile"]["id"] == made["profile"]
    site("profile", "rollback")
    assert site.json("status")[0]["profile"]["id"] == PROFILE.id


def test_a_flat_folder_with_groups_becomes_a_working_profile(site, data, grace, eileen, tmp_path):
    site.add("Grace", grace)
    folder, saved, page = data / "fairface-sample", tmp_path / "p.npz", tmp_path / "rates.html"
    inputs = [folder, "--groups", folder / "groups.csv", "--cache", tmp_path / "cache"]
    (made,) = site.json("calibrate", *inputs, "--output", saved)
    assert 0.002 < made["rates"][0]["realised"] < 0.013
    assert len({rate["group"] for rate in made["groups"]}) == 4
    (status,) = site.json("status")
    assert (status["profile"]["id"], made["active"]) == (made["profile"], True)
    assert [face["person"] for face in site.json("identify", grace, eileen)] == ["Grace", None]
    assert not list(site.home.glob("cache/*embeddings"))

    table = site("eval", "rates", *inputs, "--html", page).stdout
    assert all("Black Female" in text for text in (table, page.read_text()))
    assert "<img" in page.read_text()


def test_simulated_passages_find_most_listed_people(site, data):
    words = ["eval", "passages", data / "lfw-sample", "--far", "0.01", "--best-frame"]
    (outcome,) = site.json(*words)[0]["results"]
    assert outcome["found"] > 0.8
    assert outcome["realised"] < 0.03
