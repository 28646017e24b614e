"""A daemon's standing connection to the broker: whether it is online, and Home Assistant."""

import threading

from paho.mqtt.client import Client, MQTTMessage

from watchlist.daemon.home_assistant import HomeAssistant
from watchlist.daemon.mqtt import Broker, publish
from watchlist.settings.daemon import Mqtt
from watchlist.store import daemons
from watchlist.store.store import Store


class Presence(Broker):
    """Keeps `online` on the status topic, with `offline` as its last will."""

    def __init__(self, settings: Mqtt, store: Store) -> None:
        super().__init__(settings)
        self._store = store
        self._home_assistant = HomeAssistant(settings) if settings.home_assistant else None
        self._status_topic = settings.topic_of("status")
        self._called_offline = threading.Event()

    def keep_up(self) -> None:
        """Connect, contradict another daemon's last will, and refresh the cameras' sensors."""
        client = self.connected()
        if self._called_offline.is_set():
            self._called_offline.clear()
            publish(client, self._status_topic, "online", retain=True)
        if self._home_assistant:
            self._home_assistant.show_cameras(client, daemons.cameras(self._store))

    def _connect(self, client: Client) -> None:
        client.will_set(self._status_topic, "offline", qos=1, retain=True)
        super()._connect(client)
        if self._home_assistant:
            self._home_assistant.introduce(client)
        publish(client, self._status_topic, "online", retain=True)
        client.message_callback_add(self._status_topic, self._hear_status)
        client.subscribe(self._status_topic)

    def _hear_status(self, _client: Client, _data: object, message: MQTTMessage) -> None:
        if message.payload != b"online":
            self._called_offline.set()
