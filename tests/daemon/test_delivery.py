"""Couriers on a real Redis, posting to a real webhook."""

import base64
import hmac
import json
import shutil
import time
from contextlib import suppress
from pathlib import Path

import pytest
import standardwebhooks
from hypothesis import given
from hypothesis import strategies as st

from tests.support.fakes import alarm, enlist, vectors
from tests.support.parts import Receiver, free_port
from watchlist.daemon import courier as courier_module
from watchlist.daemon.courier import Courier
from watchlist.daemon.http import page_address
from watchlist.daemon.metrics import Metrics
from watchlist.daemon.payloads import Payloads
from watchlist.daemon.receivers import make_receiver
from watchlist.errors import DeliveryError
from watchlist.settings.daemon import ReviewSettings, Webhook
from watchlist.store import alarms, daemons, erasure, outbox

PAGE = "https://watch.example.org"
EVERYTHING = ["alarm", "alarm.confirmed", "alarm.rejected", "camera.health"]
RELEASED = Path(__file__).parents[1] / "released"
PRINTED = json.loads((RELEASED / "printed.json").read_bytes())
RELEASED_FIELDS = set(PRINTED["spooled"])


class Hook:
    """A courier that tries again at once, and what its webhook has accepted."""

    def __init__(self, store, receiver, name="desk", patience_s=3600, **wishes):
        self.settings = Webhook(name=name, url=receiver.url, secret="key", **wishes)
        sender = make_receiver(self.settings)
        self.courier = Courier(store, self.settings, sender, None, patience_s, Metrics())
        self.payloads, self.receiver = Payloads(self.settings, PAGE), receiver

    def step(self):
        self.courier.step(self.payloads)

    def fails(self):
        with pytest.raises(DeliveryError):
            self.step()

    def drain(self):
        before = len(self.receiver.requests)
        while self.courier.outbox.backlog():
            self.step()
        return self.receiver.alarms()[before:]


@pytest.fixture
def hook(store, receiver, monkeypatch):
    monkeypatch.setattr(courier_module, "RETRY_AFTER_S", 0)
    monkeypatch.setattr(outbox, "_WAIT_MS", 1)
    return lambda **options: Hook(store, receiver, **options)


@pytest.fixture
def jo(store):
    return enlist(store, vectors(1), ["Jo"], ref="M-17", lists=["barred"])[0]


def raised(store, entry, **details):
    alarms.record(store, made := alarm(entry, **details), b"face")
    return made


def camera_is(store, state, name="door"):
    cameras = [{"name": name, "state": state, "problem": "" if state == "ok" else "refused"}]
    daemons.publish(store, f"daemon of {name}", {"cameras": cameras})


def test_by_default_a_receiver_gets_new_alarms_only_without_reason_or_image(store, hook, jo):
    desk = hook()
    made = raised(store, jo)
    alarms.review(store, made.id, "confirmed", "ann")
    camera_is(store, "down")
    (line,) = desk.drain()
    assert set(line) == RELEASED_FIELDS | {"ref", "lists", "url", "type", "event_id"}
    assert (line["person"], line["ref"], line["lists"]) == ("Jo", "M-17", ["barred"])
    assert (line["type"], line["url"]) == ("alarm", f"{PAGE}/alarms/{made.id}")
    assert desk.receiver.requests[0][0]["webhook-id"] == line["id"] == made.id


def test_each_decision_is_an_event_of_its_own_with_what_was_asked_for(store, hook, jo):
    desk = hook(events=["alarm.confirmed", "alarm.rejected"], include=["reason", "image"])
    made = raised(store, jo)
    alarms.review(store, made.id, "confirmed", "ann", note="private remark")
    (confirmed,) = desk.drain()
    alarms.review(store, made.id, "rejected", "bob", correct=True)
    (rejected,) = desk.drain()
    assert (confirmed["type"], confirmed["state"]) == ("alarm.confirmed", "confirmed")
    assert (rejected["type"], rejected["state"]) == ("alarm.rejected", "rejected")
    assert confirmed["id"] == rejected["id"] == made.id
    assert len({made.id, confirmed["event_id"], rejected["event_id"]}) == 3
    assert (confirmed["reason"], base64.b64decode(confirmed["image"])) == ("A test", b"face")
    assert "private remark" not in json.dumps([confirmed, rejected])


def test_a_late_confirmation_says_that_it_has_been_overturned(store, hook, jo):
    desk, made = hook(events=["alarm.confirmed"]), raised(store, jo)
    alarms.review(store, made.id, "confirmed", "ann")
    alarms.review(store, made.id, "rejected", "bob", correct=True)
    assert [(e["type"], e["state"]) for e in desk.drain()] == [("alarm.confirmed", "rejected")]


