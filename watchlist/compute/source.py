"""Names a video source, and keeps its password out of everything that is shown."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from urllib.parse import quote, unquote

from watchlist.errors import VideoError

_SCHEMES = ("rtsp", "rtsps", "http", "https")
_CAMERA_PATH = re.compile(r"/dev/(video\d|v4l/)")
_URL = re.compile(
    r"(?P<scheme>[A-Za-z][\w+.-]*)://(?:(?P<login>[^/?]*:.*|[^/?]*)@)?(?P<rest>.*)", re.DOTALL
)


@dataclass(frozen=True)
class Source:
    """A video file, a network stream or a local camera. Only `name` is safe to show."""

    name: str
    kind: Literal["file", "stream", "device"]
    location: str = field(repr=False)

    @property
    def live(self) -> bool:
        """Whether frames arrive in their own time, so that late ones must be dropped."""
        return self.kind != "file"


def parse_source(
    text: str, login: tuple[str, str] | None = None, may_be_unplugged: bool = False
) -> Source:
    """Read a path, URL or camera number. `login` is a user and password, taken literally."""
    if url := _URL.fullmatch(text):
        return _stream(url["scheme"].lower(), url["login"], url["rest"], login)
    path = Path(text)
    if text.isdecimal() and not path.exists():
        path = Path(f"/dev/video{text}")
    if path.is_char_device() or (may_be_unplugged and _CAMERA_PATH.match(str(path))):
        return Source(path.name, "device", str(path))
    if not path.is_file():
        # A URL with a mistyped scheme ends up here, password and all.
        raise VideoError(f"{re.sub(r'(?s)^.*@', '...@', str(path))}: no such video file or camera")
    return Source(path.name, "file", str(path.absolute()))


def _stream(scheme: str, typed: str | None, rest: str, login: tuple[str, str] | None) -> Source:
    if scheme not in _SCHEMES:
        raise VideoError(f"{scheme}:// is not a stream type; use one of {', '.join(_SCHEMES)}")
    if typed and re.fullmatch(r"[^:]*:\d+/.*", typed):
        raise VideoError(
            "a URL has both '/' and '@' after a number, which may be a port or a password: "
            "write a password's '/' as %2F, or a path's '@' as %40"
        )
    if typed and not login:
        user, _, password = typed.partition(":")
        login = unquote(user), unquote(password)
    prefix = ":".join(quote(part, safe="") for part in login) + "@" if login else ""
    # Some cameras take the password in the query, or as key=value in the path.
    name = re.sub(r"/[^/]*[=&;].*", "", rest.partition("?")[0]).rstrip("/")
    if not name or name.startswith("/"):
        raise VideoError(f"a {scheme}:// URL has no host")
    return Source(name, "stream", f"{scheme}://{prefix}{rest}")
