"""Follows docs/guide.md on the demo's lobby, and compares the output with what the guide shows."""

import re
import shlex
import shutil
import subprocess
from datetime import datetime
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest
import yaml

from tests.support.parts import ROOT
from tests.support.site import until
from watchlist.eval.webcam import lobby_camera

GUIDE = (ROOT / "docs" / "guide.md").read_text()
SHOWN_ALARM, SHOWN_MONTH = "92e6a547ae7a652d", "2027-01"


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", GUIDE, re.DOTALL)


def shows(shown, output):
    """Ids, numbers, spacing and the processor may differ, and `...` stands for any lines."""

    def plain(text):
        text = re.sub(r"\b[0-9a-f]{16}\b|bf16|f32|\d+(?:[.,]\d+)*", "N", text)
        return re.sub(r"\s+", " ", re.sub(r"(fewer than|about) N stranger in .*? scores", "", text))

    parts = [re.escape(plain(part).strip()) for part in re.split(r"(?m)^\.\.\.$", shown)]
    return re.match(".*".join(parts), plain(output))


@pytest.mark.parts
def test_every_command_in_the_guide_does_what_it_shows(site, grace, eileen, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(grace, "hopper.jpg")
    shutil.copy(eileen, "collins.png")
    (tmp_path / "register.csv").write_text(blocks("csv")[0])
    steps = re.findall(r"(?ms)^\$ watchlist (.*?)\n(.*?)(?=^\$ |\Z)", "".join(blocks("console")))
    assert len(steps) == 11
    with lobby_camera() as url:
        settings = yaml.safe_load(blocks("yaml")[0])
        settings["cameras"][0]["url"] = url
        site.configure(**settings)
        real = {SHOWN_MONTH: f"{datetime.now(ZoneInfo(settings['timezone'])):%Y-%m}"}
        for line, shown in steps:
            words = [real.get(word, word) for word in shlex.split(line)]
            log = tmp_path / f"{words[0]}.log"
            with log.open("w") as file:
                streams = {"stdin": subprocess.PIPE, "stdout": file, "stderr": file}
                command = subprocess.Popen([*site.command, *words], env=site.env, **streams)
            if words == ["run"]:
                site.daemons.append(SimpleNamespace(process=command))
                alarm = until(lambda log=log: re.search(r"ALARM (\w+).*\n", log.read_text()))
                real[SHOWN_ALARM] = alarm[1]
                until(lambda: site("status", status=None).returncode == 0)
            else:
                command.communicate(b"a long password\n")
                assert command.returncode == 0, log.read_text()
            assert shows(shown, log.read_text()), log.read_text()
    assert "Grace Hopper" in (tmp_path / "report.html").read_text()
    assert "Eileen Collins" in (tmp_path / "trial.html").read_text()


def test_every_link_in_the_manual_leads_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                anchors = [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
                assert anchor in anchors, f"{page.name}: {path}#{anchor}"
