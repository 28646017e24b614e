"""Sends one alarm to a webhook or an MQTT broker."""

import base64
import hmac
import json
import time
from concurrent.futures import Future
from typing import Any, Protocol
from urllib.parse import unquote

import urllib3
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from watchlist.errors import ConfigError, DeliveryError
from watchlist.settings.daemon import Mqtt, Webhook

TIMEOUT_S = 5.0


class Receiver(Protocol):
    """Both methods raise `DeliveryError`, whose text holds no secret."""

    def introduce(self) -> None:
        """Do what must come before the first alarm."""

    def send(self, line: dict[str, Any]) -> None:
        """Return only when the receiver has acknowledged the alarm."""


def make_receiver(settings: Webhook | Mqtt) -> Receiver:
    """Reads the receiver's secrets."""
    return _Webhook(settings) if isinstance(settings, Webhook) else _Broker(settings)


class _Webhook:
    def __init__(self, settings: Webhook) -> None:
        try:
            url = urllib3.util.parse_url(settings.url)
        except ValueError:
            raise ConfigError(f"the URL of webhook {settings.name} is not valid") from None
        self._url, self._key = settings.url, settings.secret.reveal().encode()
        headers = urllib3.make_headers(basic_auth=url.auth and unquote(url.auth))
        self._headers = headers | {"content-type": "application/json"}
        self._pool = urllib3.PoolManager(retries=False, timeout=urllib3.Timeout(TIMEOUT_S))

    def introduce(self) -> None:
        """A webhook needs no introduction."""

    def send(self, line: dict[str, Any]) -> None:
        body, now = json.dumps(line), str(int(time.time()))
        digest = hmac.digest(self._key, f"{line['id']}.{now}.{body}".encode(), "sha256")
        signed = {
            "webhook-id": line["id"],
            "webhook-timestamp": now,
            "webhook-signature": f"v1,{base64.b64encode(digest).decode()}",
        }
        try:
            response = self._pool.request(
                "POST", self._url, body=body, headers=self._headers | signed, preload_content=False
            )
        except urllib3.exceptions.HTTPError as error:
            # The error's own text may quote the URL, which often holds a token.
            raise DeliveryError(str(error.__cause__ or type(error).__name__)) from None
        response.close()
        if not 200 <= response.status < 300:
            refused = response.status < 500 and response.status not in (408, 425, 429)
            raise DeliveryError(f"HTTP {response.status}", refused)


class _Broker:
    """Connects for each message. Alarms are rare, and no client queue can then repeat one."""

    def __init__(self, settings: Mqtt) -> None:
        self._settings = settings
        self._password = settings.password.reveal() if settings.password else None
        self._topic = f"{settings.topic.rstrip('/')}/alarms"

    def introduce(self) -> None:
        if self._settings.home_assistant:
            device = f"watchlist_{self._topic.encode().hex()}"
            entity = {
                "name": "Alarm",
                "unique_id": device,
                "state_topic": self._topic,
                "event_types": ["alarm"],
                "qos": 1,
                "device": {"identifiers": [device], "name": "watchlist"},
            }
            self._publish(f"homeassistant/event/{device}/config", entity, retain=True)

    def send(self, line: dict[str, Any]) -> None:
        self._publish(self._topic, line | {"event_type": "alarm"}, retain=False)

    def _publish(self, topic: str, payload: dict[str, Any], retain: bool) -> None:
        settings = self._settings
        client = Client(CallbackAPIVersion.VERSION2, reconnect_on_failure=False)
        client.connect_timeout = TIMEOUT_S / 2
        client.username_pw_set(settings.user, self._password)
        answer: Future[Any] = Future()
        client.on_connect = lambda _client, _data, _flags, code, _properties: answer.set_result(
            code
        )
        try:
            if settings.tls or settings.ca_file:
                client.tls_set(str(settings.ca_file) if settings.ca_file else None)
            client.connect(settings.host, settings.port, keepalive=int(TIMEOUT_S))
            client.loop_start()
            if (code := answer.result(TIMEOUT_S / 2)).is_failure:
                raise DeliveryError(str(code))
            message = client.publish(topic, json.dumps(payload), qos=1, retain=retain)
            message.wait_for_publish(TIMEOUT_S / 2)
            if not message.is_published():
                raise TimeoutError
        except (OSError, RuntimeError) as error:
            raise DeliveryError(str(error) or "the broker did not answer") from None
        finally:
            client.disconnect()
            client.loop_stop()
