"""Redis is flushed, or comes back empty or with a cut log."""

import shutil

import pytest
from redis import ConnectionError

from tests.support.fakes import alarm, enlist, vectors
from tests.support.site import until
from watchlist.daemon.follower import Follower
from watchlist.daemon.metrics import Metrics
from watchlist.errors import DataError, StoreError
from watchlist.store import alarms, audit, entries, erasure, recovery, users
from watchlist.store.archive import export, restore


def names(store):
    return [entry.name for entry in entries.starting_with(store)]


class Files:
    """The private server's files, to be put back as they once were."""

    def __init__(self, site):
        self._site, self._folder = site, site.home / "redis/appendonlydir"
        self._copy = site.home.with_suffix(".copy")
        shutil.copytree(self._folder, self._copy)

    def lose(self, how):
        if how == "flushed":
            self._site.store().redis.flushall()
            return
        self._folder.rename(self._site.home.with_suffix(".lost"))
        if how == "cut":
            self._copy.rename(self._folder)
        redis = self._site.store().redis
        pid = redis.info("server")["process_id"]
        self._site.kill_server()
        until(lambda: _answers(self._site, other_than=pid))


def _answers(site, other_than):
    try:
        return site.store().redis.info("server")["process_id"] != other_than
    except ConnectionError:
        return False


@pytest.mark.parametrize("how", ["flushed", "empty", "cut"])
def test_the_list_is_kept_until_a_restore_brings_everything_back(site, encoder, tmp_path, how):
    store = site.store()
    ann, gone = enlist(store, vectors(2), ["Ann", "Gone"])
    users.save(store, "former", "admin", "a long password", "tester", new=True)
    files = Files(site)
    (bo,) = enlist(store, vectors(1, 1), ["Bo"])
    entries.edit(store, ann.id, {"name": "Anne"}, "tester")
    alarms.record(store, before := alarm(bo), b"before")
    export(store, backup := tmp_path / "all.zip", "tester")
    exported = list(audit.read(store))
    erasure.remove(store, gone.id, "tester")
    users.remove(store, "former", "tester")
    follower = Follower(store, encoder, 0.001, Metrics())

    files.lose(how)
    for _ in range(2):
        with pytest.raises(StoreError, match="lost data"):
            follower.follow()
    assert sorted(follower.matcher.roster.names) == ["Anne", "Bo"]
    with pytest.raises(DataError, match="lost data"):
        audit.verify(site.store())
    erasure.purge(store)
    assert "Gone" not in names(store)
    alarms.record(store, during := alarm(bo), b"during")
    enlist(store, vectors(1, 2), ["Cy"])
    with pytest.raises(StoreError):
        follower.follow()
    assert sorted(follower.matcher.roster.names) == ["Anne", "Bo", "Cy"]
    meanwhile = audit.head_of(*audit.read(store, -1))

    done = restore(site.store(), backup, "tester")
    assert (+done.removed, done.lost_records) == ({"entry": 1, "login": 1}, 2)
    follower.follow()
    assert sorted(follower.matcher.roster.names) == names(store) == ["Anne", "Bo", "Cy"]
    assert users.everyone(store) == []
    assert [alarms.face(store, each) for each in (before, during)] == [b"before", b"during"]
    assert list(audit.read(store, 0, len(exported))) == exported
    assert audit.verify(store, anchor=meanwhile)
    assert b"Gone" not in site.stored_bytes()


def test_lost_alarms_are_noticed_though_the_audit_log_is_whole(site, store):
    (ann,) = enlist(store, vectors(1))
    files = Files(site)
    alarms.record(store, alarm(ann), b"face")
    assert store.loss() is None
    files.lose("cut")
    assert "alarms are gone" in site.store().loss()


def test_commands_warn_until_the_loss_is_accepted_and_a_second_one_is_noticed(site, store):
    (ann,) = enlist(store, vectors(1))
    store.redis.flushall()
    assert "accept-loss" in site("list").stderr
    site("audit", "verify", status=1)
    alarms.record(store, alarm(ann), b"face of someone no longer listed")
    assert site("accept-loss").stdout == "Going on with 0 entries.\n"
    assert [r["action"] for r in audit.read(store)] == ["find-loss", "accept-loss"]
    assert audit.verify(store)
    assert b"no longer listed" not in site.stored_bytes()
    with pytest.raises(StoreError, match="nothing to accept"):
        recovery.accept_loss(store, "tester")
    store.redis.flushall()
    assert store.loss()


@pytest.mark.parts
def test_another_server_is_no_loss_and_another_machine_hears_of_one(parts, new_site):
    first, second = ({"url": parts.redis().url} for _ in range(2))
    enlist((site := new_site(redis=first)).store(), vectors(1))
    site.configure(redis=second)
    assert site.store().loss() is None
    site.configure(redis=first)
    site.store().redis.flushall()
    assert site.store().loss() == new_site(redis=first).store().loss() is not None


@pytest.mark.parts
def test_a_daemon_alarms_but_is_not_ready_until_the_restore(parts, listed, clip, tmp_path):
    url = f"{parts.rtsp_server().url}/door"
    listed("export", backup := tmp_path / "all.zip")
    daemon = listed.start(url)
    until(lambda: daemon.metric("list_entries") == 1)
    listed.store().redis.flushall()
    parts.publish(clip, url)
    (raised, *_) = until(daemon.alarms, 90)
    status, why = daemon.get("/readyz")
    assert (raised["person"], status, daemon.metric("ready")) == ("Grace", 503, 0)
    assert "lost data" in why
    until(lambda: alarms.by_ids(listed.store(), [raised["id"]]))
    listed("restore", backup)
    until(lambda: daemon.get("/readyz")[0] == 200)
    case = alarms.find(listed.store(), raised["id"])
    assert (case.entry.name, case.review.state) == ("Grace", "pending")
    listed("audit", "verify")


def test_a_store_that_has_lost_data_gives_no_backup_and_takes_no_newcomer(site, grace, tmp_path):
    enlist(site.store(), vectors(1))
    Files(site).lose("flushed")
    assert "nothing was exported" in site("export", tmp_path / "empty.zip", status=1).stderr
    assert "nobody can be added" in site("add", "G", grace, "--reason", "x", status=1).stderr
    assert not (tmp_path / "empty.zip").exists()
