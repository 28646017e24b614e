import io
import re
import time
from urllib.parse import quote

import pytest
from limits import RateLimitItemPerMinute
from PIL import Image

from tests.support import register
from tests.support.api import Api, server, upload
from tests.support.fakes import alarm, enlist, vectors
from watchlist.store import alarms, audit, daemons, entries, erasure, tokens
from watchlist.store.store import Unavailable
from watchlist.store.tokens import Scope
from watchlist.text import iso
from watchlist.web.api import access, models


@pytest.fixture
def app(site, store, encoder):
    return server(site, store, encoder)


@pytest.fixture
def api(app, store):
    return Api(app, store)


@pytest.fixture
def mirrored(grace, tmp_path):
    Image.open(grace).transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(tmp_path / "mirrored.jpg")
    return tmp_path / "mirrored.jpg"


def test_an_entry_from_add_to_erase(api, site, store, grace, mirrored):
    made = api("POST /entries", 201, name="Grace", reason="x", ref="27/1", photos=upload(grace))
    assert made == entries.find(store, "Grace").public()
    assert made == api("GET /entries/27/1") == api(f"GET /entries/{made['id']}")
    assert made.keys() == models.Entry.model_fields.keys()

    changed = api("PATCH /entries/27%2F1", name="Zoë", expires="never", lists=["Yard"])
    assert changed == made | {"name": "Zoë", "expires": None, "lists": ["yard"]}
    exact = api("PATCH /entries/27/1", expires="2090-07-01T00:00:00Z")
    assert exact["expires"] == "2090-07-01T00:00:00.000+00:00"
    found = api("GET /entries", query={"search": "zoe", "list": "YARD"})
    assert found == {"entries": [exact], "total": 1}

    first, second = api("POST /entries/27/1/photos", photos=upload(mirrored))["photos"]
    assert Image.open(io.BytesIO(api(f"GET /entries/27/1/photos/{second}"))).size == (224, 224)
    assert api(f"DELETE /entries/27/1/photos/{first}")["photos"] == [second]
    api(f"GET /entries/27/1/photos/{first}", 404)
    api(f"DELETE /entries/27/1/photos/{second}", 422)

    api("DELETE /entries/27/1", 204, query={"reason": "Appeal upheld"})
    assert api("GET /entries/27/1", 404)["error"] == "not_found"
    assert b"27/1" not in site.stored_bytes()
    assert [r["action"] for r in audit.read(store) if r["author"] == "token:crm"] == [
        *("add", "edit", "edit", "add-photos", "remove-photo", "remove")
    ]


def test_a_second_week_gives_exactly_the_right_list(api, store, data, tmp_path):
    register.copy_photos(data, tmp_path)

    def follow(rows):
        listed = {entry["ref"] for entry in api("GET /entries")["entries"]}
        for ref in listed - {row[0] for row in rows}:
            api(f"DELETE /entries/{ref}", 204)
        for ref, first, last, photos, reason, until in rows:
            files = upload(*(tmp_path / name for name in photos.split(";")))
            person = {"name": f"{first} {last}", "reason": reason, "expires": str(until)}
            api(f"PUT /entries/{ref}", 200 if ref in listed else 201, photos=files, **person)
        assert register.listed(store) == register.wanted(rows, tmp_path)
        return register.ids(store)

    before, after = follow(register.WEEK_1), follow(register.WEEK_2)
    assert all(before.get(ref, id_) == id_ for ref, id_ in after.items())
    head = audit.verify(store)
    follow(register.WEEK_2)
    assert audit.verify(store) == head


def test_a_refusal_has_a_code_and_changes_nothing(api, store, grace, eileen, mirrored):
    api("PUT /entries/1", 201, name="Grace", reason="x", photos=upload(grace))
    (other,) = enlist(store, vectors(1))
    head, new = audit.verify(store), {"name": "New", "reason": "x", "photos": upload(eileen)}
    for line, body, status, code in [
        ("POST /entries", new | {"photos": upload(mirrored)}, 409, "look_alike"),
        ("PUT /entries/2", new | {"photos": upload(mirrored)}, 409, "look_alike"),
        ("POST /entries", new | {"ref": "1"}, 409, "already_listed"),
        (f"PATCH /entries/{other.id}", {"ref": "1"}, 409, "ref_taken"),
        (f"PUT /entries/{other.id}", new, 422, "invalid"),
        ("PUT /entries/1", new | {"photos": upload(grace, eileen)}, 422, "bad_photo"),
        ("POST /entries", new | {"photos": [{"data": "aGk="}]}, 422, "bad_photo"),
        ("POST /entries", new | {"expiry": "1d"}, 422, "invalid"),
        ("POST /entries", new | {"expires": None}, 422, "invalid"),
        ("POST /entries", new | {"expires": "2020-01-01"}, 422, "invalid"),
        ("POST /entries", new | {"name": "A\x1b[2J\ud800"}, 422, "invalid"),
        ("POST /entries", {}, 422, "invalid"),
        ("POST /entries", new | {"reason": "x" * 33_000_000}, 413, "request_entity_too_large"),
        ("GET /entries?list=yrad", {}, 422, "invalid"),
        ("GET /alarms?list=yrad", {}, 422, "invalid"),
        ("GET /alarms?camrea=door", {}, 422, "invalid"),
        ("GET /entries/Grace", {}, 404, "not_found"),
        ("POST /identify", new, 404, "not_found"),
    ]:
        answer = api(line, status, **body)
        assert (answer["error"], len(answer["message"]) < 300) == (code, True), line
    nested = {"data": "[" * 100_000, "content_type": "application/json", "headers": api.headers}
    assert api.client.post("/api/v1/entries", **nested).status_code == 422
    assert audit.verify(store) == head


