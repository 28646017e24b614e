"""What every part of the settings is made of."""

import os
import re
import zoneinfo
from pathlib import Path
from typing import Annotated, Any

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
            try:
                return self.file.expanduser().read_text("utf-8-sig").rstrip("\r\n")
            except UnicodeError:
                raise ConfigError(f"{self.file}: not UTF-8 text; save it as UTF-8") from None
            except OSError as error:
                raise ConfigError(f"{self.file}: {error.strerror}") from None
        if self.env and not os.environ.get(self.env):
            raise ConfigError(f"the environment variable {self.env} is not set")
        return os.environ[self.env] if self.env else self.text or ""


def _host_and_port(value: Any) -> Any:
    if not (match := re.fullmatch(r"(?:\[?(.+?)\]?:)?(\d+)", str(value))):
        raise ValueError("write an address as HOST:PORT, or PORT for loopback")
    return match[1] or "127.0.0.1", match[2]


def _known_zone(name: str) -> str:
    """The C library takes a name that it cannot find for UTC, and says nothing."""
    files = (Path(folder, name) for folder in zoneinfo.TZPATH)
    if not re.fullmatch(r"\w[\w/+-]{0,60}", name) or not any(file.is_file() for file in files):
        raise ValueError(
            "this system knows no such time zone; write it as in Europe/Berlin, "
            "and check that the tzdata package is installed"
        )
    return name


TimeZone = Annotated[str, AfterValidator(_known_zone)]
Address = Annotated[tuple[str, Annotated[int, Field(le=65535)]], BeforeValidator(_host_and_port)]
Label = Annotated[str, AfterValidator(clean_label)]
Positive = Annotated[float, Field(gt=0)]
