"""Home Assistant's MQTT discovery: an entity for alarms, one for decisions, one for each camera."""

import json
import math
import time
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote, unquote

from paho.mqtt.client import Client, MQTTMessage

from watchlist.daemon.mqtt import publish
from watchlist.settings.daemon import Mqtt
from watchlist.store.daemons import CameraStatus

# A daemon that cannot read the store says nothing. Its sensors then expire, and do not stay `ok`.
_REFRESH_S = 10
_EXPIRE_S = 3 * _REFRESH_S


class HomeAssistant:
    """All its messages are retained. Every daemon shows every camera, as the store knows it."""

    def __init__(self, settings: Mqtt) -> None:
        self._settings = settings
        self._device = f"watchlist_{settings.topic_of('alarms').encode().hex()}"
        self._shown: dict[str, tuple[str, float]] = {}
        """For each camera, its last message and when that is due again."""
        self._on_broker: set[str] = set()

    def introduce(self, client: Client) -> None:
        """Announce the events on a new connection, and ask which cameras the broker has kept."""
        settings = self._settings
        decisions = [kind for kind in settings.events if kind.startswith("alarm.")]
        alarms = ["alarm"] if "alarm" in settings.events else []
        for id_, name, topic, kinds in (
            (self._device, "Alarm", "alarms", alarms),
            (f"{self._device}_decision", "Decision", "decisions", decisions),
        ):
            if kinds:
                entity = {
                    "name": name,
                    "state_topic": settings.topic_of(topic),
                    "event_types": kinds,
                }
                self._announce(client, "event", id_, entity)
        self._shown = {}
        client.message_callback_add(settings.topic_of("cameras/+"), self._hear_camera)
        client.subscribe(settings.topic_of("cameras/+"))

    def show_cameras(self, client: Client, cameras: Iterable[CameraStatus]) -> None:
        """Publish what changed or is due, and remove the sensors of cameras that were retired."""
        wanted = {
            camera.name: camera for camera in cameras if self._settings.takes_camera(camera.name)
        }
        for name in self._on_broker.copy() - wanted.keys():
            publish(client, _config_topic("sensor", self._sensor_id(name)), "", retain=True)
            publish(client, self._state_topic(name), "", retain=True)
            self._on_broker.discard(name)
            self._shown.pop(name, None)
        for name, camera in wanted.items():
            if name not in self._shown:
                self._announce_sensor(client, name)
            text = json.dumps({"state": camera.state, "problem": camera.problem or None})
            shown, due = self._shown.get(name, ("", math.inf))
            if text != shown or time.monotonic() >= due:
                publish(client, self._state_topic(name), text, retain=True)
                self._shown[name] = text, time.monotonic() + _REFRESH_S
                self._on_broker.add(name)

    def _announce_sensor(self, client: Client, camera: str) -> None:
        entity = {
            "name": f"Camera {camera}",
            "state_topic": self._state_topic(camera),
            "value_template": "{{ value_json.state }}",
            "json_attributes_topic": self._state_topic(camera),
            "expire_after": _EXPIRE_S,
            "icon": "mdi:cctv",
        }
        self._announce(client, "sensor", self._sensor_id(camera), entity)

    def _announce(self, client: Client, platform: str, id_: str, entity: dict[str, Any]) -> None:
        shared = {
            "unique_id": id_,
            "qos": 1,
            "availability_topic": self._settings.topic_of("status"),
            "device": {"identifiers": [self._device], "name": "watchlist"},
        }
        publish(client, _config_topic(platform, id_), json.dumps(entity | shared), retain=True)

    def _hear_camera(self, _client: Client, _data: object, message: MQTTMessage) -> None:
        if message.retain and message.payload:
            self._on_broker.add(unquote(message.topic.rpartition("/")[2]))

    def _sensor_id(self, camera: str) -> str:
        return f"{self._device}_camera_{camera.encode().hex()}"

    def _state_topic(self, camera: str) -> str:
        return self._settings.topic_of(f"cameras/{quote(camera, safe='')}")


def _config_topic(platform: str, id_: str) -> str:
    return f"homeassistant/{platform}/{id_}/config"
