import csv
import io
import os
import shutil
import subprocess
import time
from datetime import datetime

import pytest
from PIL import Image

from tests.support.fakes import alarm, enlist, vectors
from tests.support.parts import free_port
from tests.support.site import until
from watchlist.store import alarms, entries

NASTY = '=HYPERLINK("x") [bold]<b>:smile: 李 {0} %s'


def test_an_entry_from_add_to_remove(site, grace, eileen, tmp_path):
    site("add", "Grace", grace, "--reason", "A test", env={"SUDO_USER": "ann"})
    (entry,) = site.json("show", "grace")
    assert datetime.fromisoformat(entry["expires"]).timestamp() - time.time() > 364 * 86400
    assert entry["author"] == "ann" or os.getuid() != 0

    (folder := tmp_path / "photos").mkdir()
    assert "no photo" in site.refuses("identify", folder)
    Image.new("RGB", (99, 99)).save(folder / "wall.png")
    faces = site.json("identify", grace, folder, eileen)
    assert [(f["file"], f["person"]) for f in faces] == [(str(grace), "Grace"), (str(eileen), None)]
    assert faces[0]["psi"] > faces[0]["threshold"] > faces[1]["psi"]

    site("edit", "Grace", "--name", "Admiral", "--list", "Yard")
    site("renew", "Admiral", "--expires", "2090-06-30")
    assert "nothing changed" in site("renew", "Admiral").stderr
    (entry,) = site.json("list", "mira", "--list", "yard")
    assert (entry["name"], entry["expires"][:4]) == ("Admiral", "2090")

    site("remove", "Admiral", status=2)
    site("remove", "Admiral", "--yes", "--reason", "Appeal upheld")
    assert site.json("identify", grace)[0]["person"] is None
    records = site.json("audit", "list")
    assert [record["action"] for record in records] == ["add", "edit", "renew", "remove"]
    assert records[1]["fields"] == ["lists", "name"]
    assert "2090-06-30" in (shown := site("audit", "list").stdout)
    assert "Appeal upheld" in shown
    assert "Head: 4:" in site("audit", "verify").stdout


def test_boxes_are_in_the_files_own_pixels_and_a_bad_photo_stops_no_other(site, grace, tmp_path):
    Image.open(grace).resize((5120, 6000)).save(tmp_path / "large.jpg")
    small, large = site.json("identify", grace, "missing.jpg", tmp_path / "large.jpg", status=1)
    assert large["box"] == pytest.approx([10 * side for side in small["box"]], abs=150)


@pytest.mark.parts
def test_import_reports_bad_photos_keeps_the_rest_and_can_be_repeated(
    site, grace, eileen, tmp_path
):
    for name, photo in {"Grace Hopper": grace, "Айлин": eileen, "Nobody": __file__}.items():
        (tmp_path / "people" / name).mkdir(parents=True)
        shutil.copy(photo, tmp_path / "people" / name / "1.jpg")
    command = ("import", tmp_path / "people", "--reason", "A test")
    assert "Dry run: 2 added" in site(*command, "--dry-run", status=1).stdout
    assert site.names() == []
    assert "Nobody/1.jpg: not a photo" in site.refuses(*command)
    shutil.rmtree(tmp_path / "people/Nobody")
    assert "0 added, 0 given new photos, 2 already listed" in site(*command).stdout
    assert site.names() == ["Grace Hopper", "Айлин"]


@pytest.mark.parts
def test_an_import_killed_half_way_finishes_when_repeated(site, store, data, tmp_path):
    people = [p for p in sorted((data / "lfw-sample").iterdir()) if p.is_dir()][:150]
    (tmp_path / "list.csv").write_text("name;photo\n" + "".join(f"{p.name};{p}\n" for p in people))
    words = ["import", str(tmp_path / "list.csv"), "--reason", "A test", "--face", "centre"]
    with subprocess.Popen([*site.command, *words], env=site.env) as process:
        until(lambda: entries.count(store) >= 10)
        process.kill()
    site(*words)
    assert sorted(site.names()) == [person.name for person in people]


def test_what_has_expired_is_never_shown_and_the_next_change_erases_it(site, store):
    enlist(store, vectors(1), ["Zebedee"], expires=time.time() - 1)
    assert site.names() == []
    site.refuses("remove", "Zebedee", "--yes")
    assert b"Zebedee" not in site.stored_bytes()


@pytest.mark.parts
def test_names_stay_text_in_the_terminal_and_in_spreadsheets(site, store):
    (entry,) = enlist(store, vectors(1), [NASTY])
    alarms.record(store, made := alarm(entry, camera="\x1b[2Jdoor"), b"jpeg")
    site("alarms", "reject", made.id)
    for words in (["list"], ["show", NASTY], ["alarms", "list"], ["report"]):
        assert NASTY in (output := site(*words, env={"PYTHONIOENCODING": "ascii"}).stdout)
        assert "\x1b" not in output
    for words in (["list"], ["alarms", "list"], ["report"]):
        rows = csv.reader(io.StringIO(site(*words, "--csv").stdout))
        assert f"'{NASTY}" in [cell for row in rows for cell in row]
    assert "HYPERLINK" not in site("audit", "export").stdout


def test_names_are_completed_by_the_shell(site, store):
    enlist(store, vectors(2), ["Grace", "Eileen"])
    asked = {"COMP_WORDS": "watchlist show Gr", "COMP_CWORD": "2"}
    assert site(env=asked | {"_WATCHLIST_COMPLETE": "complete_bash"}).stdout.split() == ["Grace"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["add", "A", "missing.jpg", "--reason", "x"], "missing.jpg: No such file"),
        (["add", "A\x1b[2J", "a.jpg", "--reason", "x"], "the name holds a control character"),
        (["add", "A", "a.jpg", "--reason", " "], "the reason is empty"),
        (["import", "missing.csv"], "missing.csv: No such file"),
        (["show", "Nobody"], "Nobody is not on the list"),
        (["list", "--list", "yrad"], "there is no list 'yrad'"),
        (["run", "missing.mp4"], "missing.mp4: no such video file"),
        (["run"], "name a video file"),
        (["alarms", "confirm", "1234"], "there is no alarm 1234"),
        (["restore", __file__], "not a whole file"),
        (["profile", "activate", __file__], "not a profile"),
        (["users", "add", "ann"], "at least 10 characters"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(site, store, words, message):
    before = set(store.redis.keys())
    assert message in site.refuses(*words)
    assert set(store.redis.keys()) == before


def test_a_bad_installation_gets_a_clear_error(site, grace, tmp_path):
    missing = site("identify", grace, env={"WATCHLIST_MODELS": str(tmp_path)}, status=1).stderr
    assert all(word in missing for word in ("yunet", "sface", str(tmp_path)))
    site.configure(redis={"url": f"redis://:hu/sh#@127.0.0.1:{free_port()}"})
    assert "Connection refused" in (line := site.refuses("list"))
    assert "sh#" not in line
    site.configure(fsp=5)
    assert "unknown key fsp" in site.refuses("list")
    site("identify", grace, "--far", "5", status=2)
