import re

import pytest

from tests.support.fakes import alarm, enlist, vectors
from tests.support.parts import program
from watchlist.store import alarms, users
from watchlist.web.app import create_app

PASSWORD = "a long password"
NASTY = "<script>alert(1)</script>{{7*7}}"


@pytest.fixture
def made(store):
    (entry,) = enlist(store, vectors(1), [NASTY])
    alarms.record(store, made := alarm(entry, camera=NASTY), b"face")
    users.save(store, "ann", "reviewer", PASSWORD, "tester", new=True)
    return made


@pytest.fixture
def client(store, made):
    return create_app(store, False).test_client()


def post(client, path, form_on="/", **fields):
    token = re.search(r'name="csrf_token" value="([^"]+)"', client.get(form_on).text)[1]
    return client.post(path, data={"csrf_token": token, **fields})


def sign_in(client, name="ann", password=PASSWORD):
    return post(client, "/sign-in", "/sign-in", name=name, password=password).status_code


def test_no_route_gives_anything_without_a_login(client, store, made):
    photo = alarms.find(store, made.id).entry.photos[0]
    values = {
        "alarm_id": made.id,
        "entry_id": made.entry,
        "photo_id": photo,
        "verdict": "confirmed",
    }
    rules = [r for r in client.application.url_map.iter_rules() if r.endpoint.startswith("views.")]
    assert len(rules) > 8
    for rule in rules:
        path = rule.build({name: values[name] for name in rule.arguments})[1]
        answer = client.get(path) if "GET" in rule.methods else post(client, path, "/sign-in")
        assert answer.status_code in (302, 401), path
    assert alarms.pending_count(store) == 1


def test_a_verdict_needs_the_forms_token_and_is_recorded_under_the_login(client, store, made):
    assert sign_in(client, "ANN") == 303
    assert client.get(f"/alarms/{made.id}/face.jpg").data == b"face"
    assert client.post(f"/alarms/{made.id}/rejected").status_code == 400
    assert post(client, f"/alarms/{made.id}/rejected").status_code == 303
    review = alarms.find(store, made.id).review
    assert (review.state, review.votes[0]["by"]) == ("rejected", "ann")


def test_admin_pages_are_for_admins_and_names_stay_text_on_every_page(client, store):
    sign_in(client)
    assert [client.get(path).status_code for path in ("/list", "/report", "/audit")] == [403] * 3
    users.save(store, "bo", "admin", PASSWORD, "tester", new=True)
    sign_in(client, "bo")
    for path in ("/", "/live", "/history", "/list", "/report"):
        assert "&lt;script&gt;alert(1)&lt;/script&gt;{{7*7}}" in client.get(path).text
        assert "<script>alert" not in client.get(path).text
    assert "add-user" in client.get("/audit").text


def test_guessing_is_cut_off(client):
    assert [sign_in(client, password="wrong") for _ in range(6)] == [401] * 5 + [429]
    assert sign_in(client) == 429


@pytest.mark.parametrize("end", ["sign out", "new password", "removed"])
def test_a_copied_cookie_dies_with_its_session(client, site, store, end):
    sign_in(client)
    cookie = client.get_cookie("watchlist").value
    assert PASSWORD.encode() not in site.stored_bytes()
    if end == "sign out":
        post(client, "/sign-out")
    elif end == "removed":
        site("users", "remove", "ann")
    else:
        site("users", "password", "ann", stdin="another password\n")
    client.set_cookie("watchlist", cookie)
    assert client.get("/live").status_code == 401


@pytest.mark.parts
def test_a_reviewer_sees_an_alarm_arrive_and_confirms_it_by_keyboard(site, parts, grace, clip):
    from playwright.sync_api import expect, sync_playwright

    site.add("Grace Hopper", grace)
    site("users", "add", "ann", stdin=PASSWORD)
    url = f"{parts.rtsp_server().url}/door"
    daemon = site.start(url)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        requested, errors = [], []
        page.on("request", lambda request: requested.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.set_viewport_size({"width": 360, "height": 740})
        page.goto(daemon.page)
        page.get_by_label("Name").fill("ann")
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", name="No alarms to check")).to_be_visible(timeout=30_000)

        parts.publish(clip, url, options=("-c:v", "libx264", "-preset", "ultrafast", "-g", "5"))
        expect(page.get_by_role("heading", name="Is this Grace Hopper?")).to_be_visible(
            timeout=60_000
        )
        for image in page.locator("article img").all():
            expect(image).to_have_js_property("naturalWidth", 224)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        confirm = page.get_by_role("button", name="Confirm")
        confirm.focus()
        for _ in range(2):
            page.wait_for_event("response")
        expect(confirm).to_be_focused()
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_have_text("Alarm confirmed.")

        daemon.process.kill()
        expect(page.get_by_text("No connection")).to_be_visible(timeout=30_000)
    assert [line["reviews"][0]["by"] for line in site.json("alarms", "list")] == ["ann"]
    assert errors == []
    assert all(address.startswith(daemon.page) for address in requested)
