"""The settings for Redis and for retention."""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from watchlist.settings.base import Address, Positive, Secret, Section


class Redis(Section):
    """With no `url`, the product runs a private server."""

    url: str | None = Field(default=None, repr=False, pattern=r"^(rediss?|unix)://")
    password: Secret | None = None
    ca_file: Path | None = None
    sentinels: tuple[Address, ...] = ()
    idle_minutes: Positive = 10
    rewrite_files: bool = True

    @model_validator(mode="after")
    def _needs_url(self) -> Self:
        if not self.url and (self.password or self.ca_file or self.sentinels):
            raise ValueError("password, ca_file and sentinels need a url")
        return self


class Retention(Section):
    """How long what an alarm leaves is kept."""

    rejected_face_hours: Positive = 72
    face_days: Positive = 30
    alarm_days: Positive = 365
