"""What binds everyone who uses a store, whatever their configuration."""

import pytest

from tests.support.fakes import alarm, enlist, vectors
from tests.support.models import FILES
from tests.support.site import until
from watchlist.compute.cpu.backend import CpuBackend
from watchlist.daemon.follower import Follower
from watchlist.daemon.metrics import Metrics
from watchlist.enrol.reembed import reembed
from watchlist.errors import ConfigError, ModelError
from watchlist.store import alarms, audit, erasure
from watchlist.store.archive import export, restore
from watchlist.vision.encoder import Encoder
from watchlist.vision.models.catalogue import MOBILEFACENET


def test_another_config_cannot_lower_the_number_of_reviewers(site):
    site.configure(review={"reviewers": 2})
    (entry,) = enlist(strict := site.store(), vectors(1))
    site.configure(review={"reviewers": 1})
    alarms.record(lax := site.store(), raised := alarm(entry), b"face")
    assert alarms.review(lax, raised.id, "confirmed", "ann").review.state == "pending"
    with pytest.raises(ConfigError):
        strict.set_reviewers(1, "ann")
    lax.set_reviewers(1, "ann")
    assert lax.reviewers == 1
    assert [r["reviewers"] for r in audit.with_actions(lax, ["set-rules"])] == [2, 1]


def test_a_default_config_erases_nothing_that_the_site_keeps_longer(site, new_site, tmp_path):
    site.configure(retention={"alarm_days": 1000})
    (entry,) = enlist(site.store(), vectors(1))
    site.configure(retention={})
    alarms.record(store := site.store(), alarm(entry, age_s=400 * 86400), b"face")
    assert erasure.purge(store).alarms == 0
    export(store, tmp_path / "all.zip", "tester")
    restore(other := new_site().store(), tmp_path / "all.zip", "tester")
    assert len(list(alarms.history(other))) == 1
    site.configure(retention={"alarm_days": 365})
    assert erasure.purge(site.store()).alarms == 1


def test_a_follower_refuses_a_list_that_another_embedder_has_made(listed, encoder):
    follower = Follower(store := listed.store(), encoder, 0.001, Metrics())
    reembed(store, Encoder(CpuBackend(), FILES, MOBILEFACENET), "tester")
    with pytest.raises(ModelError):
        follower.follow()


@pytest.mark.parts
def test_a_daemon_exits_when_the_embedder_is_switched(parts, listed):
    daemon = listed.start(f"{parts.rtsp_server().url}/door")
    listed("models", "switch", "mobilefacenet")
    assert until(daemon.process.poll) == 1
    assert "Traceback" not in daemon.log()
