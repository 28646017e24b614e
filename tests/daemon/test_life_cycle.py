"""A daemon whose output is not read, whose Redis is late or flushed, or that gets signals."""

import fcntl
import os
import signal
import subprocess
from pathlib import Path
from urllib.request import urlopen

import pytest

from tests.support.parts import free_port
from tests.support.site import until
from watchlist.store import alarms, daemons


def dead_camera():
    return f"rtsp://127.0.0.1:{free_port()}/a"


@pytest.fixture
def full_pipe():
    """The writing end of a pipe that takes nothing more."""
    reader, writer = os.pipe()
    os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))
    yield writer
    os.close(reader)
    os.close(writer)


@pytest.fixture
def launch():
    started = []

    def run(site, *words, **streams):
        command = [*site.command, "run", *map(str, words)]
        started.append(subprocess.Popen(command, env=site.env, text=True, **streams))
        return started[-1]

    yield run
    for process in started:
        process.kill()
        process.communicate()


@pytest.mark.parts
@pytest.mark.parametrize("blocked", [["stdout"], ["stdout", "stderr"]], ids=" and ".join)
def test_alarms_are_stored_and_delivered_while_nothing_reads_the_output(
    listed, camera, receiver, full_pipe, launch, blocked
):
    hook, port = {"name": "desk", "url": receiver.url, "secret": "key"}, free_port()
    listed.configure(delivery={"webhooks": [hook]}, metrics={"listen": port})
    streams = {"stderr": subprocess.PIPE} | dict.fromkeys(blocked, full_pipe)
    process = launch(listed, camera, **streams)
    until(lambda: len(receiver.requests) >= 4)
    with urlopen(f"http://127.0.0.1:{port}/metrics") as answer:
        metrics = answer.read().decode()
    for stream in blocked:
        assert float(metrics.split(f'unprinted_lines{{stream="{stream}"}}')[1].split()[0]) >= 3
    process.terminate()
    _, log = process.communicate(timeout=60)
    stored = {case.alarm.id for case in alarms.history(listed.store())}
    assert (process.returncode, stored) == (0, {line["id"] for line in receiver.alarms()})
    assert log is None or f"stdout did not take {len(stored)} alarms" in log


@pytest.mark.parts
def test_a_reader_that_leaves_stops_no_alarm_and_fails_the_run(listed, clip, launch):
    reader, writer = os.pipe()
    os.close(reader)
    process = launch(listed, clip, clip, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert "error: stdout did not take 2 alarms" in process.communicate(timeout=60)[1]
    assert (process.returncode, len(list(alarms.history(listed.store())))) == (1, 2)


def test_sighup_during_start_up_or_with_a_bad_file_changes_nothing(site, store, launch, tmp_path):
    (password := tmp_path / "password").write_text("hush")
    door = {"name": "door", "url": dead_camera(), "user": "u", "password": {"file": str(password)}}
    site.configure(cameras=[door])
    with (log := tmp_path / "log").open("w") as stderr:
        process = launch(site, stderr=stderr)
    # Nothing can be done about Python's own first moments, but the imports come after them.
    until(lambda: "pydantic_core" in Path(f"/proc/{process.pid}/maps").read_text())
    until(lambda: process.send_signal(signal.SIGHUP) or process.poll() or daemons.running(store))
    until(lambda: process.poll() or "reloaded" in log.read_text())

    config = site.home / "config.yaml"
    for file, content in ((password, b"hush\xe9"), (config, b"cameras: " + b"[" * 5000)):
        file.write_bytes(content)
        refused = log.read_text().count(refusal := f"not reloaded, so nothing changes: {file}")
        process.send_signal(signal.SIGHUP)
        until(lambda n=refused, text=refusal: process.poll() or log.read_text().count(text) > n)
    assert process.poll() is None
    assert [camera.state == "unwatched" for camera in daemons.cameras(store)] == [False]
    assert "hush" not in log.read_text()


def test_an_empty_shard_says_so_and_ends_at_the_start_or_on_a_reload(site):
    cameras = [{"name": name, "url": dead_camera()} for name in "ab"]
    site.configure(cameras=cameras)
    assert "shard 2/3" in site.refuses("run", "--shard", "2/3")
    daemon = site.start("--shard", "1/2")
    site.configure(cameras=cameras[:1])
    daemon.process.send_signal(signal.SIGHUP)
    assert daemon.process.wait(60) == 1
    assert daemon.log().splitlines()[-1].startswith("error: shard 1/2")


@pytest.mark.parts
def test_it_waits_for_an_external_redis_alive_and_not_ready(site, parts):
    server = parts.redis()
    server.kill()
    site.configure(redis={"url": server.url})
    daemon, stopped = site.start(dead_camera()), site.start(dead_camera())
    assert stopped.stop() == 0
    status, cause = daemon.get("/readyz")
    assert (status, daemon.get("/healthz")[0]) == (503, 200)
    assert cause.startswith("waiting for Redis")
    assert "watchlist_ready 0" in daemon.get("/metrics")[1]
    server.start()
    until(lambda: daemon.get("/readyz")[0] == 200)
    assert daemon.stop() == 0


@pytest.mark.parts
def test_it_does_not_wait_for_a_wrong_password_to_become_right(site, parts):
    site.configure(redis={"url": parts.redis(config="requirepass a").url, "password": "hush"})
    assert "hush" not in site.refuses("run", dead_camera())


@pytest.mark.parts
def test_after_a_flush_it_is_not_ready_and_names_alarms_until_a_restore(
    listed, camera, receiver, tmp_path
):
    listed.configure(delivery={"webhooks": [{"name": "desk", "url": receiver.url, "secret": "k"}]})
    listed("export", backup := tmp_path / "backup.zip")
    daemon = listed.start(camera)
    until(receiver.alarms)
    listed.store().redis.flushall()
    until(lambda: daemon.metric("store_lost_data") and "lost data" in daemon.get("/readyz")[1])
    assert daemon.metric("ready") == 0
    count = len(receiver.requests)
    assert until(lambda: receiver.alarms()[count + 1 :])[0]["person"] == "Grace"
    listed("restore", backup)
    until(lambda: daemon.get("/readyz")[0] == 200 and not daemon.metric("store_lost_data"))


@pytest.mark.parts
def test_another_daemons_death_shows_in_the_metrics_until_its_camera_is_retired(site):
    site.configure(cameras=[{"name": name, "url": dead_camera()} for name in "ab"])
    survivor, other = site.start("a"), site.start("b")
    assert survivor.metric("unwatched_cameras") == 0
    other.process.kill()
    other.process.wait()
    until(lambda: survivor.metric("unwatched_cameras") == 1)
    daemons.retire(site.store(), "b", "ann")
    until(lambda: survivor.metric("unwatched_cameras") == 0)
