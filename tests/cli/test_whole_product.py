import json
import re
import subprocess
import sys

import pytest

from tests.support.parts import ROOT, program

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
    assert alarm["offset_s"] >= 3.7
    assert site.names() == []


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


@pytest.mark.parts
def test_a_wheel_built_from_a_git_url_does_the_same_job_elsewhere(site, tmp_path):
    install = ["install", "-q", "--no-deps", "--target", tmp_path / "lib", f"git+file://{ROOT}"]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    elsewhere = {"env": site.env | {"PYTHONPATH": str(tmp_path / "lib")}, "cwd": tmp_path}
    origin = [sys.executable, "-c", "import watchlist; print(watchlist.__file__)"]
    assert subprocess.check_output(origin, text=True, **elsewhere).startswith(str(tmp_path))
    line = subprocess.check_output([tmp_path / "lib/bin/watchlist", "demo", "--json"], **elsewhere)
    assert json.loads(line)["person"] == "Grace Hopper"
    assert (tmp_path / "lib/watchlist/daemon/page/templates/board.html").exists()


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
