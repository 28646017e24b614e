"""The settings for what a daemon serves and sends."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from watchlist.settings.base import Address, Label, Positive, Secret, Section
from watchlist.text import folded

EventKind = Literal["alarm", "alarm.confirmed", "alarm.rejected", "camera.health"]


def _page_address(url: str) -> str:
    if not re.fullmatch(r"https?://[^/\s@?#]+(/[^\s?#]*)?", url):
        raise ValueError("write it as https://HOST, with a port or a path if need be")
    return url.rstrip("/")


class MetricsSettings(Section):
    """Prometheus metrics and health checks."""

    listen: Address = ("127.0.0.1", 9464)


class ReviewSettings(Section):
    """The page on which people check alarms."""

    listen: Address = ("127.0.0.1", 8464)
    public_url: Annotated[str, AfterValidator(_page_address)] | None = None
    behind_https_proxy: bool = False
    reviewers: int = Field(default=1, ge=1, le=2)


class Subscription(Section):
    """What a receiver gets. With no `lists` or `cameras`, it gets the events of all."""

    events: tuple[EventKind, ...] = Field(default=("alarm",), min_length=1)
    lists: tuple[Label, ...] = ()
    cameras: tuple[Label, ...] = ()
    include: tuple[Literal["reason", "image"], ...] = ()

    def takes_camera(self, name: str) -> bool:
        """Whether it gets this camera's events."""
        return not self.cameras or folded(name) in map(folded, self.cameras)

    def takes_lists(self, names: Iterable[str]) -> bool:
        """Whether it gets the events of someone who is on these lists."""
        return not self.lists or not set(map(folded, self.lists)).isdisjoint(map(folded, names))


class Webhook(Subscription):
    """Receives each event as a signed JSON POST."""

    name: Label
    url: str = Field(repr=False, pattern=r"^https?://[^/]")
    secret: Secret


class Mqtt(Subscription):
    """A broker that receives each event."""

    name: Literal["mqtt"] = "mqtt"
    host: str
    port: int = Field(default=1883, ge=1, le=65535)
    tls: bool = False
    ca_file: Path | None = None
    user: str | None = None
    password: Secret | None = None
    topic: str = Field(default="watchlist", pattern=r"^[^#+$\s][^#+]*$")
    home_assistant: bool = False

    def topic_of(self, subtopic: str) -> str:
        """The full name of one of its topics."""
        return f"{self.topic.rstrip('/')}/{subtopic}"


class Delivery(Section):
    """Where alarms go besides stdout and Redis."""

    webhooks: tuple[Webhook, ...] = ()
    mqtt: Mqtt | None = None
    give_up_hours: Positive = 24
    spool_mb: Positive = 100

    @property
    def receivers(self) -> tuple[Webhook | Mqtt, ...]:
        """All of them."""
        return (*self.webhooks, self.mqtt) if self.mqtt else self.webhooks
