"""Cameras that speak HTTP.

FFmpeg's own client cannot poll a snapshot URL, knows only MD5 digests, and is strict about where
MJPEG puts its boundaries.
"""

import ssl
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from urllib.parse import unquote, urlsplit

import av
import httpx2
from av.codec.hwaccel import HWAccel

from watchlist.compute.cpu.feeds import network
from watchlist.compute.cpu.feeds.feed import SILENT_S, Feed, Packet, live_feed
from watchlist.compute.source import Demand, Source
from watchlist.errors import VideoError

_JPEG_START = b"\xff\xd8"
_LARGEST_JPEG_BYTES = 2**25
# With `fps: 0`, a snapshot URL is fetched at the rate of ordinary video.
_SHORTEST_POLL_S = 0.04


@contextmanager
def connect(source: Source, hardware: HWAccel | None, demand: Demand) -> Iterator[Feed]:
    """What the URL gives decides how it is read."""
    with ExitStack() as stack:
        stack.enter_context(_explained())
        client = stack.enter_context(_Client(source))
        response = client.fetch()
        chunks = response.iter_bytes()
        first = next(chunks, b"")
        body = chain([first], chunks)
        if response.headers.get("content-type", "").lower().startswith("multipart/"):
            yield Feed(av.CodecContext.create("mjpeg", "r"), _jpegs(body))
        elif first.startswith(_JPEG_START):
            yield Feed(av.CodecContext.create("mjpeg", "r"), _polled(client, body, demand))
        elif "html" in response.headers.get("content-type", ""):
            raise VideoError("the URL gives a web page, not video")
        elif "content-length" in response.headers or first.startswith(b"#EXTM3U"):
            response.close()  # FFmpeg has to seek in a file, and to follow a playlist.
            yield stack.enter_context(network.connect(source, hardware))
        else:
            yield live_feed(stack.enter_context(av.open(_Pipe(body), "r", hwaccel=hardware)))


class _Client(httpx2.Client):
    """Logs in as the camera asks, and sends no password before it has asked."""

    def __init__(self, source: Source) -> None:
        url = urlsplit(source.location)
        self._url = url._replace(netloc=url.netloc.rpartition("@")[2]).geturl()
        self._login = (unquote(url.username), unquote(url.password or "")) if url.username else None
        trusted = network.tls_context(source.ca_file)
        super().__init__(verify=trusted, timeout=SILENT_S, follow_redirects=True, trust_env=False)

    def fetch(self) -> httpx2.Response:
        """A response whose body is still to be read."""
        response = self.send(self.build_request("GET", self._url), stream=True)
        if response.status_code == httpx2.codes.UNAUTHORIZED and self._login and not self.auth:
            response.close()
            digest = "digest" in response.headers.get("www-authenticate", "").lower()
            self.auth = (httpx2.DigestAuth if digest else httpx2.BasicAuth)(*self._login)
            return self.fetch()
        if not response.is_success:
            phrase = httpx2.codes.get_reason_phrase(response.status_code)
            raise VideoError(f"the server answered {response.status_code} {phrase}")
        return response


@contextmanager
def _explained() -> Iterator[None]:
    """The client's own messages may quote the URL, and so a password in it."""
    try:
        yield
    except httpx2.TimeoutException:
        raise VideoError(f"it was silent for {SILENT_S:g} seconds") from None
    except (httpx2.HTTPError, httpx2.InvalidURL, KeyError, NotImplementedError) as error:
        # The last two are how the client refuses a kind of digest that it does not know.
        cause: BaseException | None = error
        while cause and not isinstance(cause, OSError):
            cause = cause.__cause__ or cause.__context__
        if isinstance(cause, ssl.SSLCertVerificationError):
            raise network.refusal(cause) from None
        reason = cause.strerror if isinstance(cause, OSError) else None
        raise VideoError(reason or "its answer broke off, or could not be understood") from None


def _jpegs(chunks: Iterator[bytes]) -> Iterator[Packet]:
    """The pictures in a body, whatever boundaries and headers lie between them."""
    parser, unparsed = av.CodecContext.create("mjpeg", "r"), 0
    for chunk in chain(filter(None, chunks), [None]):
        packets = parser.parse(chunk)
        unparsed = 0 if packets else unparsed + len(chunk or b"")
        if unparsed > _LARGEST_JPEG_BYTES:
            raise VideoError("it sends something other than JPEG pictures")
        for packet in packets:
            packet.is_keyframe = True
            yield packet


def _polled(client: _Client, first: Iterator[bytes], demand: Demand) -> Iterator[Packet]:
    due, body = time.monotonic(), first
    while True:
        yield from _jpegs(body)
        now = time.monotonic()
        due = max(due + max(demand.period_s, _SHORTEST_POLL_S), now)
        time.sleep(due - now)
        body = client.fetch().iter_bytes()
        if not (start := next(body, b"")).startswith(_JPEG_START):
            raise VideoError("it has stopped giving JPEG pictures")
        body = chain([start], body)


class _Pipe:
    """A body, as a file that FFmpeg can read."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = chunks, b""

    def read(self, size: int) -> bytes:
        """Whatever has arrived, without waiting for `size` bytes."""
        data = self._rest or next(self._chunks, b"")
        self._rest = data[size:]
        return data[:size]
