"""The pages in Chromium, at a phone's width: races, outages, the keyboard and accessibility."""

import re
import signal
from dataclasses import replace
from io import BytesIO

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.support.desk import PASSWORD, Server, add_login, app_for, raised, state_of
from tests.support.fakes import enlist, vectors
from tests.support.parts import program
from tests.support.site import until
from watchlist.store import alarms, daemons, entries, erasure, users

pytestmark = pytest.mark.parts
expect.set_options(timeout=30_000)

WIDTH = 390


def picture(side=224):
    Image.new("RGB", (side, side), "grey").save(file := BytesIO(), "JPEG")
    return file.getvalue()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def page(browser):
    context = browser.new_context(viewport={"width": WIDTH, "height": 844}, has_touch=True)
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
    yield page
    context.close()
    assert faults == []


@pytest.fixture
def open_desk(page):
    """Serves a site's pages, and signs in as an admin."""
    servers = []

    def open_(site, store, encoder=None):
        add_login(store, "ann", "admin")
        servers.append(Server(app_for(site, store, encoder)))
        sign_in(page, servers[-1].url)
        return servers[-1]

    yield open_
    for server in servers:
        server.stop()


def sign_in(page, url):
    page.goto(url)
    page.get_by_label("Name").fill("ann")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.wait_for_selector("#queue")
    settled(page)


def settled(page):
    """New cards take no tap for less than one poll's time."""
    for _ in range(3):
        page.wait_for_event("response", lambda response: "/live" in response.url)


def three_alarms(store):
    people = enlist(store, vectors(3), ["Ada", "Ben", "Cleo"], jpeg=picture())
    return people, [raised(store, who, picture(), age_s=age) for age, who in enumerate(people)]


def card(page, name):
    return page.get_by_role("article", name=f"Is this {name}?")


def button(page, name, word):
    return card(page, name).get_by_role("button", name=word)


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def places(page):
    boxes = "all => all.map(each => each.getBoundingClientRect().top)"
    return page.locator("article, .verdict").evaluate_all(boxes)


def watch_one_camera(store):
    daemons.publish(store, "d", {"cameras": [{"name": "door", "state": "ok", "problem": ""}]})


def test_a_double_tap_decides_one_alarm_and_nothing_moves(page, open_desk, site, store):
    _, made = three_alarms(store)
    open_desk(site, store)
    button(page, "Ben", "Confirm").evaluate("it => it.scrollIntoView({block: 'center'})")
    spot, before = centre(button(page, "Ben", "Confirm")), places(page)
    page.touchscreen.tap(*spot)
    page.wait_for_timeout(300)
    page.touchscreen.tap(*spot)
    expect(card(page, "Ben")).to_contain_text("Confirmed by ann")
    expect(page.locator("#toast")).to_have_text("Saved: confirmed as Ben.")
    settled(page)
    assert [state_of(store, each) for each in made] == ["pending", "confirmed", "pending"]
    assert places(page) == before

    card(page, "Ben").get_by_text("Change", exact=True).tap()
    card(page, "Ben").get_by_label("Note").fill("A slip")
    button(page, "Ben", "Change to rejected").tap()
    expect(card(page, "Ben")).to_contain_text("Rejected by ann")
    assert [v.note for v in alarms.find(store, made[1].id).review.votes] == [None, "A slip"]
    assert places(page) == before


def test_whatever_others_do_a_tap_lands_on_the_card_that_was_read(page, open_desk, site, store):
    people, made = three_alarms(store)
    open_desk(site, store)
    card(page, "Cleo").get_by_label("Note").fill("Half a thought")
    button(page, "Cleo", "Reject").evaluate("it => it.scrollIntoView({block: 'center'})")
    spot, before = centre(button(page, "Cleo", "Reject")), places(page)

    late = raised(store, people[2], picture())
    alarms.review(store, made[0].id, "confirmed", "bo")
    erasure.remove(store, people[1].id, "bo")
    entries.edit(store, people[0].id, {"name": "Ada " * 40, "reason": "Long. " * 300}, "bo")
    alarms.improve(store, replace(made[2], rarity=1e-7), picture(100))
    expect(page.locator("#bar")).to_contain_text("1 new alarm: Cleo")
    expect(page.locator("article").first).to_contain_text("Confirmed by bo")
    expect(card(page, "Cleo").locator("img").first).to_have_js_property("naturalWidth", 100)
    assert "Ben" not in page.content()
    assert places(page) == before

    page.touchscreen.tap(*spot)
    expect(page.locator("#toast")).to_have_text("Saved: rejected as not Cleo.")
    assert alarms.find(store, made[2].id).review.votes[0].note == "Half a thought"
    assert state_of(store, late) == "pending"
    page.get_by_role("link", name="Show").tap()
    expect(page.locator("article")).to_have_count(1)
    expect(page.locator("article")).to_have_attribute("data-key", late.id)


