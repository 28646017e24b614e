"""The walk test, on made-up walks and on the ChokePoint clip's published identities."""

import json
import signal
import subprocess
from contextlib import closing

import cv2
import numpy as np
import pytest

from tests.support import chokepoint
from tests.support.site import Site
from watchlist.compute.cpu.video import VideoWriter, decode
from watchlist.compute.source import parse_source
from watchlist.daemon.plan import plan_cameras
from watchlist.daemon.trial import Trial, volunteers
from watchlist.errors import EntryError
from watchlist.eval import trial_page
from watchlist.recognition.causes import FaceQuality
from watchlist.settings import Settings
from watchlist.store import alarms, audit, entries, footfall

NASTY = "<b>Grace</b>"


@pytest.fixture(scope="module")
def walkers(tmp_path_factory, grace):
    with closing(Site(tmp_path_factory.mktemp("trial") / "home")) as site:
        site.add(NASTY, grace)
        yield site


def tried(site, encoder, source, names, required=1.0, **camera):
    store = site.store()
    settings = Settings.model_validate(
        {"cameras": [{"name": "door", "url": str(source), **camera}]}
    )
    trial = Trial(store, settings, encoder, plan_cameras(settings), volunteers(store, names))
    return trial.run(None, required, "ann")


def altered(clip, path, change, every=1, between_s=(0, np.inf)):
    writer = VideoWriter(path, 18)
    for number, frame in enumerate(decode(parse_source(str(clip)))):
        if number % every == 0 and between_s[0] <= frame.offset_s < between_s[1]:
            writer.write(np.ascontiguousarray(change(frame.image())), frame.offset_s)
    writer.close()
    return path


def test_a_trial_finds_its_volunteer_counts_the_stranger_and_keeps_only_an_audit_record(
    walkers, clip, tmp_path, receiver
):
    walkers.configure(
        delivery={"webhooks": [{"name": "desk", "url": receiver.url, "secret": "a" * 32}]}
    )
    (result,) = walkers.json("trial", clip, "--expect", NASTY, "--html", tmp_path / "trial.html")
    (row,), (camera,) = result["rows"], result["cameras"]
    assert (result["expected"], result["found"], result["passed"]) == (1, 1, True)
    assert 3.7 <= row["offset_s"] <= 6.1
    assert row["delay_s"] == pytest.approx(row["offset_s"] - 3.7, abs=0.25)
    assert row["psi"] > row["threshold"]
    assert row["face"]["width_px"] > 60
    assert row["face"]["turn_degrees"] < 20
    assert (camera["passages"], camera["other_alarms"]) == (2, 0)

    store = walkers.store()
    assert not [*alarms.history(store), *store.spool.waiting(), *footfall.between(store)]
    assert not receiver.tries
    *_, record = (record for record in audit.read(store) if record["action"] == "trial")
    assert (record["entries"], record["found"]) == ([row["entry"]], 1)
    assert "Grace" not in json.dumps(record)
    page = (tmp_path / "trial.html").read_text()
    assert "&lt;b&gt;Grace" in page
    assert NASTY not in page


@pytest.mark.parts
def test_a_miss_exits_1_unless_a_smaller_share_is_enough(walkers, clip, tmp_path):
    (broken := tmp_path / "broken.mp4").write_text("no video")
    words = ("trial", clip, "--expect", NASTY, "--seconds", 3)
    printed = walkers(*words, status=1).stdout
    assert "missed: not-seen" in printed
    assert "Failed: found 0 of 1" in printed
    assert "Passed: found 1 of 2" in walkers(*words[:4], broken, "--require", "50%").stdout


@pytest.mark.parametrize(
    ("camera", "cause"),
    [
        ({"lists": ["yard"]}, "other-list"),
        ({"ignore_zones": [[0, 0, 1, 0.99]]}, "filtered"),
        ({"min_face": 300}, "filtered"),
        ({"rotate": 180}, "rotated"),
    ],
    ids=str,
)
def test_a_setting_that_hides_the_volunteer_is_named(walkers, encoder, clip, camera, cause):
    result = tried(walkers, encoder, clip, [NASTY], **camera)
    assert [row["cause"] for row in result["rows"]] == [cause]
    assert list(trial_page.advice(result)) == [f"door, {cause}"]