def test_the_first_of_two_reviewers_confirms_nothing(new_site, receiver):
    store = new_site(review={"reviewers": 2}).store()
    desk = Hook(store, receiver, events=["alarm.confirmed"])
    made = raised(store, enlist(store, vectors(1))[0])
    alarms.review(store, made.id, "confirmed", "ann")
    assert desk.drain() == []
    alarms.review(store, made.id, "confirmed", "bob")
    assert [event["id"] for event in desk.drain()] == [made.id]


def test_filters_by_list_and_camera_apply_to_every_kind_of_event(store, hook, jo):
    (guest,) = enlist(store, vectors(1, seed=1), lists=["guests"])
    desk = hook(events=EVERYTHING, lists=["Barred"], cameras=["Door"])
    made = [raised(store, who, camera=at) for who in (jo, guest) for at in ("door", "yard")]
    for each in made:
        alarms.review(store, each.id, "confirmed", "ann")
    for name in ("door", "yard"):
        camera_is(store, "down", name)
    events = {event["type"]: event for event in desk.drain()}
    assert len(desk.receiver.requests) == 3
    assert events["alarm"]["id"] == events["alarm.confirmed"]["id"] == made[0].id
    health = events["camera.health"]
    assert (health["camera"], health["state"], health["problem"]) == ("door", "down", "refused")


@pytest.mark.parametrize("status", [302, 403, 404, 405, 429, 502])
def test_what_a_proxy_answers_during_a_redeploy_is_tried_again(store, hook, jo, status):
    desk = hook()
    made, desk.receiver.status = raised(store, jo), status
    desk.fails()
    desk.fails()
    desk.receiver.status = 200
    assert [line["id"] for line in desk.drain()] == [made.id]
    assert outbox.dead_letters(store) == []


@pytest.mark.parametrize(("status", "patience_s"), [(401, 3600), (404, 0)])
def test_every_kind_of_event_becomes_a_dead_letter_and_can_be_retried(
    store, hook, jo, status, patience_s
):
    desk = hook(events=EVERYTHING, patience_s=patience_s, name="a/b")
    desk.receiver.status = status
    alarms.review(store, raised(store, jo).id, "confirmed", "ann")
    camera_is(store, "down")
    while desk.courier.outbox.backlog():
        with suppress(DeliveryError):
            desk.step()
    erasure.purge(store)
    letters = outbox.dead_letters(store, ["a/b"])
    assert {letter.type for letter in letters} == {"alarm", "alarm.confirmed", "camera.health"}
    assert {letter.error for letter in letters} == {f"HTTP {status}"}
    desk.receiver.status = 200
    for letter in letters:
        outbox.retry(store, letter)
    assert sorted(e["event_id"] for e in desk.drain()) == sorted(x.event_id for x in letters)
    assert outbox.dead_letter_count(store) == 0


@pytest.mark.parametrize("lists", [[], ["barred"]])
def test_an_entry_that_expires_while_its_webhook_fails_is_delivered_without_name(
    store, hook, jo, lists, monkeypatch
):
    desk = hook(include=["reason", "image"], lists=lists, patience_s=1e9)
    made, desk.receiver.status = raised(store, jo), 503
    desk.fails()
    monkeypatch.setattr(time, "time", lambda: jo.expires + 1)
    store.clock.trust()
    assert erasure.purge(store).entries == 1
    desk.receiver.status = 200
    (line,) = desk.drain()
    assert line["id"] == made.id
    assert [line[field] for field in ("person", "ref", "reason", "image")] == [None] * 4


def test_an_alarm_whose_lists_were_erased_is_a_dead_letter_that_outlives_the_entry(store, hook, jo):
    desk, made = hook(lists=["guests"]), raised(store, jo)
    erasure.remove(store, jo.id, "ann")
    assert desk.drain() == []
    erasure.purge(store)
    (letter,) = outbox.dead_letters(store)
    assert letter.alarm == made.id
    outbox.discard(store, [letter], "ann")
    assert outbox.dead_letters(store) == []


def test_a_dead_letter_goes_with_its_alarm(store, hook, jo):
    desk, _ = hook(lists=["guests"]), raised(store, jo, age_s=400 * 86400)
    erasure.remove(store, jo.id, "ann")
    desk.drain()
    assert outbox.dead_letter_count(store) == 1
    erasure.purge(store)
    assert outbox.dead_letter_count(store) == 0


