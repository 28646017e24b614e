"""Events, availability and Home Assistant's discovery, on a real Mosquitto."""

import json
import signal
import subprocess
from contextlib import closing
from getpass import getuser

import pytest

from tests.support.fakes import alarm, enlist, vectors
from tests.support.mqtt import Listener
from tests.support.parts import free_port, program
from tests.support.site import until
from watchlist.daemon.presence import Presence
from watchlist.errors import DeliveryError
from watchlist.settings.daemon import Mqtt
from watchlist.store import alarms, daemons

pytestmark = pytest.mark.parts


@pytest.fixture
def broker(parts):
    port, listeners = free_port(), []
    server = parts.run("mosquitto", "-p", port, port=port)
    server.settings = {"host": "127.0.0.1", "port": port}

    def listen():
        listeners.append(Listener(port))
        return listeners[-1]

    server.listen = listen
    yield server
    for listener in listeners:
        listener.client.disconnect()


def entities(retained):
    found = (json.loads(text) for topic, text in retained.items() if topic.endswith("/config"))
    return {entity["name"]: entity for entity in found}


def test_a_files_alarm_comes_after_its_discovery_and_is_not_retained(listed, broker, clip):
    listed.configure(delivery={"mqtt": broker.settings | {"home_assistant": True}})
    heard = broker.listen()
    (line,) = listed.json("run", clip)
    until(lambda: heard.on("watchlist/status") == ["online", "offline"])
    retained = broker.listen().retained()
    entity = entities(retained)["Alarm"]
    (event,) = map(json.loads, heard.on("watchlist/alarms"))
    assert set(event) > set(line)
    assert (event["id"], [event["event_type"]]) == (line["id"], entity["event_types"])
    assert entity["unique_id"] == f"watchlist_{b'watchlist/alarms'.hex()}"
    order = [message.topic for message in heard.messages[1:]]
    assert order[0].endswith("/config")
    assert order.index(entity["availability_topic"]) < order.index(entity["state_topic"])
    assert set(retained) == {order[0], "watchlist/status"}


def test_a_confirmation_and_a_cameras_fault_reach_broker_and_webhook(site, store, broker, receiver):
    events = {"events": ["alarm.confirmed", "camera.health"]}
    hook = {"name": "desk", "url": receiver.url, "secret": "key", **events}
    site.configure(
        delivery={"mqtt": broker.settings | events | {"home_assistant": True}, "webhooks": [hook]},
        cameras=[{"name": "door #1/+", "url": f"rtsp://127.0.0.1:{free_port()}/a"}],
    )
    (entry,) = enlist(store, vectors(1), ["Jo"])
    heard, daemon = broker.listen(), site.start()
    alarms.record(store, made := alarm(entry), b"face")
    site("alarms", "confirm", made.id)
    (decision,) = map(json.loads, until(lambda: heard.on("watchlist/decisions")))
    (fault,) = map(json.loads, until(lambda: heard.on("watchlist/cameras")))
    assert (decision["id"], decision["url"]) == (made.id, f"{daemon.page}/alarms/{made.id}")
    assert (fault["camera"], fault["state"]) == ("door #1/+", "down")
    assert heard.on("watchlist/alarms") == []
    until(lambda: len(receiver.requests) == 2)
    posted = {event["type"]: event | {"event_type": event["type"]} for event in receiver.alarms()}
    assert posted == {"alarm.confirmed": decision, "camera.health": fault}

    sensor = until(lambda: entities(broker.listen().retained()).get("Camera door #1/+"))
    until(lambda: any('"down"' in text for text in heard.on(sensor["state_topic"])))
    daemon.process.kill()
    until(lambda: heard.on(sensor["availability_topic"]) == ["online", "offline"])


def test_it_is_online_while_any_daemon_is_and_again_after_the_broker_restarts(store, broker):
    heard = broker.listen()
    first, second = (Presence(Mqtt(**broker.settings), store) for _ in range(2))
    first.keep_up()
    second.keep_up()
    second.close()
    until(lambda: "offline" in heard.on("watchlist/status"))
    until(lambda: first.keep_up() or heard.on("watchlist/status")[-1] == "online")

    broker.process.send_signal(signal.SIGSTOP)
    with pytest.raises(DeliveryError):
        first.send({"type": "alarm"})
    broker.kill()
    broker.start()
    heard = broker.listen()
    first.send({"type": "alarm", "id": "new"})
    first.close()
    until(lambda: heard.on("watchlist/status") == ["online", "offline"])
    assert [json.loads(text)["id"] for text in heard.on("watchlist/alarms")] == ["new"]


def test_a_dead_daemons_camera_shows_unwatched_until_it_is_retired(store, broker):
    settings = Mqtt(**broker.settings, home_assistant=True)
    daemons.publish(store, "other", {"cameras": [{"name": "yard", "state": "ok", "problem": ""}]})
    daemons.withdraw(store, "other")
    with closing(Presence(settings, store)) as presence:
        presence.keep_up()
    retained = broker.listen().retained()
    state_topic = entities(retained)["Camera yard"]["state_topic"]
    assert json.loads(retained[state_topic])["state"] == "unwatched"

    daemons.retire(store, "yard", "ann")
    heard = broker.listen()
    with closing(Presence(settings, store)) as presence:
        until(lambda: presence.keep_up() or heard.on(state_topic)[-1] == "")
    retained = broker.listen().retained()
    assert (state_topic in retained, list(entities(retained))) == (False, ["Alarm"])


def test_a_test_event_leaves_the_status_alone(site, broker):
    site.configure(delivery={"mqtt": broker.settings | {"home_assistant": True}})
    heard = broker.listen()
    site("send-test", "--event", "camera.health")
    assert json.loads(until(lambda: heard.on("watchlist/cameras"))[0])["test"] is True
    assert broker.listen().retained() == {}


def test_a_login_that_may_write_only_alarms_still_delivers_them(store, parts, tmp_path):
    port = free_port()
    (tmp_path / "acl").write_text("topic readwrite watchlist/alarms\ntopic readwrite mark/#\n")
    rules = f"listener {port} 127.0.0.1\nallow_anonymous true\nacl_file acl\nuser {getuser()}\n"
    (tmp_path / "conf").write_text(rules)
    parts.run("mosquitto", "-c", "conf", port=port)
    heard = Listener(port)
    with closing(Presence(Mqtt(host="127.0.0.1", port=port), store)) as presence:
        presence.send({"type": "alarm"})
    assert until(lambda: heard.on("watchlist/alarms"))
    heard.client.disconnect()


def test_tls_and_a_password(store, parts, tmp_path):
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    for words in (
        ["openssl", *request.split(), "-keyout", "key.pem", "-out", "cert.pem"],
        [program("mosquitto_passwd"), "-c", "-b", "logins", "desk", "hush"],
    ):
        subprocess.run(words, cwd=tmp_path, check=True, capture_output=True)
    port = free_port()
    rules = "certfile cert.pem\nkeyfile key.pem\npassword_file logins\n"
    (tmp_path / "conf").write_text(f"user {getuser()}\nlistener {port} 127.0.0.1\n{rules}")
    parts.run("mosquitto", "-c", "conf", port=port)

    def send(**settings):
        with closing(
            Presence(Mqtt(host="127.0.0.1", port=port, user="desk", **settings), store)
        ) as to:
            to.send({"type": "alarm"})

    with pytest.raises(DeliveryError, match="certificate"):
        send(tls=True, password="hush")
    with pytest.raises(DeliveryError, match="Not authorized"):
        send(ca_file=tmp_path / "cert.pem", password="wrong")
    send(ca_file=tmp_path / "cert.pem", password="hush")
