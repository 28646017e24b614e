"""Erasure reaches every file that a Redis server keeps, or says that it has not."""

import os
import signal

import pytest
from redis import Redis

from tests.support.fakes import enlist, vectors
from tests.support.site import until
from watchlist.store import entries, erasure
from watchlist.store.scrub import obstacles

STOCK = "appendonly no\nrdbcompression no\n"


def listed(site):
    store = site.store()
    return store, enlist(store, vectors(2), ["Zebedee Quux", "Someone Else"])[0]


def on_disk(server):
    return b"".join(path.read_bytes() for path in server.folder.rglob("*") if path.is_file())


def test_a_server_killed_during_a_rewrite_leaves_nothing_behind(site):
    store, zebedee = listed(site)
    pid = store.redis.info("server")["process_id"]
    enlist(store, vectors(3, 1), jpeg=b"filler" * 100_000)
    store.redis.config_set("rdb-key-save-delay", 50_000)
    store.redis.bgrewriteaof()
    folder = site.home / "redis"
    until(lambda: any(b"uux" in p.read_bytes() for p in folder.rglob("temp-rewriteaof-*")))
    (draft,) = folder.rglob("temp-rewriteaof-*")
    os.kill(pid, signal.SIGKILL)
    os.kill(int(draft.stem.rpartition("-")[2]), signal.SIGKILL)
    assert draft.exists()
    erasure.remove(site.store(), zebedee.id, "tester")
    assert b"uux" not in site.stored_bytes()


def test_a_leftover_beside_a_running_server_goes_too(site):
    store, zebedee = listed(site)
    (leftover := site.home / "redis/temp-rewriteaof-1.aof").write_text(zebedee.name)
    os.utime(leftover, (0, 0))
    erasure.remove(store, zebedee.id, "tester")
    assert b"Quux" not in site.stored_bytes()


@pytest.mark.parts
@pytest.mark.parametrize(
    "config",
    [STOCK, "rdbcompression no\n", f'{STOCK}rename-command CONFIG ""\n', f'{STOCK}save ""\n'],
    ids=["stock", "log and snapshots", "hidden settings", "snapshot made by hand"],
)
def test_snapshots_are_erased_too_and_a_crash_brings_nobody_back(parts, new_site, config):
    server = parts.redis(config=config)
    store, zebedee = listed(site := new_site(redis={"url": server.url}))
    store.redis.save()
    assert b"Quux" in on_disk(server)
    assert obstacles(store) == []
    erasure.remove(store, zebedee.id, "tester")
    assert b"uux" not in on_disk(server)
    server.kill()
    server.start()
    assert site.names() == ["Someone Else"]


@pytest.mark.parts
def test_erasure_works_through_a_sentinel(parts, new_site):
    master, settings = parts.sentinel()
    store, zebedee = listed(new_site(redis=settings))
    assert obstacles(store) == []
    erasure.remove(store, zebedee.id, "tester")
    files = [path for path in master.folder.parent.glob("redis-*/**/*") if path.is_file()]
    assert [path for path in files if b"uux" in path.read_bytes()] == []


@pytest.mark.parts
def test_a_server_without_snapshots_is_given_none(parts, new_site):
    server = parts.redis(config='save ""')
    store, zebedee = listed(new_site(redis={"url": server.url}))
    erasure.remove(store, zebedee.id, "tester")
    assert not (server.folder / "dump.rdb").exists()


@pytest.mark.parts
def test_replicas_files_are_erased_too(parts, new_site):
    master = parts.redis(config="repl-diskless-sync-delay 0\nrdbcompression no")
    store, zebedee = listed(new_site(redis={"url": master.url}))
    replica = parts.redis(config=f"replicaof 127.0.0.1 {master.port}\nrdbcompression no")
    until(lambda: Redis(port=replica.port).info()["master_link_status"] == "up")
    assert b"Quux" in on_disk(replica)
    erasure.remove(store, zebedee.id, "tester")
    assert b"uux" not in on_disk(master) + on_disk(replica)


@pytest.mark.parts
@pytest.mark.parametrize(
    "ban", ['rename-command BGSAVE ""', "user default on nopass ~* &* +@all -bgsave"]
)
def test_a_server_that_refuses_fails_the_command_and_names_the_remedy(parts, new_site, ban):
    server = parts.redis(config=STOCK + ban)
    store, _ = listed(site := new_site(redis={"url": server.url}))
    (obstacle,) = obstacles(store)
    assert "allow BGSAVE" in obstacle
    assert "BGSAVE" in site.refuses("remove", "Zebedee Quux", "--yes")
    assert entries.count(store) == 1
    assert "BGSAVE" in site.refuses("purge")
    site.configure(redis={"url": server.url, "rewrite_files": False})
    site("purge")
