"""`alarms` and `audit`, called in this process."""

import json
import time

import pytest
from typer.testing import CliRunner

from tests.support.desk import raised
from tests.support.fakes import enlist, vectors
from watchlist.cli.main import app
from watchlist.errors import WatchlistError
from watchlist.store import erasure
from watchlist.text import local


@pytest.fixture
def run(site, monkeypatch):
    monkeypatch.setenv("WATCHLIST_HOME", str(site.home))
    monkeypatch.chdir(site.home)

    def invoke(*words):
        result = CliRunner().invoke(app, words, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return invoke


def ids(output):
    return [json.loads(line)["id"] for line in output.splitlines()]


def test_alarms_are_filtered_and_decided_by_prefix(run, store):
    zoe, tony = enlist(store, vectors(2), ["Zoë Ball", "Tony Blair"])
    old = raised(store, zoe, age_s=3 * 86400, camera="Yard").id
    new, other = raised(store, zoe).id, raised(store, tony).id
    assert "for Zoë Ball is confirmed by" in run("alarms", "confirm", new[:8])
    run("alarms", "reject", new[:8], "--correct", "--note", "Her sister")
    yesterday = local(time.time() - 86400)[:10]
    for options, expected in [
        (["--person", "zoe"], [old, new]),
        (["--camera", "yard"], [old]),
        (["--from", yesterday], [new, other]),
        (["--to", yesterday], [old]),
        (["--state", "decided"], [new]),
        (["--pending", "--last", "1"], [other]),
    ]:
        assert ids(run("alarms", "list", "--json", *options)) == expected
    assert "Her sister" in run("alarms", "list", "--json")
    for options, problem in [
        (["--camera", "yrad"], "Yard"),
        (["--person", "Tony Blare"], "did you mean Tony Blair"),
        (["--from", "03/04/2030"], "not a date"),
    ]:
        with pytest.raises(WatchlistError, match=problem):
            run("alarms", "list", *options)


def test_the_audit_log_is_read_by_name_and_after_erasure_by_id(run, store):
    (tony,) = enlist(store, vectors(1), ["Tony Blair"])
    enlist(store, vectors(1, 1), ["Someone Else"])
    _, line = run("audit", "list", "--entry", "Tony Blair").splitlines()
    assert f"Tony Blair ({tony.id})" in line
    erasure.remove(store, tony.id, "ann")
    shown = run("audit", "list", "--entry", tony.id)
    assert (shown.count(f"erased ({tony.id})"), "Blair" in shown) == (2, False)
    assert len(run("audit", "list", "--json", "--author", "ann").splitlines()) == 1


def test_the_number_of_reviewers_is_set_in_the_store(run, store):
    assert "takes 2 reviewers" in run("alarms", "reviewers", "2")
    assert store.reviewers == 2
    assert "takes 1 reviewer" in run("alarms", "reviewers", "1")
