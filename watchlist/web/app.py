"""The pages' frame: what every answer carries, and how failures are shown."""

from flask import Flask, g, request
from flask_wtf.csrf import CSRFError, CSRFProtect
from werkzeug.exceptions import HTTPException, NotFound, RequestEntityTooLarge
from werkzeug.wrappers import Response

from watchlist.config import Config
from watchlist.errors import StoreError, WatchlistError
from watchlist.store.audit_index import AuditIndex
from watchlist.store.entries import NotListedError
from watchlist.store.store import Store, Unavailable
from watchlist.vision.encoder import Encoder
from watchlist.web import board, history, login, oversight, people, pictures, status, wording
from watchlist.web.answers import problem

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}
_FORM_BYTES = 64_000  # Far more than the longest form of text.
_UPLOAD_BYTES = 30_000_000  # Several photos straight from a phone.


def create_app(store: Store, config: Config, encoder: Encoder | None = None) -> Flask:
    """Every route needs a login, except signing in and out. Enrolment needs the `encoder`."""
    app, audit_index = Flask(__name__), AuditIndex(store)
    app.config.update(
        SESSION_COOKIE_NAME="watchlist",
        # Not Strict, which would ask for the password at each link to an alarm from another site.
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=config.settings.review.behind_https_proxy,
        WTF_CSRF_TIME_LIMIT=None,
        MAX_CONTENT_LENGTH=_FORM_BYTES,
    )
    app.jinja_env.filters.update(wording.FILTERS)
    app.jinja_env.globals.update(wording.GLOBALS, site_status=status.at_first)
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True

    @app.before_request
    def provide() -> None:
        g.store, g.audit_index, g.encoder, g.user = store, audit_index, encoder, None
        g.config = config
        if request.blueprint == people.pages.name:
            request.max_content_length = _UPLOAD_BYTES

    login.guard(app, store)
    CSRFProtect(app).exempt(login.sign_out)
    for module in (board, history, pictures, people, oversight):
        app.register_blueprint(module.pages)
    for kind in (Unavailable, WatchlistError, HTTPException):
        app.register_error_handler(kind, _explain)
    app.after_request(_harden)
    return app


def _explain(error: Exception) -> Response:
    if isinstance(error, Unavailable | StoreError):
        return _store_failed(error)
    if isinstance(error, CSRFError):
        return problem("That page was out of date, so nothing was saved. Reload it.", 400)
    if isinstance(error, RequestEntityTooLarge):
        limit = f"Photos sent together may come to {_UPLOAD_BYTES // 1_000_000} MB."
        return problem(f"That is too large, so nothing was saved. {limit}", 413)
    if isinstance(error, NotFound) and request.endpoint is None:
        return problem("There is no page at this address.", 404)
    if isinstance(error, HTTPException):
        return problem(error.description or "", error.code or 500)
    return problem(wording.sentence(error), 404 if isinstance(error, NotListedError) else 422)


def _store_failed(error: Exception) -> Response:
    g.store_failed = True
    if isinstance(error, StoreError):
        return problem(wording.sentence(error), 503)
    if request.method != "POST":
        return problem(f"{status.NO_STORE} This page comes back by itself.", 503)
    # The login is checked first. Later, a write may have been carried out without an answer.
    if g.user is None:
        return problem(f"Not saved. {status.NO_STORE}", 503)
    return problem(f"{status.NO_STORE} That may not have been saved.", 503, unsure=True)


def _harden(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers["Cache-Control"] = "no-cache" if request.endpoint == "static" else "no-store"
    return response