def test_events_are_kept_until_every_receiver_has_them_and_no_longer(store, hook):
    camera_is(store, "down", "before any receiver")
    assert not store.redis.exists(outbox.EVENTS)
    quick, late = (hook(name=name, events=EVERYTHING) for name in ("quick", "late"))
    for name in "abc":
        camera_is(store, "down", name)
    assert len(quick.drain()) == 3
    late.receiver.status = 503
    late.fails()
    erasure.purge(store)
    late.receiver.status = 200
    assert sorted(event["camera"] for event in late.drain()) == ["a", "b", "c"]
    erasure.purge(store)
    assert store.redis.xlen(outbox.EVENTS) == 0


def test_events_past_retention_go_with_their_dead_letters(store, hook):
    desk, _absent = hook(events=EVERYTHING), hook(name="absent")
    desk.receiver.status = 410
    camera_is(store, "down")
    desk.drain()
    assert outbox.dead_letter_count(store) == 1
    outbox.trim(store, time.time() + 1)
    assert (store.redis.xlen(outbox.EVENTS), outbox.dead_letter_count(store)) == (0, 0)


def test_a_courier_carries_on_in_a_flushed_redis(store, hook):
    desk = hook(events=EVERYTHING)
    store.redis.flushall()
    assert desk.courier.outbox.backlog() == 0
    desk.step()
    camera_is(store, "down")
    assert [event["camera"] for event in desk.drain()] == ["door"]


def test_what_the_release_still_owed_a_receiver_is_delivered(site, receiver):
    shutil.copytree(RELEASED / "home", site.home, dirs_exist_ok=True)
    site.configure(retention={"alarm_days": 36500})
    store = site.store()
    erasure.catch_up(store)
    desk = Hook(store, receiver, name="hook")
    (letter,) = outbox.dead_letters(store)
    assert (letter.alarm, letter.error) == (PRINTED["alarms"][0]["id"], "HTTP 410")
    outbox.retry(store, letter)
    delivered = {line["id"]: line for line in desk.drain()}
    assert len(delivered) == len(PRINTED["alarms"]) + 1
    for old in [*PRINTED["alarms"], PRINTED["spooled"]]:
        assert all(delivered[old["id"]][field] == old[field] for field in RELEASED_FIELDS)


def test_signatures_verify_with_the_official_library_and_with_the_secrets_text():
    def send(secret):
        settings = Webhook(name="desk", url=receiver.url, secret=secret)
        make_receiver(settings).send(Payloads(settings, PAGE).of_test("alarm.confirmed"))
        headers, body = receiver.requests[-1]
        signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
        digest = base64.b64encode(hmac.digest(secret.encode(), signed, "sha256")).decode()
        return dict(headers), body, f"v1,{digest}"

    @given(st.binary(min_size=1, max_size=64), st.booleans())
    def standard(key, padded):
        secret = f"whsec_{base64.b64encode(key).decode()}"
        headers, body, of_text = send(secret := secret if padded else secret.rstrip("="))
        assert standardwebhooks.Webhook(secret).verify(body, headers)["test"] is True
        assert of_text in headers["webhook-signature"].split()
        with pytest.raises(standardwebhooks.WebhookVerificationError):
            standardwebhooks.Webhook(secret).verify(body + b" ", headers)

    with Receiver() as receiver:
        standard()
        for secret in ("key", "a2V5", "pässword", "whsec_not base64!"):
            headers, _, of_text = send(secret)
            assert headers["webhook-signature"] == of_text
        receiver.shutdown()


def test_links_never_start_with_an_address_that_means_every_interface():
    assert page_address(ReviewSettings(listen="[::1]:80")) == "http://[::1]:80"
    assert "0.0.0.0" not in page_address(ReviewSettings(listen="0.0.0.0:80"))
    assert page_address(ReviewSettings(public_url=f"{PAGE}/"), "http://127.0.0.1:1") == PAGE


def test_send_test_marks_its_event_stores_nothing_and_names_who_failed(site, receiver):
    hooks = [
        {"name": "gone", "url": f"http://127.0.0.1:{free_port()}/?token=hush", "secret": "hush"},
        {"name": "desk", "url": receiver.url, "secret": "hush", "events": ["alarm.rejected"]},
    ]
    site.configure(delivery={"webhooks": hooks})
    done = site("send-test", status=1)
    assert done.stderr.startswith("error: gone: ")
    assert "hush" not in done.stdout + done.stderr
    (event,) = receiver.alarms()
    assert (event["test"], event["type"], event["state"]) == (True, "alarm.rejected", "rejected")
    assert set(event) > RELEASED_FIELDS
    assert "only gone, desk" in site.refuses("send-test", "dsek")
    assert not (site.home / "redis").exists()