def test_a_tap_just_after_a_colleagues_changes_nothing_and_says_so(page, open_desk, site, store):
    _, made = three_alarms(store)
    open_desk(site, store)
    page.route("**/live?*", lambda route: None)
    page.wait_for_event("request")
    alarms.review(store, made[0].id, "rejected", "bo")
    button(page, "Ada", "Confirm").tap()
    expect(page.locator("#toast")).to_contain_text("Not saved for Ada: this alarm was already rej")
    expect(card(page, "Ada")).to_contain_text("Rejected by bo")


def test_a_group_is_decided_by_keyboard_without_the_unticked(page, open_desk, site, store):
    (entry,) = enlist(store, vectors(1), ["Ada"], jpeg=picture())
    made = [raised(store, entry, picture(), age_s=60 * n, camera=f"cam{n}") for n in range(3)]
    open_desk(site, store)

    def tab_to(locator):
        for _ in range(40):
            page.keyboard.press("Tab")
            if locator.evaluate("it => it === document.activeElement"):
                return
        pytest.fail(f"Tab never reaches {locator}")

    tab_to(page.get_by_role("checkbox", name="cam2"))
    page.keyboard.press("Space")
    tab_to(page.get_by_label("Note"))
    page.keyboard.type("Same coat\n")
    tab_to(button(page, "Ada", "Confirm"))
    assert alarms.pending_count(store) == 3
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_have_text("Saved: 2 sightings confirmed as Ada.")
    expect(button(page, "Ada", "Confirm")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("tick at least one")
    assert [state_of(store, each) for each in made] == ["confirmed", "confirmed", "pending"]


def test_an_arrival_sounds_and_notifies_without_a_name(page, open_desk, site, store):
    people, _ = three_alarms(store)
    page.context.grant_permissions(["notifications"])
    page.add_init_script("""
        window.tones = 0;
        const start = OscillatorNode.prototype.start;
        OscillatorNode.prototype.start = function (at) { tones += 1; start.call(this, at); };
        window.shown = [];
        const show = ServiceWorkerRegistration.prototype.showNotification;
        ServiceWorkerRegistration.prototype.showNotification = function (title, options) {
            return show.call(this, title, options).then(() => shown.push(options.body));
        };
        document.hasFocus = () => false;""")
    open_desk(site, store)
    page.get_by_role("button", name="Sound off").tap()
    page.get_by_label("Play a sound").check()
    page.get_by_label("Notify me").check()
    expect(page.locator("#alerts-state")).to_have_text("Sound on")
    worker = "(await navigator.serviceWorker.getRegistration('/static/'))"
    until(lambda: page.evaluate(f"async () => Boolean({worker}?.active)"))
    before = page.evaluate("tones")
    raised(store, people[0], picture(), camera="gate")
    until(lambda: "Alarm on gate" in page.evaluate("shown"))
    assert page.evaluate("tones") > before


def test_outages_are_named_in_view_and_pass_without_a_reload(page, open_desk, new_site, parts):
    redis = parts.redis()
    site = new_site(redis={"url": redis.url})
    _, made = three_alarms(store := site.store())
    server, status, toast = open_desk(site, store), page.locator("#status"), page.locator("#toast")
    page.evaluate("window.samePage = true")

    for part, stop, start in [
        ("daemon", server.stop, server.start),
        ("store", redis.kill, redis.start),
    ]:
        until(lambda: watch_one_camera(store) or "Watching" in status.inner_text())
        stop()
        expect(status).to_contain_text(re.compile(f"{part}.* New alarms are not shown"))
        button(page, "Cleo", "Confirm").tap()
        expect(toast).to_contain_text(re.compile(f"Not saved.*{part}"))
        expect(status).to_be_in_viewport()
        assert page.locator(".watch .good").count() == 0
        toast.tap()
        start()
        expect(page.locator("#bar")).to_contain_text("3 alarms to check")

    redis.process.send_signal(signal.SIGSTOP)
    expect(status).to_contain_text("New alarms may not be shown")
    redis.process.send_signal(signal.SIGCONT)
    expect(page.locator("#bar")).to_contain_text("3 alarms to check")
    button(page, "Cleo", "Confirm").tap()
    expect(toast).to_have_text("Saved: confirmed as Cleo.")
    assert state_of(store, made[2]) == "confirmed"
    assert page.evaluate("window.samePage")

    redis.kill()
    page.goto(f"{server.url}/history")
    expect(page.get_by_text("This page comes back by itself")).to_be_visible()
    redis.start()
    expect(page.get_by_text("Confirmed by ann")).to_be_visible()


@pytest.mark.parametrize("arrives", [True, False])
def test_a_decision_with_no_answer_is_cleared_up(page, open_desk, site, store, arrives):
    three_alarms(store)
    open_desk(site, store)

    def lose(route):
        if arrives:
            route.fetch()
        route.abort()

    page.route("**/decide/*", lose)
    button(page, "Ada", "Confirm").tap()
    said = (
        "Ada: Confirmed by ann." if arrives else "Ada: your decision was not saved. Decide again."
    )
    expect(page.locator("#toast")).to_have_text(said)


@pytest.mark.parametrize("away", ["store", "daemon"])
def test_signing_out_works_during_an_outage(page, open_desk, new_site, parts, away):
    redis = parts.redis()
    site = new_site(redis={"url": redis.url})
    three_alarms(store := site.store())
    server = open_desk(site, store)
    (cookie,) = page.context.cookies()
    stop, start = (redis.kill, redis.start) if away == "store" else (server.stop, server.start)
    stop()
    page.get_by_role("button", name="Sign out").tap()
    expect(
        page.get_by_role("heading", name="Sign in" if away == "store" else "signed out")
    ).to_be_visible()
    assert "Ada" not in page.content()
    start()
    for cookies in ([], [cookie]):
        page.context.add_cookies(cookies)
        page.goto(server.url)
        expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
        page.context.clear_cookies()


def test_an_open_page_clears_when_its_session_ends(page, open_desk, site, store):
    three_alarms(store)
    server = open_desk(site, store)
    page.goto(f"{server.url}/list")
    users.remove(store, "ann", "tester")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()

    add_login(store, "ann")
    sign_in(page, server.url)
    server.stop()
    page.evaluate(f"Date.now = () => new Date().getTime() + {users.SESSION_S * 1000}")
    expect(page.get_by_role("heading", name="You are signed out")).to_be_visible()
    assert "Ada" not in page.content()
    server.start()


def test_an_admin_picks_a_face_and_a_refusal_loses_nothing(
    page, open_desk, site, store, encoder, grace, eileen, tmp_path
):
    both = Image.new("RGB", (1024, 600))
    for place, path in enumerate([grace, eileen]):
        both.paste(Image.open(path), (512 * place, 0))
    both.save(tmp_path / "both.jpg")
    page.goto(f"{open_desk(site, store, encoder).url}/list/new")
    page.get_by_label("Photos").set_input_files(tmp_path / "both.jpg")
    expect(page.get_by_role("img", name="both.jpg, with each face numbered")).to_be_visible()
    page.get_by_label("Which face").select_option("2")
    for label, text in [("Name", "Eileen"), ("Reason", "A test"), ("Expires", "soonish")]:
        page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")
    expect(page.locator(".problem")).to_contain_text("soonish")
    page.get_by_label("Expires").fill("90d")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Eileen is on the list.")).to_be_visible()

    page.get_by_text("Add photos").tap()
    page.get_by_label("Photos").set_input_files(eileen)
    page.get_by_role("button", name="Add these photos").tap()
    expect(page.get_by_text("Eileen has 2 photos.")).to_be_visible()
    page.goto(page.url.partition("/list")[0])
    raised(store, entries.find(store, "Eileen"), picture())
    expect(page.get_by_role("button", name="Enlarge listed photo")).to_have_count(2)


def test_no_page_scrolls_sideways_and_axe_finds_nothing(page, open_desk, site, store):
    from axe_playwright_python.sync_playwright import Axe

    entry, other = enlist(store, vectors(2), ["W" * 200, "Ben"], jpeg=picture())
    long = {"reason": "r" * 2000, "ref": "f" * 200, "lists": ["l" * 200]}
    entries.edit(store, entry.id, long, "a" * 200)
    made = [raised(store, entry, picture(), age_s=n, camera="c" * 200) for n in range(3)]
    alarms.review(store, made[0].id, "rejected", "b" * 200, "n" * 500)
    raised(store, other, picture(), age_s=9)
    url = open_desk(site, store).url
    faces = page.locator(".faces").first.bounding_box()
    assert centre(page.locator(".verdict").first)[1] - faces["y"] < 500

    paths = ["/", f"/alarms/{made[0].id}", "/history?state=all", "/report", "/audit", "/list"]
    paths += [f"/list/{entry.id}{end}" for end in ("", "/edit", "/remove")]
    for path in [*paths, "/list/new", "/nowhere", "/sign-in"]:
        page.goto(url + path)
        assert page.evaluate("document.documentElement.scrollWidth") == WIDTH, path
        for scheme, width in [("dark", 1280), ("light", WIDTH)]:
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size({"width": width, "height": 844})
            found = Axe().run(page)
            assert found.violations_count == 0, f"{path}, {scheme}: {found.generate_report()}"


def test_a_real_cameras_alarm_reaches_the_desk_and_is_confirmed(page, site, parts, grace, clip):
    site.add("Grace Hopper", grace)
    site("users", "add", "ann", stdin=PASSWORD)
    url = f"{parts.rtsp_server().url}/door"
    daemon = site.start(url)
    sign_in(page, daemon.page)
    expect(page.locator("#status")).to_contain_text("Not watching 1 of 1 camera")

    parts.publish(clip, url, options=("-c:v", "libx264", "-preset", "ultrafast", "-g", "5"))
    expect(card(page, "Grace Hopper")).to_be_visible(timeout=90_000)
    for image in page.locator("article img").all():
        expect(image).to_have_js_property("naturalWidth", 224)
    settled(page)
    button(page, "Grace Hopper", "Confirm").tap()
    expect(page.locator("#toast")).to_contain_text("confirmed as Grace Hopper")
    daemon.process.kill()
    expect(page.locator("#status")).to_contain_text("No connection to the daemon")
    assert site.json("alarms", "list")[0]["reviews"][0]["by"] == "ann"
