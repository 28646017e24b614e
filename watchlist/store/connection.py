"""Makes the Redis client that the settings describe."""

import re
from typing import Any
from urllib.parse import quote, unquote

import redis
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.retry import Retry

from watchlist.config import Config
from watchlist.errors import ConfigError
from watchlist.store.private import PrivateConnection


def connect(config: Config, timeout_s: float) -> redis.Redis:
    """No command is ever sent twice: one that timed out may still have been carried out."""
    settings = config.settings.redis
    options: dict[str, Any] = {
        "retry": Retry(NoBackoff(), 0),
        "socket_timeout": timeout_s,
        "protocol": 2,
        "driver_info": None,
    }
    if not settings.url:
        options |= {"path": str(config.home / "redis"), "idle_s": 60 * settings.idle_minutes}
        return redis.Redis.from_pool(redis.ConnectionPool(PrivateConnection, **options))

    options |= {"socket_connect_timeout": min(timeout_s, 3)} | _url_options(settings.url)
    if settings.password:
        options["password"] = settings.password.reveal()
    if settings.ca_file:
        options["ssl_ca_certs"] = str(settings.ca_file)
    if not settings.sentinels:
        return redis.Redis.from_pool(redis.ConnectionPool(**options))

    service = options.pop("host")
    options.pop("port", None)
    if options.pop("connection_class", None):
        options["ssl"] = True
    asking = {key: value for key, value in options.items() if key != "db"} | {"socket_timeout": 1}
    sentinel = redis.Sentinel(settings.sentinels, sentinel_kwargs=asking)
    client: redis.Redis = sentinel.master_for(service, **options)
    return client


def _url_options(url: str) -> dict[str, Any]:
    # Left raw, a password's "/", "#" or "?" would make part of it the host, and errors show that.
    url = re.sub(r"(?<=://)(?!/).*(?=@)", lambda login: quote(unquote(login[0]), ":"), url, count=1)
    try:
        options: dict[str, Any] = parse_url(url)
    except ValueError:
        raise ConfigError("redis.url: write it as redis://HOST:PORT/DB or unix:///PATH") from None
    return options
