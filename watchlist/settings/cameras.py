"""The settings for cameras and detection."""

import re
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from watchlist.settings.base import Label, Secret, Section

_DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_TIME = r"([01]?\d|2[0-3]|24(?=:00)):([0-5]\d)"
_DAY = "|".join(_DAYS)
_HOURS = re.compile(rf"(?:({_DAY})(?: ?[-–] ?({_DAY}))? )?{_TIME} ?[-–] ?{_TIME}")


class Hours(Section):
    """Written as `08:00-18:00` or `mon-fri 22:00-06:00`, in the site's time zone."""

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


def _box(zone: tuple[float, float, float, float]) -> tuple[float, float, float, float]:
    if zone[0] >= zone[2] or zone[1] >= zone[3]:
        raise ValueError("a zone is [left, top, right, bottom], and this one is empty")
    if zone == (0, 0, 1, 1):
        raise ValueError("this zone is the whole picture, so the camera would find nobody")
    return zone


def _quarter_turns(degrees: int) -> int:
    if degrees % 90:
        raise ValueError("write 90, 180 or 270, in degrees clockwise")
    return degrees % 360


def _ratio(value: Any) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?[:/x] ?([1-9]\d*)", str(value).strip())
    # Beyond this it is a typing error, which would stretch every frame to a ruinous size.
    if not match or not 1 / 8 <= (ratio := float(match[1]) / int(match[2])) <= 8:
        raise ValueError("write the picture's true shape as WIDTH:HEIGHT, such as 16:9")
    return ratio


def _width_and_height(value: Any) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([1-9]\d+) ?[xX×] ?([1-9]\d+)", str(value).strip())):
        raise ValueError("write a size as WIDTHxHEIGHT, such as 1280x720")
    return int(match[1]), int(match[2])


Share = Annotated[float, Field(ge=0, le=1)]
Zone = Annotated[tuple[Share, Share, Share, Share], AfterValidator(_box)]
Fps = Annotated[float, Field(ge=0)]
FacePixels = Annotated[int, Field(ge=16)]


class CameraSettings(Section):
    """One video source. `fps` and `min_face` default to the top-level settings."""

    name: Label
    url: str = Field(repr=False)
    user: str | None = None
    password: Secret | None = None
    motion_url: str | None = Field(default=None, repr=False)
    transport: Literal["auto", "tcp", "udp"] = "auto"
    ca_file: Path | None = None
    size: Annotated[tuple[int, int], BeforeValidator(_width_and_height)] | None = None
    rotate: Annotated[int, AfterValidator(_quarter_turns)] = 0
    aspect: Annotated[float, BeforeValidator(_ratio)] | None = None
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
    side: int | None = Field(default=None, ge=160, le=4096)
