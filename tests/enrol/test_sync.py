import json
import os
from dataclasses import replace

import pytest

from tests.support import register
from tests.support.fakes import enlist, vectors
from tests.support.register import JUNE, LATER, WEEK_1, WEEK_2
from watchlist.enrol import prepared, stamps
from watchlist.enrol.enroller import Enroller
from watchlist.enrol.sources import Options, from_register
from watchlist.enrol.sync import Sync
from watchlist.errors import DataError
from watchlist.store import audit, entries

ANN, BO, CY, _, SAM, OTHER_SAM, _ = WEEK_1


@pytest.fixture
def folder(data, tmp_path):
    register.copy_photos(data, tmp_path)
    return tmp_path


@pytest.fixture
def read(folder):
    def read(rows, name="list.csv"):
        return from_register(register.write(folder / name, rows), Options(), needs_refs=True)

    return read


@pytest.fixture
def sync(store, encoder, read):
    def sync(rows, name="list.csv", allowed=None):
        batch, run = read(rows, name), Sync(store, lambda: encoder, "tester")
        difference = run.compare(batch)
        run.check_removals(batch, difference, allowed)
        assert run.apply(difference) == []
        return difference

    return sync


def changed(row, **cells):
    fields = dict(zip(["ref", "first", "last", "photo", "reason", "until"], row, strict=True))
    return list((fields | cells).values())


@pytest.mark.parametrize("name", ["list.csv", "list.xlsx"])
def test_a_second_week_gives_exactly_the_right_list(sync, site, store, folder, name):
    sync(WEEK_1, name)
    assert register.listed(store) == register.wanted(WEEK_1, folder)
    before, (old_photo,) = register.ids(store), entries.photos(store, entries.get(store, "B/4"))
    assert sync(WEEK_2, name).problems == []
    assert register.listed(store) == register.wanted(WEEK_2, folder)
    assert all(before.get(ref, id_) == id_ for ref, id_ in register.ids(store).items())
    assert b"Ann Ash" not in site.stored_bytes()
    assert old_photo.jpeg not in site.stored_bytes()
    log = json.dumps(list(audit.read(store)))
    assert '"fields": ["expires", "reason"]' in log
    assert not [text for text in ("Beech", "Birch", "B/", "Fight") if text in log]
    assert sync(WEEK_2, name).unchanged == len(WEEK_2)
    assert json.dumps(list(audit.read(store))) == log


def test_files_are_read_again_only_when_written(sync, store, folder, monkeypatch):
    monkeypatch.setattr(stamps, "_TICK_S", -1)
    photo, newer = folder / "0-0.jpg", (folder / "0-1.jpg").read_bytes()
    photo.write_bytes(photo.read_bytes().ljust(50_000, b"\0"))
    sync([ANN])
    with monkeypatch.context() as patch:
        patch.delattr(prepared, "content_of")
        assert sync([ANN]).unchanged == 1
    was = photo.stat()
    photo.write_bytes(newer.ljust(50_000, b"\0"))
    os.utime(photo, ns=(was.st_atime_ns, was.st_mtime_ns))
    (change,) = sync([ANN]).changes
    assert (len(change.added), len(change.dropped)) == (1, 1)
    assert register.listed(store) == register.wanted([ANN], folder)


@pytest.mark.parametrize(
    "row",
    [
        changed(ANN, until="soon"),
        changed(ANN, until="1900-01-01"),
        changed(ANN, photo="missing.jpg"),
        changed(ANN, photo=""),
        changed(ANN, photo="7-0.jpg"),
        changed(ANN, photo="7-0.jpg", first="Someone", last="Else"),
        changed(ANN, photo="missing.jpg", first="Someone", last="Else"),
        changed(ANN, ref=""),
        changed(ANN, ref="#REF!"),
        changed(ANN, ref="B/11", photo="missing.jpg"),
        [*ANN, "one cell too many"],
    ],
)
def test_a_row_that_fails_leaves_its_person_as_they_were(sync, store, row):
    sync([ANN, BO])
    before = register.listed(store)
    assert [problem.lines for problem in sync([row, BO]).problems] == [(2,)]
    assert register.listed(store) == before


def test_a_bad_photo_holds_up_neither_a_longer_ban_nor_a_namesakes_erasure(sync, store, folder):
    sync([SAM, OTHER_SAM])
    assert sync([changed(SAM, photo="missing.jpg", until=LATER)]).problems
    assert register.listed(store) == register.wanted([changed(SAM, until=LATER)], folder)


def test_rows_that_were_numbered_again_erase_nobody_who_is_still_there(sync, store):
    sync([ANN, BO, CY])
    before = register.listed(store)
    assert sync([ANN, changed(CY, ref="B/2")]).problems
    assert register.listed(store) == before


