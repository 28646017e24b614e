"""What every receiver of events has in common."""

from collections.abc import Collection, Iterator
from typing import Protocol

from watchlist.daemon.http import page_address
from watchlist.daemon.payloads import Payload, Payloads
from watchlist.errors import ConfigError, WatchlistError
from watchlist.settings import Settings
from watchlist.settings.daemon import EventKind, Mqtt, Webhook

TIMEOUT_S = 5.0
"""How long a receiver has to answer. Longer would hold up the events behind one that hangs."""


class Receiver(Protocol):
    """A webhook or a broker."""

    def send(self, payload: Payload) -> None:
        """Return once it has acknowledged, or raise a `DeliveryError` that holds no secret."""


def make_receiver(settings: Webhook | Mqtt) -> Receiver:
    """Reads the receiver's secrets, and connects to nothing yet."""
    if isinstance(settings, Webhook):
        from watchlist.daemon.webhook import WebhookReceiver

        return WebhookReceiver(settings)
    from watchlist.daemon.mqtt import Broker

    return Broker(settings)


def send_tests(
    settings: Settings, names: Collection[str], kind: EventKind | None
) -> Iterator[tuple[str, EventKind, str | None]]:
    """Send a test event to the named receivers, or to all. Yields name, kind and any failure."""
    receivers = {receiver.name: receiver for receiver in settings.delivery.receivers}
    if not receivers:
        raise ConfigError("the config file has no webhook and no mqtt under `delivery`")
    for name in names:
        if name not in receivers:
            raise ConfigError(f"there is no receiver {name}, only {', '.join(receivers)}")
    for name in names or receivers:
        wishes = receivers[name]
        payload = Payloads(wishes, page_address(settings.review)).of_test(kind or wishes.events[0])
        try:
            make_receiver(wishes).send(payload)
        except (WatchlistError, OSError) as error:
            yield name, payload["type"], str(error)
        else:
            yield name, payload["type"], None
