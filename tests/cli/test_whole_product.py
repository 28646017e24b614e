import re
import signal
import subprocess

import pytest

from tests.support.parts import program
from tests.support.site import until
from tests.support.visitor import Visitor

# Python reports every connection and name look-up that its own code makes.
SPY = """
import sys
def spy(event, details):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "urllib.Request"):
        print("SPY", event, details[event.startswith(("socket.c", "socket.s"))], file=sys.stderr)
sys.addaudithook(spy)
"""


def test_the_demo_alarms_for_the_listed_person_alone_and_keeps_nothing(site):
    (alarm,) = site.json("demo")
    assert alarm["person"] == "Grace Hopper"
    assert alarm["offset_s"] >= 3.5
    assert site.names() == []


@pytest.mark.parts
def test_the_demo_stays_up_with_her_alarm_on_the_page_until_it_is_stopped(site, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    with (log := tmp_path / "log").open("w") as file:
        demo = subprocess.Popen(
            [*site.command, "demo", "--stay"],
            env=site.env | {"TMPDIR": str(scratch)},
            stdout=file,
            stderr=file,
        )
    try:
        until(lambda: "ALARM" in log.read_text() or demo.poll() is not None, 120)
        address, password = re.search(r"Open (\S+) .* password (\S+)", log.read_text()).groups()
        visitor = Visitor(address)
        visitor.sign_in("demo", password)
        until(lambda: "Grace Hopper" in visitor.get("/").decode())
    finally:
        demo.send_signal(signal.SIGINT)
    assert demo.wait(60) == 0, log.read_text()
    assert list(scratch.iterdir()) == []


@pytest.mark.parts
def test_python_opens_no_connection_but_to_the_private_server(site, grace, clip, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(SPY)
    (tmp_path / "user").mkdir()
    # OpenVINO's telemetry holds back when it sees CI, and leaves files in the home folder.
    site.env = {k: v for k, v in site.env.items() if k != "CI"}
    site.env |= {"PYTHONPATH": str(tmp_path), "HOME": str(tmp_path / "user")}
    seen = re.findall("SPY .*", site.add("Grace", grace).stderr + site("run", clip).stderr)
    assert seen
    # The web server parses its own default address, which it never binds.
    assert {line for line in seen if "/redis.sock" not in line} <= {
        "SPY socket.getaddrinfo 0.0.0.0"
    }
    assert list((tmp_path / "user").iterdir()) == []


@pytest.mark.parts
def test_no_library_opens_one_either(site, grace, clip, tmp_path):
    site.add("Grace", grace)
    trace = tmp_path / "trace"
    site.command[:0] = [program("strace"), "-f", "-e", "connect,sendto,sendmsg", "-o", str(trace)]
    assert len(site.json("run", clip, env={"CI": ""})) == 1
    assert "redis.sock" in trace.read_text()
    assert "AF_INET" not in trace.read_text()


def test_doctor_judges_face_size_and_names_what_fails(site, clip, tmp_path):
    from watchlist.calibration.simulate import Scene
    from watchlist.eval.portraits import film_walk

    film_walk(["Grace Hopper"], tmp_path / "far.mp4", Scene(20, 26))
    (tmp_path / "bad.mp4").write_text("no video")
    found = site.json("doctor", clip, tmp_path / "far.mp4", tmp_path / "bad.mp4", status=1)
    verdicts = {finding["subject"]: finding["verdict"] for finding in found}
    assert [verdicts[f"camera {name}.mp4"] for name in ("door", "far", "bad")] == [
        "ok",
        "warning",
        "failed",
    ]
    assert verdicts["Redis"] == verdicts["models"] == "ok"
