"""The product as users install it: with no constraints file, and far from this checkout."""

import os
import re
import shutil
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement

from tests.support import chokepoint
from tests.support.parts import ROOT
from tests.support.visitor import Visitor
from watchlist.compute.cpu.video import decode
from watchlist.compute.source import parse_source
from watchlist.eval.webcam import lobby_camera

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
NEEDED = [Requirement(line) for line in PROJECT["dependencies"] + EXTRAS["demo"]]
PASSWORD = "a long password"


def bounds(requirement):
    return {bound.operator: bound.version for bound in requirement.specifier}


def test_every_dependency_has_both_bounds_and_a_pin_between_them():
    lines = (ROOT / "constraints.txt").read_text().splitlines()[1:]
    pins = dict(line.lower().replace("_", "-").split("==") for line in lines)
    for requirement in [*NEEDED, *map(Requirement, EXTRAS["gpu"])]:
        assert bounds(requirement).keys() == {">=", "<"}, requirement
    for requirement in [*NEEDED, *map(Requirement, EXTRAS["dev"][1:])]:
        assert pins[requirement.name] in requirement.specifier, requirement


def without_our_paths(environment):
    unwanted = ("PYTHONPATH", "PYTHONWARNINGS", "PIP_CONSTRAINT")
    return {name: value for name, value in environment.items() if name not in unwanted}


def pip(python, *words):
    command = [sys.executable, "-m", "pip", "--python", python, "-q", *words]
    subprocess.run(command, env=without_our_paths(os.environ), check=True)


@pytest.fixture(params=["newest from a wheel", "newest from git", "oldest from a wheel"])
def installed(request, site, tmp_path, monkeypatch):
    """A site whose `watchlist` is in an environment of its own. Git gives the last commit."""
    monkeypatch.chdir(tmp_path)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "venv"], check=True)
    python = tmp_path / "venv/bin/python"
    if "git" in request.param:
        wanted = [f"watchlist[demo] @ git+file://localhost{ROOT}"]
    else:
        pip(sys.executable, "wheel", "--no-deps", ROOT)
        wanted = [f"{next(tmp_path.glob('watchlist-*.whl'))}[demo]"]
    if "oldest" in request.param:
        wanted += [f"{each.name}=={bounds(each)['>=']}" for each in NEEDED]
    pip(python, "install", "--no-compile", *wanted)
    site.command, site.env = [str(python.with_name("watchlist"))], without_our_paths(site.env)
    yield site
    site.close()
    shutil.rmtree(tmp_path / "venv")


@pytest.mark.install
def test_the_main_jobs_run(installed, data, tmp_path):
    site, clip = installed, data / "chokepoint.mp4"
    seen = chokepoint.cut_out(clip, tmp_path / "people")
    for name in seen:
        site.add(name, f"people/{name}/1.png")
    alarms = site.json("run", clip, "--annotate", "seen.mp4")
    assert next(decode(parse_source("seen.mp4"))).image().shape == (600, 800, 3)

    site("users", "add", "ann", "--admin", stdin=PASSWORD)
    with lobby_camera() as camera:
        daemon = site.start(camera)
        visitor = Visitor(daemon.page)
        visitor.sign_in("ann", PASSWORD)
        board = visitor.get("/").decode()
        assert any(name in board for name in seen)
        links = set(re.findall(r'(?:href|src)="(/[^"#]*)"', board))
        assert {link.rpartition(".")[2] for link in links} >= {"css", "js", "jpg"}
        assert all(visitor.get(link) for link in links)
        assert daemon.stop() == 0

    (lfw,) = site.json("eval", "lfw", data / "lfw-sample", "--html", "lfw.html")
    assert lfw["results"][0]["rank1"] > 0.95
    assert "<img" in (tmp_path / "lfw.html").read_text()
    assert [alarm["person"] for alarm in site.json("demo")] == ["Grace Hopper"]
    chokepoint.assert_one_alarm_each(alarms, seen)
