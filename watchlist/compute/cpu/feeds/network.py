"""Streams that FFmpeg connects to by itself, and the certificates that are trusted."""

import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from urllib.parse import urlsplit

import av
from av.codec.hwaccel import HWAccel

from watchlist.compute.cpu.feeds.feed import OPEN_S, TIMEOUTS, Feed, live_feed
from watchlist.compute.source import Source
from watchlist.errors import VideoError

_RTSPS_PORT = 322
# Room for a 4K key frame, which arrives in one burst. What does not fit is lost.
_UDP_BUFFER_BYTES = 2**22


@contextmanager
def connect(source: Source, hardware: HWAccel | None) -> Iterator[Feed]:
    """RTSP goes over TCP, which loses nothing, unless the camera or the settings say otherwise."""
    options = {"allowed_media_types": "video", "tls_verify": "1"}
    # The TLS library in PyAV's wheel finds the system's certificates only on Red Hat.
    if ca_file := _trusted(source.ca_file):
        options["ca_file"] = str(ca_file)
    if source.transport == "auto":
        options["rtsp_flags"] = "prefer_tcp"
    else:
        options["rtsp_transport"] = source.transport
    options["buffer_size"] = str(_UDP_BUFFER_BYTES)
    try:
        container = av.open(source.location, options=options, timeout=TIMEOUTS, hwaccel=hardware)
    except av.FFmpegError:
        if source.location.startswith("rtsps:"):
            _check_certificate(source)
        raise
    with container:
        yield live_feed(container)


def tls_context(ca_file: Path | None) -> ssl.SSLContext:
    """Trusts this file's certificates alone, or with none the system's."""
    file = _trusted(ca_file)
    try:
        return _loaded(file, file.stat().st_mtime_ns if file else 0)
    except ssl.SSLError:
        raise VideoError(f"its ca_file {ca_file} holds no certificate in PEM form") from None
    except OSError as error:
        raise VideoError(f"its ca_file {ca_file}: {error.strerror}") from None


def _trusted(ca_file: Path | None) -> Path | None:
    system = ssl.get_default_verify_paths().cafile
    return ca_file or (Path(system) if system else None)


@lru_cache
def _loaded(file: Path | None, _changed_ns: int) -> ssl.SSLContext:
    """Loading the system's certificates costs more than the rest of an attempt to connect."""
    return ssl.create_default_context(cafile=file)


def refusal(error: ssl.SSLCertVerificationError) -> VideoError:
    """Why a certificate was refused, and what to do."""
    cause = error.verify_message.rstrip(".")
    if "mismatch" in cause:
        advice = "use the name that it is for, or give the camera a new one"
    elif "expired" in cause or "not yet valid" in cause:
        advice = "check this machine's clock, or give the camera a new one"
    else:
        advice = "set `ca_file` to the camera's certificate, or to its authority's"
    return VideoError(f"its certificate was refused ({cause}); {advice}")


def _check_certificate(source: Source) -> None:
    """FFmpeg calls every failure of TLS an input/output error, so the handshake is repeated."""
    url, context = urlsplit(source.location), tls_context(source.ca_file)
    with suppress(OSError, ValueError):
        try:
            with socket.create_connection((url.hostname, url.port or _RTSPS_PORT), OPEN_S) as link:
                context.wrap_socket(link, server_hostname=url.hostname).close()
        except ssl.SSLCertVerificationError as error:
            raise refusal(error) from None
