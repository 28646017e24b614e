"""A subscriber to everything on an MQTT broker."""

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from tests.support.site import until


class Listener:
    """Has every message since it was made, those that the broker had retained first."""

    def __init__(self, port):
        self.messages, self.client = [], Client(CallbackAPIVersion.VERSION2)
        self.client.on_message = lambda _client, _data, message: self.messages.append(message)
        self.client.connect("127.0.0.1", port)
        self.client.loop_start()
        self.client.subscribe("#", qos=1)
        self.client.publish(mark := f"mark/{id(self)}", qos=1)
        until(lambda: self.on(mark))

    def on(self, topic):
        return [message.payload.decode() for message in self.messages if message.topic == topic]

    def retained(self):
        return {m.topic: m.payload.decode() for m in self.messages if m.retain}
