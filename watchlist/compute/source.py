"""Names a video source, and keeps its password out of everything that is shown."""

import math
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from urllib.parse import quote, unquote, urlsplit

from watchlist.errors import VideoError

_SCHEMES = ("rtsp", "rtsps", "http", "https")
_CAMERA_PATH = re.compile(r"/dev/(video\d|v4l/)")
_URL = re.compile(
    r"(?P<scheme>[A-Za-z][\w+.-]*)://(?:(?P<login>[^/?]*:.*|[^/?]*)@)?(?P<rest>.*)", re.DOTALL
)
_HOST = re.compile(r"(?:[\w.-]+|\[[\da-fA-F:.]+(?:%\w+)?\])(?::\d{1,5})?(?=[/?#]|\Z)")
# A main stream stays awake for this long after a movement, in case it runs behind its sub-stream.
_AWAKE_S = 1.5
# Longer than the time between a slow sub-stream's frames, and shorter than what a decoder holds.
_VOUCHED_S = 1.5


@dataclass(frozen=True)
class Source:
    """A video file, a network stream or a local camera. Only `name` is safe to show."""

    name: str
    kind: Literal["file", "stream", "device"]
    location: str = field(repr=False)
    rotate: int = 0
    """Degrees by which to turn the picture clockwise."""
    aspect: float | None = None
    """The picture's true width over its height, before it is turned."""
    transport: Literal["auto", "tcp", "udp"] = "auto"
    ca_file: Path | None = None
    size: tuple[int, int] | None = None
    """The width and height to ask of a local camera."""
    start_s: float = 0
    """A file is read from the key frame at or before this offset."""

    @property
    def live(self) -> bool:
        """Whether frames arrive in their own time, so that late ones must be dropped."""
        return self.kind != "file"

    def problem(self, error: Exception) -> str:
        """What went wrong, without this source's name."""
        return str(error).removeprefix(f"{self.name}: ")

    @property
    def host(self) -> str:
        """A stream's host and port, which are safe to show."""
        return urlsplit(self.location).netloc.rpartition("@")[2]


@dataclass
class Demand:
    """Which of a live source's frames are wanted. Its reader changes this while it is decoded.

    Times are those of `time.monotonic`.
    """

    period_s: float = 0.0
    """The time between the frames that will be used."""
    replaying: bool = False
    """Set by the decoder while it gives the frames that it held back."""
    _awake_until: float = -math.inf
    _vouched_until: float = -math.inf

    def wake(self, now: float) -> None:
        """Something moves, or someone is in view."""
        self._awake_until = now + _AWAKE_S

    def vouch(self, now: float) -> None:
        """A healthy sub-stream is being watched. If it fails, its word soon runs out."""
        self._vouched_until = now + _VOUCHED_S

    def rests(self, now: float) -> bool:
        """Whether packets may be held instead of decoded."""
        return self._awake_until < now < self._vouched_until


def parse_source(
    text: str, login: tuple[str, str] | None = None, may_be_unplugged: bool = False
) -> Source:
    """Read a path, URL or camera number. `login` is a user and password, taken literally.

    A stream is named by its host and port alone: any other part of a URL may hold a password.
    """
    if url := _URL.fullmatch(text.strip()):
        return _stream(url["scheme"].lower(), url["login"], url["rest"], login)
    path = Path(text)
    if re.fullmatch(r"\d{1,3}", text) and not path.exists():
        path = Path(f"/dev/video{text}")
    # Unlike Path's own tests, these do not raise an error that quotes an overlong URL.
    if os.path.isfile(path):  # noqa: PTH113
        return Source(path.name, "file", str(path.absolute()))
    is_device = os.path.exists(path) and path.is_char_device()  # noqa: PTH110
    if is_device or (may_be_unplugged and _CAMERA_PATH.match(str(path))):
        return Source(path.name, "device", str(path))
    raise VideoError(_missing(path))


def _missing(path: Path) -> str:
    """A mistyped URL ends up here, so only what is plainly the name of a file is repeated."""
    first_missing = next((p for p in reversed(path.parents) if not os.path.isdir(p)), path)  # noqa: PTH112
    shown = first_missing.parent / re.split(r"[:@?=&;\\]", first_missing.name)[0]
    if shown == path:
        return f"{path}: no such video file or camera"
    return f"{shown}...: no such video file or camera; a URL starts as in rtsp:// or http://"


def _stream(scheme: str, typed: str | None, rest: str, login: tuple[str, str] | None) -> Source:
    if scheme not in _SCHEMES:
        raise VideoError(f"{scheme}:// is not a stream type; use one of {', '.join(_SCHEMES)}")
    if typed and re.fullmatch(r"[^:]*:\d+[/?].*", typed, re.DOTALL):
        raise VideoError(
            "a URL has both '/' and '@' after a number, which may be a port or a password: "
            "write a password's '/' as %2F, or a path's '@' as %40"
        )
    if not (host := _HOST.match(rest)):
        raise VideoError(f"a URL needs a host, as in {scheme}://HOST:PORT/PATH")
    if typed and not login:
        user, _, password = typed.partition(":")
        login = unquote(user), unquote(password)
    # The libraries' own messages quote the password.
    try:
        prefix = ":".join(quote(part, safe="") for part in login) + "@" if login else ""
        location = f"{scheme}://{prefix}{rest}"
        _ = location.encode(), urlsplit(location).port
    except UnicodeError:
        raise VideoError("a URL or its password holds bytes that are not UTF-8") from None
    except ValueError:
        raise VideoError(f"the host or the port of a {scheme}:// URL is not valid") from None
    return Source(host[0], "stream", location)