def test_a_ban_that_has_ended_is_erased_and_not_added_again(sync, store):
    sync([ANN, BO])
    for removals in (1, 0):
        difference = sync([changed(ANN, until="2024-01-31"), BO])
        assert (len(difference.removals), difference.ended) == (removals, 1)
        assert list(register.ids(store)) == ["B/2"]


def test_a_span_or_an_empty_expiry_does_not_creep(sync, store):
    rows = [changed(ANN, until="90d"), changed(BO, until="")]
    sync(rows)
    assert sync(rows).unchanged == 2
    sync([changed(ANN, until="100d"), rows[1]])
    ann = entries.get(store, "B/1")
    assert round((ann.expires - ann.added) / 86400) == 100


def test_entries_without_a_ref_are_adopted_by_name_and_face(sync, store, encoder, read, folder):
    enroller = Enroller(store, encoder, "tester")
    old = [changed(OTHER_SAM, photo="5-1.jpg"), SAM, CY, changed(BO, first="Ann", last="Ash")]
    other_sam, sam, cy, not_ann = (
        enroller.add(replace(listing.request(), ref=None)) for listing in read(old).listings
    )
    assert sync([ANN, SAM, OTHER_SAM]).problems == []
    ids = register.ids(store)
    assert (ids["B/5"], ids["B/6"]) == (sam.id, other_sam.id)
    assert list(entries.by_ids(store, [cy.id, not_ann.id]).values()) == [cy, not_ann]
    assert entries.count(store) == 5


def test_a_new_ref_keeps_the_entry_and_one_face_is_listed_once(sync, store):
    sync([ANN, BO])
    before = register.ids(store)
    married = changed(BO, ref="B/22", last="Beech", photo="1-1.jpg")
    twice = changed(married, ref="B/23", last="Again")
    (problem,) = sync([changed(ANN, ref="1"), married, twice]).problems
    assert "looks like Bo Beech" in str(problem.error)
    after = register.ids(store)
    assert (list(after), after["1"]) == (["1", "B/22"], before["B/1"])


@pytest.mark.parametrize(("listed", "limit"), [(8, 5), (100, 10)])
def test_an_empty_or_shrunken_register_is_refused_unless_told(sync, store, listed, limit):
    made = enlist(store, vectors(listed))
    for entry in made[: limit + 1]:
        entries.edit(store, entry.id, {"ref": entry.id[::-1]}, "tester")
    with pytest.raises(DataError, match="no usable rows"):
        sync([])
    with pytest.raises(DataError, match=f"limit of {limit}.*--allow-removals {limit + 1}"):
        sync([ANN])
    assert entries.count(store) == listed
    sync([ANN], allowed=limit + 1)
    assert entries.count(store) == listed - limit


@pytest.mark.parts
@pytest.mark.parametrize("commits", range(1, 6))
def test_a_sync_that_crashed_is_finished_by_the_next(sync, store, folder, monkeypatch, commits):
    sync(WEEK_1)
    left, commit = iter(range(commits)), store.commit

    def crashing(*arguments):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return commit(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(store, "commit", crashing)
        with pytest.raises(KeyboardInterrupt):
            sync(WEEK_2)
    assert sync(WEEK_2).problems == []
    assert register.listed(store) == register.wanted(WEEK_2, folder)


@pytest.mark.parts
def test_the_command_shows_the_difference_before_it_changes_anything(sync, site, store, folder):
    sync(WEEK_1)
    bad = ["B/9", "=Ed", "Elm", "0-1.jpg", "Theft", "01/02/2090"]
    file = register.write(folder / "week-2.csv", [*WEEK_2, bad])
    plain = site("import", file, "--dry-run", "--refused", folder / "refused.csv", status=1)
    assert "3 rows differ from their entries" in plain.stdout
    assert f"expires {JUNE} -> {LATER}" in plain.stderr
    _, refused = (folder / "refused.csv").read_text().splitlines()
    assert refused.startswith("8,\"the expiry '01/02/2090' may be")
    assert '"\'=Ed"' in refused

    unasked = site("import", file, "--sync", status=2)
    assert unasked.stdout.splitlines() == [
        "~ Bo Birch (B/2): name 'Bo Birch' -> 'Bo Beech'",
        f"~ Cy Cedar (B/3): reason 'Fight' -> 'Fight, twice'; expires {JUNE} -> {LATER}",
        "~ Di Dale (B/4): 2 photos added; 1 photo erased",
        f"~ Sam Smith (B/6): expires {JUNE} -> never",
        f"+ Sam Smith (B/8), on default, until {JUNE}: Threats",
        "- Ann Ash (B/1)",
        "- Sam Smith (B/5)",
        "1 to add, 4 to change, 2 to erase, 1 unchanged, 1 problem.",
    ]
    site("import", file, "--sync", "--yes", "--dry-run", status=1)
    assert register.listed(store) == register.wanted(WEEK_1, folder)
    site("import", file, "--sync", "--yes", status=1)
    assert register.listed(store) == register.wanted(WEEK_2, folder)
