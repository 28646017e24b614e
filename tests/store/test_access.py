"""Access requests, and the reason for a removal."""

import json
import zipfile

import pytest

from tests.support.fakes import alarm, enlist, vectors
from watchlist.errors import EntryError
from watchlist.store import access, alarms, audit, erasure
from watchlist.store.archive import export, restore


@pytest.fixture
def ann(store):
    (ann,) = enlist(store, vectors(1), ["Ann <b>Ode"], ref="C-77")
    (other,) = enlist(store, vectors(1, 1), ["Somebody Else"], jpeg=b"other photo")
    alarms.record(store, alarm(other, camera="other camera"), b"other face")
    for verdict, face in [("confirmed", b"her face"), ("rejected", b"a stranger")]:
        alarms.record(store, raised := alarm(ann), face)
        alarms.review(store, raised.id, verdict, "bo", note=f"<i>{verdict} note")
    return ann


def answer(site, who, path):
    site("export", path, "--person", who)
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_the_answer_holds_all_of_theirs_and_nobody_elses(site, ann, tmp_path):
    files = answer(site, "ann <b>ode", tmp_path / "ann.zip")
    assert json.loads(files["entries.jsonl"])["entry"]["ref"] == "C-77"
    assert [content for name, content in files.items() if ".jpg" in name] == [b"jpeg", b"her face"]
    assert not any(word in b"".join(files.values()) for word in (b"Somebody", b"other camera"))
    page = files["index.html"].decode()
    told = ["Ann &lt;b&gt;Ode", "C-77", "Judged to be you", "&lt;i&gt;rejected note", "30 days"]
    assert [words for words in told if words not in page] == []
    assert page.count("<img") == 2
    actions = [json.loads(line)["action"] for line in files["audit.jsonl"].splitlines()]
    assert actions == ["add", "review", "review", "export"]


def test_an_image_that_nobody_has_confirmed_is_withheld(site, store, ann, tmp_path):
    alarms.record(store, alarm(ann), b"perhaps a passer-by")
    assert b"perhaps a passer-by" not in answer(site, "C-77", tmp_path / "ann.zip").values()


def test_an_erased_person_is_found_by_id_or_ref(site, store, ann, tmp_path):
    erasure.remove(store, ann.id, "bo", "ANN <b>ode (C-77) won; Ode's annual appeal")
    assert not any(word in site.stored_bytes() for word in (b"C-77", b"Ode", b"ANN"))
    for who in (ann.id, "C-77"):
        files = answer(site, who, tmp_path / f"{who}.zip")
        assert (files["entries.jsonl"], len(files["alarms.jsonl"].splitlines())) == (b"", 2)
        assert b"You are not on the list" in files["index.html"]
        assert b"[erased] ([erased]) won; [erased]&#39;s annual appeal" in files["index.html"]
    with pytest.raises(EntryError, match="id or ref"):
        access.dossier(store, ann.name)


def test_a_ref_finds_every_time_on_the_list_even_after_a_restore(
    store, ann, clocks, new_site, tmp_path
):
    clocks.passes(2e6)
    erasure.purge(store)
    (again,) = enlist(store, vectors(1), ["Ann Ode"], ref="C-77")
    export(store, tmp_path / "all.zip", "tester")
    restore(other := new_site().store(), tmp_path / "all.zip", "tester")
    found = access.dossier(other, "C-77")
    assert (found.ids, found.entry, len(found.alarms)) == ([again.id, ann.id], again, 2)


@pytest.mark.parametrize("reason", ["", "x" * 201, "a\x1b[2J"])
def test_a_bad_reason_erases_nothing(store, ann, reason):
    with pytest.raises(EntryError, match="the reason"):
        erasure.remove(store, ann.id, "bo", reason)
    assert audit.with_actions(store, ["remove"]) == []
