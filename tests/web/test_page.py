"""Logins, and the guard's pages as the server sends them."""

import re
from dataclasses import replace

import pytest

from tests.support.desk import NASTY, PASSWORD, Visitor, add_login, app_for, raised, state_of
from tests.support.fakes import alarm, enlist, vectors
from watchlist.errors import EntryError
from watchlist.store import alarms, daemons, entries, erasure, users
from watchlist.web.cards import Card


@pytest.fixture
def entry(store):
    return enlist(store, vectors(1), [NASTY])[0]


@pytest.fixture
def app(site, store):
    add_login(store, "ann")
    add_login(store, "bo", "admin")
    return app_for(site, store)


@pytest.fixture
def ann(app):
    return Visitor(app, "ANN")


def routes(app, made, entry, blueprints):
    values = {"alarm_id": made.id, "entry_id": entry.id, "photo_id": entry.photos[0]}
    values["verdict"] = "confirmed"
    for rule in app.url_map.iter_rules():
        if rule.endpoint.partition(".")[0] in blueprints:
            path = rule.build({name: values[name] for name in rule.arguments})[1]
            yield from ((method.lower(), path) for method in rule.methods & {"GET", "POST"})


def cards_of(visitor, path="/"):
    return [key.split(".") for key in re.findall(r'data-key="([^"]+)"', visitor.get(path).text)]


def test_no_route_gives_anything_without_a_login(app, store, entry):
    made, stranger = raised(store, entry), Visitor(app)
    assert stranger.sign_in("ann", "wrong").status_code == 401
    tried = list(routes(app, made, entry, set(app.blueprints) - {"login"}))
    assert len(tried) > 20
    for method, path in tried:
        assert getattr(stranger, method)(path).status_code in (302, 401), path
        assert getattr(stranger, method)(path, script=True).status_code == 401, path


def test_a_reviewer_reaches_no_admin_page_and_only_photos_with_an_alarm(app, ann, store, entry):
    made = raised(store, entry)
    (other,) = enlist(store, vectors(1, 1), jpeg=b"private")
    for method, path in routes(app, made, entry, {"people", "oversight"}):
        assert getattr(ann, method)(path).status_code == 403, path
    assert ann.get(f"/alarms/{made.id}/face.jpg").data == b"face"
    assert ann.get(f"/alarms/{made.id}/listed/{entry.photos[0]}.jpg").data == b"jpeg"
    assert ann.get(f"/alarms/{made.id}/listed/{other.photos[0]}.jpg").status_code == 404
    assert ann.get(f"/entries/{other.id}/{other.photos[0]}.jpg").status_code == 403
    assert Visitor(app, "bo").get(f"/entries/{other.id}/{other.photos[0]}.jpg").data == b"private"


def test_a_verdict_needs_the_forms_token_and_is_recorded_under_the_login(ann, store, entry):
    made = raised(store, entry)
    assert ann.client.post("/decide/rejected", data={"alarm": made.id}).status_code == 400
    assert ann.post("/decide/rejected", alarm=made.id, note="Too tall").status_code == 303
    (vote,) = alarms.find(store, made.id).review.votes
    assert (vote.state, vote.by, vote.note) == ("rejected", "ann", "Too tall")
    assert "Saved: rejected as not" in ann.words("/")


def test_users_text_stays_text_on_every_page(app, store, entry):
    entries.edit(store, entry.id, {"reason": NASTY, "ref": NASTY, "lists": [NASTY]}, NASTY)
    daemons.publish(store, "d", {"cameras": [{"name": NASTY, "state": "down", "problem": NASTY}]})
    made, bo = raised(store, entry, camera=NASTY), Visitor(app, "bo")
    alarms.review(store, raised(store, entry).id, "rejected", NASTY, NASTY)
    paths = ["/", f"/alarms/{made.id}", "/history", "/list", "/report", "/audit"]
    for path in paths + [f"/list/{entry.id}{end}" for end in ("", "/edit", "/remove")]:
        answer = bo.get(path)
        assert "&lt;script&gt;alert(1)&lt;/script&gt;{{7*7}}" in answer.text, path
        assert "<script>alert" not in answer.text
        assert answer.headers["Content-Security-Policy"].startswith("default-src 'self';")
    live = bo.get("/live", script=True, card=f"{made.id}:old").json
    assert "<script>" not in live["status"]["details"] + live["cards"][made.id]


def test_guessing_is_cut_off(app):
    stranger = Visitor(app)
    assert [stranger.sign_in("ann", "wrong").status_code for _ in range(6)] == [401] * 5 + [429]
    assert stranger.sign_in("ann").status_code == 429


@pytest.mark.parametrize(
    ("asked", "sent"), [("/alarms/ab12", "/alarms/ab12"), ("//example.org", "/"), ("/\\x.org", "/")]
)
def test_signing_in_leads_on_only_to_our_own_pages(app, asked, sent):
    assert Visitor(app).sign_in("ann", path=f"/sign-in?next={asked}").location == sent


