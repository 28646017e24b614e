"""Every setting, with its default and limits. The example `config.yaml` explains each."""

import os
import re
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    model_validator,
)

from watchlist.errors import ConfigError
from watchlist.text import clean_label

_DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_TIME = r"([01]?\d|2[0-3]|24(?=:00)):([0-5]\d)"
_DAY = "|".join(_DAYS)
_HOURS = re.compile(rf"(?:({_DAY})(?: ?[-–] ?({_DAY}))? )?{_TIME} ?[-–] ?{_TIME}")


class Section(BaseModel):
    """A part of the file. Unknown keys are errors, so that a typo cannot pass unseen."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Secret(Section):
    """Written as the text itself, as `{env: NAME}` or as `{file: PATH}`."""

    text: str | None = Field(default=None, repr=False)
    env: str | None = None
    file: Path | None = None

    @model_validator(mode="before")
    @classmethod
    def _one_form(cls, value: Any) -> Any:
        if isinstance(value, dict) and len(value) != 1:
            raise ValueError("give the text itself, {env: NAME} or {file: PATH}")
        return {"text": value} if isinstance(value, str) else value

    def reveal(self) -> str:
        """Read it now. Commands that do not need a secret need no access to it."""
        if self.file:
            return self.file.expanduser().read_text("utf-8-sig").rstrip("\r\n")
        if self.env and not os.environ.get(self.env):
            raise ConfigError(f"the environment variable {self.env} is not set")
        return os.environ[self.env] if self.env else self.text or ""


class Hours(Section):
    """Written as `08:00-18:00` or `mon-fri 22:00-06:00`, in the machine's time zone."""

    days: tuple[int, ...]
    start_minute: int
    minutes: int

    @model_validator(mode="before")
    @classmethod
    def _parse(cls, value: Any) -> Any:
        if not (match := _HOURS.fullmatch(" ".join(str(value).lower().split()))):
            raise ValueError("write hours as 08:00-18:00 or mon-fri 08:00-18:00")
        first = _DAYS.index(match[1] or "mon")
        count = (_DAYS.index(match[2] or match[1] or "sun") - first) % 7 + 1
        start, end = (int(match[i]) * 60 + int(match[i + 1]) for i in (3, 5))
        days = [(first + day) % 7 for day in range(count)]
        return {"days": days, "start_minute": start, "minutes": (end - start) % 1440 or 1440}

    def include(self, moment: datetime) -> bool:
        """Hours that pass midnight belong to the day on which they start."""
        days_back, into = divmod(moment.hour * 60 + moment.minute - self.start_minute, 1440)
        return into < self.minutes and (moment.weekday() + days_back) % 7 in self.days


def _host_and_port(value: Any) -> Any:
    if not (match := re.fullmatch(r"(?:\[?(.+?)\]?:)?(\d+)", str(value))):
        raise ValueError("write an address as HOST:PORT, or PORT for loopback")
    return match[1] or "127.0.0.1", match[2]


def _box(zone: tuple[float, float, float, float]) -> tuple[float, float, float, float]:
    if zone[0] >= zone[2] or zone[1] >= zone[3]:
        raise ValueError("a zone is [left, top, right, bottom], and this one is empty")
    return zone


Address = Annotated[tuple[str, Annotated[int, Field(le=65535)]], BeforeValidator(_host_and_port)]
Label = Annotated[str, AfterValidator(clean_label)]
Share = Annotated[float, Field(ge=0, le=1)]
Zone = Annotated[tuple[Share, Share, Share, Share], AfterValidator(_box)]
Fps = Annotated[float, Field(ge=0)]
FacePixels = Annotated[int, Field(ge=16)]
Positive = Annotated[float, Field(gt=0)]
BackendName = Literal["auto", "cpu", "tensorrt", "torch"]


class Camera(Section):
    """One video source. `fps` and `min_face` default to the top-level settings."""

    name: Label
    url: str = Field(repr=False)
    user: str | None = None
    password: Secret | None = None
    fps: Fps | None = None
    min_face: FacePixels | None = None
    ignore_zones: tuple[Zone, ...] = ()
    hours: tuple[Hours, ...] = ()
    lists: tuple[Label, ...] = ()

    @model_validator(mode="after")
    def _whole_login(self) -> Self:
        if self.password and not self.user:
            raise ValueError("a password needs a user")
        return self


class Detection(Section):
    """The face detector."""

    min_score: float = Field(default=0.6, gt=0, lt=1)
    side: int = Field(default=960, ge=160, le=4096)


class Redis(Section):
    """With no `url`, the product runs a private server."""

    url: str | None = Field(default=None, repr=False, pattern=r"^(rediss?|unix)://")
    password: Secret | None = None
    ca_file: Path | None = None
    sentinels: tuple[Address, ...] = ()
    idle_minutes: Positive = 10

    @model_validator(mode="after")
    def _needs_url(self) -> Self:
        if not self.url and (self.password or self.ca_file or self.sentinels):
            raise ValueError("password, ca_file and sentinels need a url")
        return self


class Metrics(Section):
    """Prometheus metrics and health checks."""

    listen: Address = ("127.0.0.1", 9464)


class Review(Section):
    """The page on which people check alarms."""

    listen: Address = ("127.0.0.1", 8464)
    behind_https_proxy: bool = False
    reviewers: int = Field(default=1, ge=1, le=2)


class Retention(Section):
    """How long what an alarm leaves is kept."""

    rejected_face_hours: Positive = 72
    face_days: Positive = 30
    alarm_days: Positive = 365


class Webhook(Section):
    """Receives each alarm as a signed JSON POST."""

    name: Label
    url: str = Field(repr=False, pattern=r"^https?://[^/]")
    secret: Secret


class Mqtt(Section):
    """A broker that receives each alarm."""

    name: Literal["mqtt"] = "mqtt"
    host: str
    port: int = Field(default=1883, ge=1, le=65535)
    tls: bool = False
    ca_file: Path | None = None
    user: str | None = None
    password: Secret | None = None
    topic: str = Field(default="watchlist", pattern=r"^[^#+$\s][^#+]*$")
    home_assistant: bool = False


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


class Settings(Section):
    """The whole of `config.yaml`."""

    far: float = Field(default=0.001, gt=0, le=0.5)
    fps: Fps = 10
    min_face: FacePixels = 16
    passage_gap_s: Positive = 10
    models: Path | None = None
    backend: BackendName = "auto"
    cameras: tuple[Camera, ...] = ()
    detection: Detection = Field(default_factory=Detection)
    redis: Redis = Field(default_factory=Redis)
    metrics: Metrics = Field(default_factory=Metrics)
    review: Review = Field(default_factory=Review)
    retention: Retention = Field(default_factory=Retention)
    delivery: Delivery = Field(default_factory=Delivery)

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        for group in (self.cameras, self.delivery.receivers):
            names = [item.name for item in group]
            if twice := next((name for name in names if names.count(name) > 1), None):
                raise ValueError(f"the name {twice} is used twice")
        return self