def test_an_empty_picture_is_not_blamed_on_the_face(walkers, encoder, clip, tmp_path):
    empty = altered(clip, tmp_path / "empty.mp4", np.zeros_like, every=5)
    (row,) = tried(walkers, encoder, empty, [NASTY])["rows"]
    assert (row["cause"], row["face"], row["psi"]) == ("no-face", None, None)


def test_someone_who_cannot_alarm_is_refused_before_anyone_walks(listed):
    store = listed.store()
    entries.edit(store, entries.find(store, "Grace").id, {"ignore": True}, "ann")
    with pytest.raises(EntryError, match="ignored"):
        volunteers(store, ["Grace"])
    with pytest.raises(EntryError, match="did you mean Grace"):
        volunteers(store, ["Grcae"])


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({}, None),
        ({"width_px": 25, "sharpness": 0.1}, "small"),
        ({"brightness": 10, "sharpness": 0.1}, "dark"),
        ({"sharpness": 0.1}, "blurred"),
        ({"tilt_degrees": 40}, "tilted"),
        ({"turn_degrees": 50}, "turned"),
    ],
)
def test_a_faces_fault_is_the_one_that_explains_the_others(change, fault):
    good = {
        "width_px": 80,
        "turn_degrees": 5,
        "tilt_degrees": 3,
        "sharpness": 0.4,
        "brightness": 90,
    }
    assert FaceQuality(**good | change).fault() == fault


@pytest.fixture(scope="module")
def crowd(tmp_path_factory, data):
    """Lists every second person in the ChokePoint clip, and gives when each is in view."""
    folder = tmp_path_factory.mktemp("crowd")
    seen = chokepoint.cut_out(data / "chokepoint.mp4", folder / "people", range(0, 24, 2))
    with closing(Site(folder / "home")) as site:
        site("import", folder / "people", "--reason", "A test")
        yield site, seen


@pytest.mark.parts
def test_the_trial_agrees_with_the_published_identities(crowd, encoder, data, grace):
    site, seen = crowd
    site.add("Absent", grace)
    *expected, unexpected = seen
    result = tried(site, encoder, data / "chokepoint.mp4", [*expected, "Absent"])
    *rows, absent = result["rows"]
    assert (result["expected"], result["found"], result["passed"]) == (12, 11, False)
    for row in rows:
        first_s, last_s = seen[row["person"]]
        assert first_s - chokepoint.UNLABELLED_S <= row["offset_s"] <= last_s + 1, row
    assert (absent["cause"], absent["face_is_theirs"]) == ("not-seen", False)
    (camera,) = result["cameras"]
    assert camera["other_alarms"] == 1
    assert camera["passages"] == pytest.approx(24, rel=0.15)
    assert unexpected not in json.dumps(result)


@pytest.mark.parts
@pytest.mark.parametrize(
    ("change", "cause", "advice"),
    [
        (
            lambda image: cv2.resize(image, (160, 120), interpolation=cv2.INTER_AREA),
            "small",
            "zoom",
        ),
        (lambda image: cv2.GaussianBlur(image, (0, 0), 8), "blurred", "Focus"),
        (lambda image: np.rot90(image), "rotated", "rotate: 90"),
        (lambda image: np.rot90(image, 2), "rotated", "rotate: 180"),
    ],
    ids=["shrunk", "blurred", "on its side", "upside down"],
)
def test_the_cause_is_named_when_real_footage_is_spoilt(
    crowd, encoder, data, tmp_path, change, cause, advice
):
    site, seen = crowd
    spoilt = altered(data / "chokepoint.mp4", tmp_path / "spoilt.mp4", change, 3, (3, 18))
    names = [name for name, (_, last_s) in seen.items() if last_s < 18]
    misses = [row for row in tried(site, encoder, spoilt, names)["rows"] if not row["found"]]
    assert {row["cause"] for row in misses} == {cause}
    assert advice in misses[0]["advice"]


@pytest.mark.parts
def test_a_live_trial_ends_on_time_or_on_an_interrupt(walkers, parts, clip):
    url = f"{parts.rtsp_server().url}/door"
    parts.publish(clip, url, options=("-c:v", "libx264", "-preset", "ultrafast", "-g", "5"))
    (result,) = walkers.json("trial", url, "--expect", NASTY, "--seconds", 16)
    assert (result["found"], result["cameras"][0]["problem"]) == (1, None)

    command = [*walkers.command, "trial", url, "--expect", NASTY, "--seconds", "600", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=walkers.env, **pipes) as process:
        assert "walk past now" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert json.loads(process.communicate(timeout=60)[0])["expected"] == 1