def test_alarms_are_filtered_and_a_cursor_keeps_its_place(api, store):
    (ann,), (bo,) = enlist(store, vectors(1)), enlist(store, vectors(1), lists=["yard"])
    entries.edit(store, ann.id, {"ref": "A 1"}, "tester")
    made = [alarm((ann, bo)[n % 2], 100 * n, "gate" if n == 4 else "door") for n in range(5)]
    for one in made:
        alarms.record(store, one, b"jpeg")

    def numbers(**query):
        ids = [one.id for one in made]
        return [ids.index(found["id"]) for found in api("GET /alarms", query=query)["alarms"]]

    assert numbers(entry="A 1") == numbers(entry=ann.id) == [0, 2, 4]
    assert (numbers(list="yard"), numbers(list="yard", entry=ann.id)) == ([1, 3], [])
    assert numbers(camera="gate") == [4]
    assert numbers(since=iso(time.time() - 350), until=iso(time.time() - 150)) == [2, 3]
    page = api("GET /alarms?limit=2")
    assert page["alarms"][0].keys() == models.Alarm.model_fields.keys()
    alarms.record(store, alarm(ann), b"jpeg")
    assert numbers(cursor=page["cursor"]) == [2, 3, 4]
    erasure.remove(store, bo.id, "tester")
    assert numbers(entry=bo.id) == numbers(state="undecidable") == [1, 3]
    api(f"GET /alarms/{made[1].id}/image", 404)
    assert api(f"GET /alarms/{made[0].id}/image") == b"jpeg"


def test_a_token_is_one_reviewer_under_the_stores_rule(site, encoder):
    site.configure(review={"reviewers": 2})
    store = site.store()
    one, other = (Api(server(site, store, encoder), store, name) for name in ("vms", "desk"))
    alarms.record(store, made := alarm(enlist(store, vectors(1))[0]), b"jpeg")
    line = f"POST /alarms/{made.id}/decision"
    assert one(line, verdict="confirmed", note="Seen")["state"] == "pending"
    assert one(line, 409, verdict="confirmed")["error"] == "cannot_decide"
    decided = other(line, verdict="confirmed")
    assert decided["state"] == "confirmed"
    votes = [(vote["by"], vote["note"]) for vote in decided["reviews"]]
    assert votes == [("token:vms", "Seen"), ("token:desk", None)]
    assert one(line, verdict="rejected", correct=True)["state"] == "rejected"
    one(f"POST /alarms/{made.id[:8]}/decision", 404, verdict="rejected")


def test_a_camera_whose_daemon_is_gone_is_not_watched(api, store):
    daemons.publish(store, "d1", {"cameras": [{"name": "door", "state": "ok", "problem": ""}]})
    (camera,) = api("GET /cameras")["cameras"]
    assert (camera["watched"], camera.keys()) == (True, models.Camera.model_fields.keys())
    daemons.withdraw(store, "d1")
    assert api("GET /cameras")["cameras"][0]["watched"] is False


def test_every_operation_needs_its_own_scope(app, api, store):
    paths = api.client.get("/api/v1/openapi.json").json["paths"]
    lacking = {s: Api(app, store, s, set(Scope) - {s}) for s in Scope}
    operations = [(m.upper(), path, op) for path in paths for m, op in paths[path].items()]
    assert len(operations) == 14
    for method, path, operation in operations:
        path = re.sub("{.*?}", "x", path)
        assert api.client.open(path, method=method).status_code == 401
        (scope,) = operation["security"][0]["token"]
        assert scope.endswith(":read") == (method == "GET")
        assert scope.startswith(path.split("/")[3])
        lacking[scope](f"{method} {path.removeprefix('/api/v1')}", 403)


def test_a_secret_is_shown_once_and_stops_working_when_revoked(api, site):
    secret = site("tokens", "add", "Video wall").stdout.strip()
    api.headers = {"Authorization": f"Bearer {secret}"}
    api("GET /entries")
    api("DELETE /entries/1", 403)
    assert secret.encode() not in site.stored_bytes()
    assert [token["name"] for token in site.json("tokens", "list")] == ["crm", "Video wall"]
    site("tokens", "revoke", "video wall")
    api("GET /entries", 401)


def test_each_token_has_its_own_rate(app, api, store, monkeypatch):
    for name in ("FOR_A_TOKEN", "WITHOUT_A_TOKEN"):
        monkeypatch.setattr(access, name, RateLimitItemPerMinute(2))
    for headers, usual in ((api.headers, 200), ({}, 401)):
        answers = [api.client.get("/api/v1/cameras", headers=headers) for _ in range(3)]
        assert [answer.status_code for answer in answers] == [usual, usual, 429]
        assert 0 < int(answers[-1].headers["Retry-After"]) <= 60
    Api(app, store, "other")("GET /cameras")


def test_a_store_that_is_away_gives_503(api, monkeypatch):
    def away(*_):
        raise Unavailable("redis://:secret@host")

    monkeypatch.setattr(tokens, "everything", away)
    assert "secret" not in api(f"GET /entries/{quote('é')}", 503)["message"]
