"""A daemon on a live HTTP source, while things change and fail around it."""

import base64
import hmac
import os
import signal
import socket

import pytest

from tests.support.parts import Receiver, free_port
from tests.support.site import until
from watchlist.store import alarms, outbox

LASTING = ("id", "person", "ref", "lists", "camera", "time")  # A better view changes the scores.


def compared(daemon):
    return daemon.metric("batch_size_sum", of="faces")


def ids(lines):
    return sorted(line["id"] for line in lines)


@pytest.mark.parts
def test_add_and_remove_reach_a_running_daemon(site, grace, camera):
    site.configure(passage_gap_s=0.5)
    daemon = site.start(camera)
    until(lambda: compared(daemon))
    assert daemon.alarms() == []
    site.add("Grace", grace)
    assert until(daemon.alarms)[0]["person"] == "Grace"
    assert "Grace" not in daemon.get("/metrics")[1] + daemon.log()
    site("remove", "Grace", "--yes")
    until(lambda: daemon.metric("list_entries") == 0)
    raised, faces = daemon.metric("alarms_total"), compared(daemon)
    until(lambda: compared(daemon) > faces + 2)
    assert daemon.metric("alarms_total") <= raised + 1  # One frame may have been under way.
    assert daemon.stop() == 0


@pytest.mark.parts
def test_a_second_run_takes_other_ports_and_status_shows_both(site, camera):
    site.configure(metrics={"listen": free_port()}, review={"listen": free_port()})
    daemons = [site.start(camera), site.start(camera)]
    assert [d.get(path)[0] for d in daemons for path in ("/healthz", "/readyz")] == [200] * 4
    running = until(lambda: (found := site.json("status", status=None)[0]["daemons"])[1:] and found)
    assert {status["review"] for status in running} == {daemon.page for daemon in daemons}
    assert all(daemon.page.startswith("http://127.0.0.1:") for daemon in daemons)


def test_systemd_hears_of_start_progress_and_stop_despite_a_silent_camera(site, tmp_path):
    with (
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd,
        socket.create_server(("127.0.0.1", 0)) as silent,
    ):
        systemd.bind(f"\0watchlist-test-{os.getpid()}")
        systemd.settimeout(30)
        url = f"rtsp://127.0.0.1:{silent.getsockname()[1]}/a"
        daemon = site.start(
            url, "--log-json", env={"NOTIFY_SOCKET": f"@watchlist-test-{os.getpid()}"}
        )
        assert [systemd.recv(99), systemd.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
        daemon.process.terminate()
        until(lambda: systemd.recv(99) == b"STOPPING=1")
        assert daemon.stop() == 0
    assert all(line.startswith('{"time"') for line in daemon.log().splitlines())


def test_an_unplugged_camera_in_the_config_stops_no_other(listed, camera):
    assert "no such" in listed.refuses("run", "/dev/video99")
    listed.configure(
        cameras=[{"name": "usb", "url": "/dev/video99"}, {"name": "ip", "url": camera}]
    )
    daemon = listed.start()
    until(lambda: daemon.state_is("down", camera="usb"))
    assert until(daemon.alarms)[0]["camera"] == "ip"


def test_sighup_changes_cameras_and_leaves_the_others_alone(site, camera):
    dead = f"rtsp://127.0.0.1:{free_port()}/a"
    site.configure(cameras=[{"name": "kept", "url": dead}, {"name": "old", "url": camera}])
    daemon = site.start()
    until(lambda: daemon.state_is("down", camera="kept"))
    site.configure(
        cameras=[{"name": "kept", "url": dead}, {"name": "new", "url": camera}], far=0.01
    )
    daemon.process.send_signal(signal.SIGHUP)
    until(lambda: daemon.metric("frames_total", camera="new", fate="analysed"))
    until(lambda: daemon.metric("target_false_alarm_rate") == 0.01)
    assert daemon.metric("camera_state", camera="old") == 0
    assert daemon.log().count("camera kept is down") == 1
    site.configure(cameras="nonsense")
    daemon.process.send_signal(signal.SIGHUP)
    until(lambda: "not reloaded" in daemon.log())
    assert daemon.metric("camera_state") == 2


@pytest.mark.parts
def test_alarms_outlive_a_stalled_redis_and_a_killed_daemon_and_are_stored_once(listed, camera):
    store, daemon = listed.store(), listed.start(camera)
    server = store.redis.info("server")["process_id"]
    until(daemon.alarms)
    os.kill(server, signal.SIGSTOP)
    try:
        until(lambda: daemon.get("/readyz")[0] == 503)
        until(lambda: len(store.spool.waiting()) >= 2)
        assert daemon.get("/healthz")[0] == 200
        daemon.process.kill()
    finally:
        os.kill(server, signal.SIGCONT)
    listed("purge")  # Any command that writes first stores what was spooled.
    stored = ids(listed.json("alarms", "list"))
    assert set(ids(daemon.alarms())) <= set(stored)
    assert len(stored) == len(set(stored))


@pytest.mark.parts
def test_the_daemon_brings_a_killed_server_back_even_with_no_room_to_spool(listed, camera):
    listed.configure(delivery={"spool_mb": 0.001})
    daemon = listed.start(camera)
    until(daemon.alarms)
    listed.kill_server()
    count = len(daemon.alarms())
    until(lambda: len(daemon.alarms()) > count + 1)
    assert daemon.stop() == 0
    assert ids(listed.json("alarms", "list")) == ids(daemon.alarms())


@pytest.mark.parts
def test_webhooks_are_signed_and_retried_and_a_slow_one_delays_no_other(listed, camera, receiver):
    with Receiver() as slow:
        slow.open.clear()
        receiver.status = 503
        hooks = {"slow": slow.url, "desk": receiver.url}
        listed.configure(
            delivery={
                "webhooks": [
                    {"name": n, "url": u, "secret": "key", "include": ["reason"]}
                    for n, u in hooks.items()
                ]
            }
        )
        daemon = listed.start(camera)
        until(lambda: receiver.tries)
        receiver.status, first = 200, until(daemon.alarms)[0]
        until(lambda: first["id"] in ids(receiver.alarms()))
        assert slow.requests == []
        slow.open.set()
        slow.shutdown()
    for headers, body in list(receiver.requests):
        signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
        digest = base64.b64encode(hmac.digest(b"key", signed, "sha256")).decode()
        assert headers["webhook-signature"] == f"v1,{digest}"
    shown = daemon.log() + daemon.get("/metrics")[1]
    assert "hush" not in shown
    assert "A test" not in shown


@pytest.mark.parts
def test_a_refused_alarm_is_a_dead_letter_until_it_is_retried(site, grace, clip, receiver):
    site.add("Grace", grace)
    site.configure(delivery={"webhooks": [{"name": "desk", "url": receiver.url, "secret": "k"}]})
    receiver.status = 401
    (line,) = site.json("run", clip)
    (letter,) = site.json("dead-letters", "list")
    assert (letter["alarm"], letter["error"]) == (line["id"], "HTTP 401")
    receiver.status = 200
    site("dead-letters", "retry")
    site.start(f"rtsp://127.0.0.1:{free_port()}/a")
    (delivered,) = until(receiver.alarms)
    assert [delivered[key] for key in LASTING] == [line[key] for key in LASTING]
    assert outbox.dead_letters(site.store()) == []
    assert len(list(alarms.history(site.store()))) == 1