@pytest.mark.parametrize("end", ["sign out", "left while away", "new password", "removed"])
def test_a_copied_cookie_dies_with_its_session(ann, site, store, end):
    cookie = ann.client.get_cookie("watchlist").value
    if end == "sign out":
        ann.post("/sign-out")
    elif end == "left while away":
        ann.client.set_cookie("watchlist-left", "1")
        ann.get("/")
        ann.client.delete_cookie("watchlist-left")
    elif end == "removed":
        users.remove(store, "ann", "tester")
    else:
        users.save(store, "ann", "reviewer", f"another {PASSWORD}", "tester", new=False)
    assert PASSWORD.encode() not in site.stored_bytes()
    ann.client.set_cookie("watchlist", cookie)
    assert ann.get("/live", script=True).status_code == 401


def test_a_login_cannot_pass_for_an_api_token(store):
    with pytest.raises(EntryError, match="':'"):
        users.save(store, "token:hr", "admin", PASSWORD, "tester", new=True)


def test_one_visit_is_one_card_whatever_the_camera(ann, store):
    one, other = enlist(store, vectors(2))
    ages = [(one, 0, "hall"), (other, 30, "door"), (one, 400, "door"), (one, 1200, "door")]
    ids = [raised(store, who, age_s=age, camera=camera).id for who, age, camera in ages]
    assert cards_of(ann) == [[ids[0], ids[2]], [ids[1]], [ids[3]]]


def test_older_alarms_are_on_the_next_page(ann, store):
    made = [raised(store, who, age_s=age).id for age, who in enumerate(enlist(store, vectors(25)))]
    older = re.search(r'rel="next" href="([^"]+)"', ann.get("/").text)[1]
    assert cards_of(ann) + cards_of(ann, older) == [[id_] for id_ in made]


def test_with_two_reviewers_a_card_leaves_only_my_queue_and_history_is_fair(app, ann, store, entry):
    store.set_reviewers(2, "tester")
    made, bo = raised(store, entry), Visitor(app, "bo")
    answer = ann.post("/decide/confirmed", script=True, alarm=made.id).json
    assert "needs a second reviewer" in answer["notice"]
    assert (cards_of(ann), cards_of(bo)) == ([], [[made.id]])
    assert [v.get("/live", script=True).json["status"]["waiting"] for v in (ann, bo)] == [0, 1]
    bo.post("/decide/rejected", alarm=made.id)
    assert "Rejected by bo " in ann.words("/history")
    assert "ann" not in ann.words("/history")


def test_history_keeps_a_decision_in_view_and_pages_the_rest(ann, store, entry):
    old = raised(store, entry, age_s=5 * 86400, camera="yard")
    for _ in range(101):
        raised(store, entry)
    alarms.review(store, old.id, "confirmed", "cy")
    assert "Confirmed by cy" in ann.words("/history")
    assert "101 to 102 of 102 alarms" in ann.words("/history", state="all", page=3)
    assert ann.words("/history", state="all", camera="yard", person="alert").endswith(" 1 alarm")
    assert ann.words("/history", state="all", person="nobody").endswith(" 0 alarms")
    assert "is not a date" in ann.words("/history", to="03/04/2030")
    assert "no page 1,000,000" in ann.words("/history", page=10**30)


def test_a_poll_sends_only_the_cards_that_changed(ann, store, entry):
    made = raised(store, entry)
    card = f"{made.id}:" + re.search(r'data-version="([^"]+)"', ann.get("/").text)[1]
    assert ann.get("/live", script=True, card=card).json["cards"] == {}
    alarms.improve(store, replace(made, rarity=1e-7), b"closer")
    assert "in a million" in ann.get("/live", script=True, card=card).json["cards"][made.id]


def test_an_erased_persons_alarm_cannot_be_confirmed(ann, store, entry):
    made = raised(store, entry)
    erasure.remove(store, entry.id, "bo")
    answer = ann.post("/decide/confirmed", script=True, alarm=made.id, card=made.id).json
    assert answer["refused"]
    assert "Undecidable: the person is no longer listed" in answer["cards"][made.id]
    assert state_of(store, made) == "undecidable"


@pytest.mark.parametrize(
    ("states", "listed", "level", "text"),
    [
        (["ok", "ok"], 1, "good", "Watching 2 cameras"),
        (["ok", "frozen"], 1, "bad", "Not watching 1 of 2 cameras: cam1 (frozen)"),
        (["off-hours"], 1, "idle", "Every camera is outside its hours"),
        (["ok"], 0, "warn", "Nobody is listed, so no alarm can be raised"),
        ([], 1, "bad", "No camera is being watched"),
    ],
)
def test_the_status_is_green_only_while_watching(ann, store, states, listed, level, text):
    if listed:
        enlist(store, vectors(listed))
    cameras = [{"name": f"cam{n}", "state": s, "problem": ""} for n, s in enumerate(states)]
    daemons.publish(store, "d", {"cameras": cameras})
    status = ann.get("/live", script=True).json["status"]
    assert (status["level"], status["text"]) == (level, text)
    daemons.withdraw(store, "d")
    assert ann.get("/live", script=True).json["status"]["level"] == "bad"


def test_a_half_decided_card_shows_the_face_that_is_still_to_be_judged(store, entry):
    sure, doubtful = raised(store, entry), replace(alarm(entry), rarity=9e-4)
    alarms.record(store, doubtful, b"face")
    alarms.review(store, sure.id, "confirmed", "ann")
    cases = [alarms.find(store, each.id) for each in (sure, doubtful)]
    assert Card(cases=cases, reviewer="ann").best.alarm.id == doubtful.id
