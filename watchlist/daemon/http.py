"""Serves the metrics, the health checks and the review page."""

import errno
import logging
import socket
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from prometheus_client import CollectorRegistry, make_wsgi_app
from waitress.server import create_server

from watchlist.daemon.workers import Workers
from watchlist.settings.daemon import MetricsSettings, ReviewSettings

log = logging.getLogger(__name__)

_LARGEST_PAGE_REQUEST = 32 * 2**20  # Room for a few photos. Each app sets its own lower limits.
_PAGE_THREADS = 8  # Each open page polls, and a poll holds its thread while Redis stalls.

Check = Callable[[], list[str]]
"""Returns what is wrong."""


def serve_monitoring(
    workers: Workers,
    settings: MetricsSettings,
    registry: CollectorRegistry,
    checks: dict[str, Check],
) -> str:
    """Serve the metrics and the checks, and return the URL of the metrics."""
    app = _monitoring_app(registry, checks)
    options = {"threads": 1, "max_request_body_size": 1024}  # It takes no uploads.
    return _serve(workers, "metrics server", app, settings.listen, **options) + "/metrics"


def serve_pages(workers: Workers, settings: ReviewSettings, pages: WSGIApplication) -> str:
    """Serve the pages and the API, and return their URL."""
    options: dict[str, Any] = {
        "max_request_body_size": _LARGEST_PAGE_REQUEST,
        "threads": _PAGE_THREADS,
    }
    if settings.behind_https_proxy:
        options |= {"trusted_proxy": "*", "trusted_proxy_headers": {"x-forwarded-for"}}
    return _serve(workers, "review page", pages, settings.listen, **options)


def page_address(settings: ReviewSettings, served_at: str | None = None) -> str:
    """What a link to the pages starts with. One to "every interface" would lead nowhere."""
    if settings.public_url:
        return settings.public_url
    url = urlsplit(served_at or _url(*settings.listen))
    if url.hostname in ("0.0.0.0", "::"):
        return f"http://{socket.gethostname()}:{url.port}"
    return url.geturl()


def _url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _serve(
    workers: Workers, name: str, app: WSGIApplication, at: tuple[str, int], **options: Any
) -> str:
    """Start serving, and return the URL. If the port is taken, any free one is used."""
    host = at[0]
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server(at, family=family)
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        listener = socket.create_server((host, 0), family=family)
        log.warning("port %d is taken, so the %s uses another", at[1], name)
    server = create_server(app, sockets=[listener], ident="watchlist", **options)
    workers.spawn(name, server.run)
    return _url(host, listener.getsockname()[1])


def _monitoring_app(registry: CollectorRegistry, checks: dict[str, Check]) -> WSGIApplication:
    """`/metrics`, and a path for each check that answers 200, or 503 with what is wrong."""
    metrics: WSGIApplication = make_wsgi_app(registry)

    def app(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ["PATH_INFO"]
        if path == "/metrics":
            return metrics(environ, start_response)
        if path not in checks:
            status, lines = "404 Not Found", ["/metrics", *checks]
        elif lines := checks[path]():
            status = "503 Service Unavailable"
        else:
            status, lines = "200 OK", ["ok"]
        start_response(status, [("Content-Type", "text/plain; charset=utf-8")])
        return [f"{line}\n".encode() for line in lines]

    return app
