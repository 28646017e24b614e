"""Publishes events to an MQTT broker."""

import json
import socket
import threading
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from watchlist.daemon.payloads import Payload
from watchlist.daemon.receivers import TIMEOUT_S
from watchlist.errors import DeliveryError
from watchlist.settings.daemon import Mqtt

_STEP_S = TIMEOUT_S / 2  # For each of connecting, signing in and publishing.
_KEEPALIVE_S = 10  # A broker sends the last will after one and a half times this much silence.
_SUBTOPICS = {"alarm": "alarms", "camera.health": "cameras"}


class Broker:
    """Any thread may publish. A failed connection is thrown away with all that it had queued."""

    def __init__(self, settings: Mqtt) -> None:
        self._settings = settings
        self._password = settings.password.reveal() if settings.password else None
        self._client: Client | None = None
        self._connecting = threading.Lock()

    def send(self, payload: Payload) -> None:
        """Publish one event. Home Assistant reads its kind from `event_type`."""
        kind = payload["type"]
        topic = self._settings.topic_of(_SUBTOPICS.get(kind, "decisions"))
        publish(self.connected(), topic, json.dumps(payload | {"event_type": kind}), retain=False)

    def connected(self) -> Client:
        """The connection, which is made now if there is none."""
        with self._connecting:
            if not (self._client and self._client.is_connected() and self._client.socket()):
                self.close()
                self._client = Client(CallbackAPIVersion.VERSION2, reconnect_on_failure=False)
                try:
                    self._connect(self._client)
                except (OSError, ValueError, DeliveryError) as error:
                    self.close()
                    raise _failure(error) from None
            return self._client

    def close(self) -> None:
        """Hang up without a farewell, as the end of the process does. A last will is then sent."""
        if client := self._client:
            self._client = None
            _hang_up(client)

    def _connect(self, client: Client) -> None:
        settings = self._settings
        client.connect_timeout = _STEP_S
        client.username_pw_set(settings.user, self._password)
        if settings.tls or settings.ca_file:
            client.tls_set(str(settings.ca_file.expanduser()) if settings.ca_file else None)
        answer: Future[Any] = Future()
        client.on_connect = lambda _client, _data, _flags, code, _: answer.set_result(code)
        client.connect(settings.host, settings.port, _KEEPALIVE_S)
        client.loop_start()
        if (code := answer.result(_STEP_S)).is_failure:
            raise DeliveryError(str(code))


def publish(client: Client, topic: str, text: str, retain: bool) -> None:
    """Return once the broker has acknowledged the message, or else hang up."""
    try:
        message = client.publish(topic, text, qos=1, retain=retain)
        message.wait_for_publish(_STEP_S)
        if not message.is_published():
            raise TimeoutError
    except (OSError, RuntimeError, ValueError) as error:
        _hang_up(client)
        raise _failure(error) from None


def _hang_up(client: Client) -> None:
    """The client's thread then closes the socket, and ends."""
    if isinstance(link := client.socket(), socket.socket):
        with suppress(OSError):
            socket.socket.shutdown(link, socket.SHUT_RDWR)  # TLS's own would first drop TLS.


def _failure(error: Exception) -> DeliveryError:
    return DeliveryError(str(error) or "the broker did not answer")
