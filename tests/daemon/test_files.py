"""`run` on video files."""

import json
import shutil
import subprocess

import numpy as np
import pytest

from tests.support import chokepoint
from tests.support.fakes import enlist, vectors
from tests.support.parts import ffmpeg
from tests.support.site import until
from watchlist.calibration.simulate import Scene
from watchlist.compute.cpu.video import VideoWriter, decode
from watchlist.compute.source import parse_source
from watchlist.eval.portraits import film_walk
from watchlist.store import keys


def images(path):
    return {round(f.offset_s, 1): f.image() for f in decode(parse_source(str(path)))}


def test_each_source_raises_its_own_alarm_and_the_store_has_the_same_lines(
    site, store, grace, clip
):
    site.add("Grace", grace)
    with subprocess.Popen(
        [*site.command, "alarms", "tail", "--json"], env=site.env, stdout=-1
    ) as tail:
        until(lambda: any(client["cmd"] == "xread" for client in store.redis.client_list()))
        lines = site.json("run", clip, clip)
        tailed = [json.loads(tail.stdout.readline()) for _ in lines]
        tail.kill()
    assert sorted(line["camera"] for line in lines) == ["door.mp4", "door.mp4 (2)"]
    assert {(line["person"], line["offset_s"]) for line in lines} == {("Grace", 3.7)}
    assert all(line["psi"] > line["threshold"] and len(line["box"]) == 4 for line in lines)
    for stored in (tailed, site.json("alarms", "list")):
        for line, kept in zip(lines, stored, strict=True):
            improved = {key: kept[key] for key in ("psi", "threshold", "rarity", "box")}
            assert kept == line | improved | {"state": "pending", "reviews": []}
            assert kept["rarity"] <= line["rarity"]


@pytest.mark.parametrize("listed", [0, 50])
def test_strangers_raise_nothing_and_leave_nothing(site, store, clip, listed):
    enlist(store, vectors(listed))
    before = {key: store.redis.dump(key) for key in store.redis.scan_iter()}
    assert site.json("run", clip) == []
    changed = {
        key.decode() for key in store.redis.scan_iter() if store.redis.dump(key) != before.get(key)
    }
    counts = {key for key in changed if key.startswith("watchlist:footfall")}
    assert changed - counts == {keys.AUDIT, keys.AUDIT_HEAD}
    assert site.json("status")[0]["cameras"] == []
    assert {path.name for path in site.home.iterdir()} == {
        "cache",
        "config.yaml",
        "redis",
        "witness",
    }
    assert [r["action"] for r in site.json("audit", "list")][1:] == ["run-start", "run-stop"]


@pytest.mark.parts
def test_a_corrupt_file_fails_the_run_and_spoils_no_other(site, grace, clip, tmp_path):
    site.add("Grace", grace)
    (tmp_path / "bad.mp4").write_text("no video")
    done = site("run", tmp_path / "bad.mp4", clip, "--json", status=1)
    assert json.loads(done.stdout)["person"] == "Grace"
    assert done.stderr.splitlines()[-1].startswith("error: bad.mp4: ")
    assert "Grace" not in done.stderr


@pytest.mark.parts
def test_someone_who_enters_a_still_scene_and_stands_there_raises_one_alarm(
    site, grace, clip, tmp_path
):
    site.add("Grace", grace)
    writer, there = VideoWriter(tmp_path / "still.mp4"), images(clip)[4.0]
    for frame in range(200):
        writer.write(there if frame >= 62 else np.full_like(there, 110), frame / 5)
    writer.close()
    assert [alarm["offset_s"] for alarm in site.json("run", tmp_path / "still.mp4")] == [12.4]


@pytest.mark.parts
def test_annotating_replaces_its_own_video_but_never_a_recording(site, grace, clip, tmp_path):
    site.add("Grace", grace)
    ffmpeg("-i", clip, "-t", 1, "-c", "copy", "-map_metadata", -1, door := tmp_path / "door.mp4")
    recorded = door.read_bytes()
    assert "choose another name" in site.refuses("run", "--annotate", door, clip)
    assert "no page" in site("trial", "--expect", "Grace", "--html", door, clip, status=2).stderr
    assert door.read_bytes() == recorded
    for _ in range(2):
        site("run", door, "--annotate", tmp_path / "out.mp4")


def test_the_annotated_video_shows_the_alarm_and_hides_the_stranger(
    site, encoder, grace, clip, tmp_path
):
    site.add("Grace", grace)
    source = shutil.copy(clip, tmp_path / "door.mp4")
    assert "is a source" in site.refuses("run", source, "--annotate", source)
    site("run", source, "--annotate", tmp_path / "out.mp4")
    before, after = images(source), images(tmp_path / "out.mp4")
    assert list(after) == list(before)
    for offset in list(before)[::4]:
        (faces,) = encoder.detector.in_frames([before[offset]])
        points = faces.points_xy[[0, 0]]
        one, other = encoder.embed(encoder.align([before[offset], after[offset]], points))
        likeness = one @ other / np.linalg.norm(one) / np.linalg.norm(other)
        assert likeness > 0.8 if offset >= 3.7 else likeness < 0.3


def test_five_people_in_real_footage_raise_one_alarm_each(site, data, tmp_path):
    seen = chokepoint.cut_out(data / "chokepoint.mp4", tmp_path / "people")
    site("import", tmp_path / "people", "--reason", "A test")
    chokepoint.assert_one_alarm_each(site.json("run", data / "chokepoint.mp4"), seen)


def test_a_small_face_is_decided_when_the_video_ends_and_placed_at_its_best_view(
    site, grace, tmp_path
):
    site.add("Grace", grace)
    film_walk(["Grace Hopper"], tmp_path / "far.mp4", Scene(22, 34))
    (alarm,) = site.json("run", tmp_path / "far.mp4")
    assert 1 <= alarm["offset_s"] <= 1.3
    assert 28 < alarm["box"][2] - alarm["box"][0] < 40
