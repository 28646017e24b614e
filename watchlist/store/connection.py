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
from watchlist.settings.store import Redis
from watchlist.store.private import PrivateConnection

# No command is ever sent twice: one that timed out may still have been carried out.
_ONE_TRY: dict[str, Any] = {"retry": Retry(NoBackoff(), 0), "protocol": 2, "driver_info": None}


def connect(config: Config, timeout_s: float) -> redis.Redis:
    """A client that connects when it is first used."""
    settings = config.settings.redis
    options = _ONE_TRY | {"socket_timeout": timeout_s}
    if not settings.url:
        options |= {"path": str(config.home / "redis"), "idle_s": 60 * settings.idle_minutes}
        return redis.Redis.from_pool(redis.ConnectionPool(PrivateConnection, **options))

    options |= {"socket_connect_timeout": min(timeout_s, 3)} | _url_options(settings.url)
    if settings.password:
        options["password"] = settings.password.reveal()
    if settings.ca_file:
        options["ssl_ca_certs"] = str(settings.ca_file.expanduser())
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


def address(settings: Redis) -> str:
    """Which server and database the settings mean, whatever the login."""
    options = _url_options(settings.url) if settings.url else {}
    return " ".join(str(options.get(part) or "") for part in ("host", "port", "path", "db"))


def is_away(error: BaseException) -> bool:
    """Whether waiting may help. It does not with a wrong password or a refused certificate."""
    refused = isinstance(error, redis.AuthenticationError) or "CERTIFICATE" in str(error)
    return isinstance(error, redis.ConnectionError | redis.TimeoutError) and not refused


def connect_to_replica(master: redis.Redis, host: str, port: int) -> redis.Redis:
    """A client with the master's login and TLS settings."""
    options = master.connection_pool.connection_kwargs
    kept = ("username", "password", "socket_timeout", "socket_connect_timeout", "ssl_ca_certs")
    tls = issubclass(master.connection_pool.connection_class, redis.SSLConnection)
    return redis.Redis(
        host, port, ssl=tls, **_ONE_TRY, **{key: options[key] for key in kept if key in options}
    )


def _url_options(url: str) -> dict[str, Any]:
    # Left raw, a password's "/", "#" or "?" would make part of it the host, and errors show that.
    url = re.sub(r"(?<=://)(?!/).*(?=@)", lambda login: quote(unquote(login[0]), ":"), url, count=1)
    try:
        options: dict[str, Any] = parse_url(url)
    except ValueError:
        raise ConfigError("redis.url: write it as redis://HOST:PORT/DB or unix:///PATH") from None
    return options
