import pytest

from tests.support.fakes import PROFILE, enlist, vectors
from watchlist.gallery.forecast import forecasts


def test_the_table_follows_the_sites_list_and_includes_its_target(new_site):
    site = new_site(far=0.002)
    enlist(site.store(), vectors(60))
    enlist(site.store(), vectors(5, 1), ignore=True)
    (answer,) = site.json("target", "--footfall", 5000, "--face-px", 56)
    assert answer["listed"] == 60
    assert [row["false_alarms_a_day"] for row in answer["targets"][:4]] == [50, 15, 10, 5]
    shares = [row["found"] for row in answer["targets"]]
    assert shares == sorted(set(shares), reverse=True)
    assert "Move the camera" in site("target", "--footfall", 9, "--face-px", 20).stderr


def test_more_are_found_on_a_shorter_list_and_from_larger_faces():
    def found(listed, face_px):
        return forecasts(PROFILE, 1, listed, face_px, also=0.01)[0].found

    assert found(1000, 32) < found(100, 32) < found(100, 48) < found(100, 90) == found(100, 200)
    # 1% over 850 entries, less the margin, is the ninth of the rates that were counted.
    assert found(850, 56) == pytest.approx(PROFILE.found[56][8], abs=1e-3)
    assert found(100, 56) == found(10, 56) < found(1, 56), "a new camera is careful"
