"""An admin's pages, as the server sends them."""

import re
import time
from io import BytesIO

import pytest

from tests.support.desk import Visitor, add_login, app_for, raised
from tests.support.fakes import enlist, vectors
from watchlist.store import alarms, entries, keys
from watchlist.text import local


@pytest.fixture
def bo(site, store, encoder):
    add_login(store, "bo", "admin")
    return Visitor(app_for(site, store, encoder), "bo")


def upload(path):
    return BytesIO(path.read_bytes()), path.name


def change(bo, entry, **fields):
    form = bo.get(f"/list/{entry.id}/edit").text
    fields = {"version": re.search(r'name="version" value="(\w+)"', form)[1]} | fields
    fields = {"name": entry.name, "reason": entry.reason, "lists": "default"} | fields
    return bo.post(f"/list/{entry.id}/edit", script=True, **fields)


def test_the_list_is_searched_anywhere_and_paged(bo, store):
    enlist(store, vectors(122), ["Tony Blair", "Zoë Ball", *(f"Other {n}" for n in range(120))])
    assert "Tony Blair" in bo.words("/list", q="blair")
    assert "Zoë Ball" in bo.words("/list", q="Zoe")
    assert "101 to 120 of 120 entries" in bo.words("/list", q="other", page=3)
    assert "?q=other&amp;page=2" in bo.get("/list", q="other").text


def test_namesakes_are_told_apart(bo, store):
    one, other = enlist(store, vectors(2), ["Jo Smith"] * 2)
    entries.edit(store, one.id, {"ref": "CASE-7"}, "tester")
    raised(store, one)
    assert "Jo Smith CASE-7" in bo.words("/list")
    assert f"Jo Smith #{other.id[:6]}" in bo.words("/list")
    assert "Someone else on the list has this name. This is CASE-7" in bo.words("/")


def test_adding_has_the_command_lines_checks(bo, store, grace, eileen):
    def add(name, *photos, **more):
        fields = {"name": name, "reason": "A test", "photos": list(photos)} | more
        return bo.post("/list/new", script=True, **fields).json

    assert "different people" in add("Grace", upload(grace), upload(eileen))["problem"]
    assert add("Grace", (BytesIO(b"text"), "cv.txt"))["problem"].startswith("cv.txt")
    assert "2001" in add("Grace", upload(grace), expires="2001-01-01")["problem"]
    assert add("Grace")["problem"] == "Choose a photo."
    assert bo.post("/list/preview", script=True, photos=upload(grace)).json["faces"] == 1
    assert entries.count(store) == 0

    page = add("Grace", upload(grace), lists="Bar\r\nYard, north", expires="never")["location"]
    assert "Expires never" in bo.words(page)
    entry = entries.find(store, "Grace")
    assert (entry.author, entry.lists) == ("bo", ["bar", "yard, north"])
    assert "looks like Grace" in add("Alias", upload(grace))["problem"]
    refused = bo.post(f"{page}/photos", script=True, photos=upload(eileen))
    assert "not the person" in refused.json["problem"]
    only = bo.post(f"{page}/photos/{entry.photos[0]}/remove", script=True)
    assert "only photo" in only.json["problem"]


def test_a_change_keeps_the_expiry_and_never_undoes_a_colleagues(bo, store):
    (entry,) = enlist(store, vectors(1), ["Jo"])
    assert change(bo, entry, name="Joanna").status_code == 200
    assert entries.get(store, entry.id).expires == entry.expires
    assert "changed this person meanwhile" in change(bo, entry, version="0").json["problem"]
    assert entries.get(store, entry.id).name == "Joanna"


def test_the_audit_log_says_what_changed_and_forgets_an_erased_name(bo, site, store):
    entry, _ = enlist(store, vectors(2), ["Zebedee Quux", "Other"])
    change(bo, entry, expires="2d")
    alarms.review(store, (made := raised(store, entry)).id, "confirmed", "ann")
    alarms.review(store, made.id, "rejected", "ann", correct=True)
    expires = local(entries.get(store, entry.id).expires)
    for page in (bo.words("/audit", person="zebedee"), bo.words(f"/list/{entry.id}")):
        assert f"bo Changed the expiry: expires {expires} Zebedee Quux" in page
        assert "Corrected an alarm from confirmed to rejected" in page
    assert bo.words("/audit", action="edit").endswith(" 1 record")
    assert bo.words("/audit", author="Ann", action="review").endswith(" 1 record")
    assert bo.words("/audit", to=local(time.time() - 2 * 86400)[:10]).endswith(" 0 records")

    bo.post(f"/list/{entry.id}/remove", reason="Order lifted")
    assert "Zebedee Quux is erased" in bo.words("/list")
    assert "Erased: Order lifted" in bo.words("/audit", person=entry.id)
    assert "Zebedee" not in bo.words("/audit")
    assert b"Zebedee" not in site.stored_bytes()


def test_the_audit_page_shows_whether_the_chain_verifies(bo, store):
    for seed in range(3):
        enlist(store, vectors(1, seed))
    assert "3 records verifies" in bo.get("/audit/chain", script=True).json["text"]
    store.redis.lset(keys.AUDIT, 1, store.redis.lindex(keys.AUDIT, 1).replace(b"tester", b"nobody"))
    answer = bo.get("/audit/chain", script=True).json
    assert answer["tone"] == "bad"
    assert "record 2 was changed" in answer["text"]


def test_the_reports_tables_are_paged_filtered_and_agree(bo, store):
    for entry in enlist(store, vectors(61), ["Zoë Ball", *(f"Other {n}" for n in range(60))]):
        raised(store, entry)
    assert "Rows 1 to 50 of 61" in bo.words("/report")
    assert "Rows 51 to 61 of 61" in bo.words("/report", **{"entries-page": 2})
    assert "Zoë Ball" in bo.words("/report", q="zoe").rpartition("None.")[2]
    assert "is not a month" in bo.words("/report", month="soon")
    assert len(set(re.findall(r"Other \d+", bo.get("/report/download").text))) == 60
