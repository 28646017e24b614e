"""The daemon against mediamtx, ffmpeg, Debian's Redis, Sentinel and Prometheus."""

import json
import signal
import subprocess
from urllib.request import urlopen

import pytest

from tests.support import chokepoint
from tests.support.parts import free_port
from tests.support.site import until

pytestmark = pytest.mark.parts
H264 = ("-c:v", "libx264", "-preset", "ultrafast", "-g", "5", "-pix_fmt", "yuv420p")


def another_alarm(daemon):
    count = len(daemon.alarms())
    return until(lambda: daemon.alarms()[count:])[0]


def test_five_people_in_real_footage_raise_one_alarm_each_over_rtsp(site, parts, data, tmp_path):
    seen = chokepoint.cut_out(data / "chokepoint.mp4", tmp_path / "people")
    site("import", tmp_path / "people", "--reason", "A test")
    url = f"{parts.rtsp_server().url}/door"
    daemon = site.start(url)
    # A reader can start only at a key frame, and the clip's own are eight seconds apart.
    parts.publish(
        data / "chokepoint.mp4", url, loop=False, options=(*H264, "-crf", "18")
    ).process.wait()
    assert daemon.stop() == 0
    chokepoint.assert_one_alarm_each(daemon.alarms(), seen)


def test_a_camera_comes_back_from_every_fault(listed, parts, clip):
    server = parts.rtsp_server()
    url = f"{server.url}/door"
    daemon = listed.start(url)
    until(lambda: daemon.state_is("down"))
    publisher = parts.publish(clip, url, options=H264)
    another_alarm(daemon)

    server.process.send_signal(signal.SIGSTOP)
    until(lambda: daemon.state_is("down"))
    server.kill()
    publisher.kill()
    server.start()
    publisher = parts.publish(clip, url, options=("-c:v", "mpeg4", "-q:v", "3", "-s", "880x880"))
    assert another_alarm(daemon)["box"][0] > 300

    publisher.kill()
    parts.publish(clip, url, options=(*H264, "-vf", "drawbox=c=black:t=fill"))
    until(lambda: daemon.state_is("blank"))
    offsets = [alarm["offset_s"] for alarm in daemon.alarms()]
    assert offsets == sorted(offsets)


def test_an_odd_password_works_and_no_password_is_ever_shown(listed, parts, clip):
    password = "hush#@!&$^+(x)"
    url = f"{parts.rtsp_server('viewer', password).url}/door"
    parts.publish(clip, url, options=H264)
    cameras = [
        {"name": "env", "url": url, "user": "viewer", "password": {"env": "PASSWORD"}},
        {"name": "inline", "url": url.replace("://", f"://viewer:{password}@")},
        {"name": "wrong", "url": url.replace("://", "://viewer:hush/?@")},
    ]
    listed.configure(cameras=cameras)
    daemon = listed.start(env={"PASSWORD": password})
    until(lambda: {alarm["camera"] for alarm in daemon.alarms()} == {"env", "inline"})
    status = until(lambda: "401" in (text := listed("status", status=1).stdout) and text)
    doctor = listed("doctor", "wrong", status=1)
    shown = [daemon.log(), daemon.get("/metrics")[1], str(daemon.alarms()), status, doctor.stdout]
    assert "hush" not in "".join(shown)
    assert (
        b"hush" not in (listed.home / "redis/appendonlydir/appendonly.aof.1.incr.aof").read_bytes()
    )


def test_three_daemons_share_the_cameras_and_survive_a_failover(new_site, parts, grace, clip):
    master, redis = parts.sentinel()
    url = f"{parts.rtsp_server().url}/door"
    parts.publish(clip, url, options=H264)
    cameras = [{"name": name, "url": url, "fps": 2} for name in "abcd"]
    sites = [new_site(redis=redis, cameras=cameras, passage_gap_s=1) for _ in range(3)]
    daemons = [site.start("--shard", f"{index}/3") for index, site in enumerate(sites)]
    sites[0].add("Grace", grace)
    until(lambda: sum(len({a["camera"] for a in daemon.alarms()}) for daemon in daemons) == 4)
    master.kill()
    for daemon in daemons:
        another_alarm(daemon)
    until(lambda: all(daemon.get("/readyz")[0] == 200 for daemon in daemons))
    assert [daemon.stop() for daemon in daemons] == [0, 0, 0]
    announced = [alarm for daemon in daemons for alarm in daemon.alarms()]
    assert {alarm["camera"] for alarm in announced} == set("abcd")
    assert sorted(a["id"] for a in sites[1].json("alarms", "list")) == sorted(
        a["id"] for a in announced
    )


def test_redis_over_tls_with_a_password(site, parts, grace, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *request.split(), "-keyout", key, "-out", certificate], check=True)
    rules = (
        f"tls-cert-file {certificate}\ntls-key-file {key}\ntls-auth-clients no\nrequirepass a/b#c"
    )
    url = f"rediss://127.0.0.1:{parts.redis(config=rules, tls=True).port}"
    site.configure(redis={"url": url, "password": "a/b#c"})
    assert "certificate" in site.refuses("list")
    site.configure(redis={"url": url, "password": "a/b#c", "ca_file": str(certificate)})
    site.add("Grace", grace)
    assert site.names() == ["Grace"]


def test_prometheus_scrapes_the_daemon(site, parts, tmp_path):
    metrics, port = free_port(), free_port()
    site.configure(metrics={"listen": metrics})
    site.start(f"rtsp://127.0.0.1:{free_port()}/a")
    scrape = {
        "job_name": "w",
        "scrape_interval": "1s",
        "static_configs": [{"targets": [f"127.0.0.1:{metrics}"]}],
    }
    (tmp_path / "prometheus.yml").write_text(json.dumps({"scrape_configs": [scrape]}))
    options = ["--config.file=prometheus.yml", "--storage.tsdb.path=tsdb"]
    parts.run("prometheus", *options, f"--web.listen-address=127.0.0.1:{port}", port=port)

    def ready():
        try:
            with urlopen(f"http://127.0.0.1:{port}/api/v1/query?query=watchlist_ready") as answer:
                return json.load(answer)["data"]["result"]
        except OSError:
            return None

    assert until(ready)[0]["value"][1] == "1"
