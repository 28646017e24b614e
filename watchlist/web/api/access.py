"""Who may call what, and how often."""

import math
import time
from collections.abc import Callable
from typing import Any, TypeVar

from flask import g, request
from flask_openapi.blueprint import APIBlueprint
from limits import RateLimitItem, RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Forbidden, TooManyRequests, Unauthorized

from watchlist.store import tokens
from watchlist.store.store import Store
from watchlist.store.tokens import Scope, Token
from watchlist.web.api.models import Problem

PREFIX = "/api/v1"
# Enough to load a register one person after another. More would take time from the cameras.
FOR_A_TOKEN = RateLimitItemPerMinute(1200)
WITHOUT_A_TOKEN = RateLimitItemPerMinute(60)

JPEG = {"content": {"image/jpeg": {"schema": {"type": "string", "format": "binary"}}}}

View = TypeVar("View", bound=Callable[..., Any])
_scopes: dict[str, Scope] = {}


def route(
    api: APIBlueprint, method: str, path: str, scope: Scope, responses: dict[int, Any]
) -> Callable[[View], View]:
    """Declare an operation with its scope, which `Gate` enforces and the document shows."""

    def declare(view: View) -> View:
        refusals = dict.fromkeys((401, 403, 404, 409, 413, 422, 429, 503), Problem)
        getattr(api, method)(
            path,
            operation_id=view.__name__,
            security=[{"token": [scope.value]}],
            responses=responses | refusals,
        )(view)
        _scopes[f"{api.name}.{view.__name__}"] = scope
        return view

    return declare


class Gate:
    """Lets a request in if its token has the operation's scope. Rates are counted in memory."""

    def __init__(self, store: Store) -> None:
        self._store, self._limiter = store, FixedWindowRateLimiter(MemoryStorage())

    def check(self) -> None:
        """Set `g.author`, or raise. Only the OpenAPI document needs no token."""
        if request.endpoint == "document":
            return
        token = self._token()
        self._count(FOR_A_TOKEN, token.author)
        if request.endpoint and (scope := _scopes[request.endpoint]) not in token.scopes:
            raise Forbidden(f"the token {token.name} does not have the scope {scope}")
        g.author = token.author

    def _token(self) -> Token:
        given = request.authorization
        secret = given.token if given and given.type == "bearer" else None
        if secret and (token := tokens.holding(self._store, secret)):
            return token
        self._count(WITHOUT_A_TOKEN, request.remote_addr or "")
        raise Unauthorized(
            "send 'Authorization: Bearer SECRET', with a secret from `watchlist tokens add`",
            www_authenticate=WWWAuthenticate("bearer"),
        )

    def _count(self, limit: RateLimitItem, who: str) -> None:
        if not self._limiter.hit(limit, who):
            wait_s = self._limiter.get_window_stats(limit, who).reset_time - time.time()
            raise TooManyRequests(f"more than {limit}", retry_after=max(math.ceil(wait_s), 1))
