"""Serves the metrics, the health checks and the review page."""

import errno
import logging
import socket
from collections.abc import Callable, Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from prometheus_client import CollectorRegistry, make_wsgi_app
from waitress.server import create_server

from watchlist.daemon.workers import Workers
from watchlist.settings import Settings

log = logging.getLogger(__name__)

_LARGEST_REQUEST = 32 * 2**20  # Room for a few photos. Each app sets its own lower limits.

Check = Callable[[], list[str]]
"""Returns what is wrong."""


def start(
    workers: Workers,
    settings: Settings,
    pages: WSGIApplication,
    registry: CollectorRegistry,
    checks: dict[str, Check],
) -> dict[str, str]:
    """Serve both, and return the URLs of `metrics` and `review`."""
    monitoring = _monitoring_app(registry, checks)
    metrics = _serve(workers, "metrics server", monitoring, settings.metrics.listen, threads=1)
    proxy = {"trusted_proxy": "*", "trusted_proxy_headers": {"x-forwarded-for"}}
    options = proxy if settings.review.behind_https_proxy else {}
    review = _serve(workers, "review page", pages, settings.review.listen, **options)
    return {"metrics": f"{metrics}/metrics", "review": review}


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
    server = create_server(
        app,
        sockets=[listener],
        ident="watchlist",
        max_request_body_size=_LARGEST_REQUEST,
        **options,
    )
    workers.spawn(name, server.run)
    return f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"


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
