import numpy as np
import pytest

from tests.support.parts import ROOT
from watchlist.arrays import unit
from watchlist.gallery.profile import Profile

FOLDER_PROFILE = ROOT / "tests" / "released" / "folder-profile.npz"


def test_a_converted_profile_scores_strangers_as_its_tails_expect():
    profile = Profile.from_bytes(FOLDER_PROFILE.read_bytes())
    with np.load(FOLDER_PROFILE) as old:
        normal = np.random.default_rng(1).standard_normal((1200, len(old["factor"])))
        people = unit(old["mean"] + normal @ old["factor"])
    scores = profile.space.scores(people[:600], people[600:])
    assert np.mean(scores >= profile.tails["stills"].score_at(0.01)) == pytest.approx(0.01, rel=0.4)
    assert (profile.groups, profile.traits.listed) == (1, 0.55)
    assert Profile.from_bytes(profile.to_bytes()).id == profile.id
