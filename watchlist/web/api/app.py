"""The API's frame: its document, its limits, and how refusals are put."""

from typing import Any

from flask import Response, g, jsonify
from flask_openapi.openapi import OpenAPI
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from watchlist.config import Config
from watchlist.enrol import refusals
from watchlist.errors import EntryError, PhotoError, WatchlistError
from watchlist.store.alarms import ReviewError
from watchlist.store.entries import NotListedError, RefTakenError
from watchlist.store.store import Store, Unavailable
from watchlist.text import printable
from watchlist.vision.encoder import Encoder
from watchlist.web.api import alarms, entries
from watchlist.web.api.access import PREFIX, Gate
from watchlist.web.api.models import Problem

# A few photos straight from a phone, in base64.
MAX_REQUEST_BYTES = 32_000_000

# The first kind that fits gives the status and the code.
_REFUSALS: list[tuple[type[Exception], int, str]] = [
    (NotListedError, 404, "not_found"),
    (refusals.AlreadyListedError, 409, "already_listed"),
    (RefTakenError, 409, "ref_taken"),
    (refusals.LookAlikeError, 409, "look_alike"),
    (ReviewError, 409, "cannot_decide"),
    (refusals.SeveralFacesError, 422, "several_faces"),
    (PhotoError, 422, "bad_photo"),
    (EntryError, 422, "invalid"),
    (WatchlistError, 503, "unavailable"),
]
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_FIELDS_NAMED = 10


def create_api(store: Store, config: Config, encoder: Encoder) -> OpenAPI:
    """Serves JSON and JPEG only: no page, and no cookie."""
    app = OpenAPI(
        __name__,
        info={"title": "watchlist", "version": "1"},
        security_schemes={"token": {"type": "http", "scheme": "bearer"}},
        validation_error_model=Problem,
        validation_error_callback=_invalid,
        doc_ui=False,
        static_folder=None,
    )
    app.openapi_version = "3.1.0"  # Nothing newer is used, and more tools read this.
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    app.url_map.merge_slashes = False  # A ref may hold any number of them.
    app.register_api(entries.api)
    app.register_api(alarms.api)
    app.add_url_rule(f"{PREFIX}/openapi.json", "document", lambda: app.api_doc)
    app.before_request(Gate(store).check)

    @app.before_request
    def provide() -> None:
        g.store, g.config, g.encoder = store, config, encoder

    @app.after_request
    def harden(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    app.register_error_handler(HTTPException, _http_error)
    app.register_error_handler(WatchlistError, _refused)
    app.register_error_handler(Unavailable, _store_away)
    app.register_error_handler(RecursionError, _too_deep)
    return app


def _problem(status: int, code: str, message: str) -> Response:
    response = jsonify(Problem(error=code, message=printable(message)).model_dump())
    response.status_code = status
    return response


def _refused(error: WatchlistError) -> Response:
    status, code = next((s, c) for kind, s, c in _REFUSALS if isinstance(error, kind))
    return _problem(status, code, str(error))


def _store_away(_: Exception) -> Response:
    return _problem(503, "unavailable", "the store cannot be reached; a change may not be saved")


def _too_deep(_: RecursionError) -> Response:
    return _problem(422, "invalid", "the JSON is nested too deeply")


def _http_error(error: HTTPException) -> Response:
    code = error.name.lower().replace(" ", "_")
    response = _problem(error.code or 500, code, error.description or "")
    response.headers.extend((k, v) for k, v in error.get_headers() if k != "Content-Type")
    return response


def _invalid(error: ValidationError) -> Response:
    """Names the fields, and does not repeat their values, which may be whole photos."""
    return _problem(422, "invalid", "; ".join(map(_fault, error.errors()[:_FIELDS_NAMED])))


def _fault(detail: Any) -> str:
    if not detail["loc"]:
        return "send a JSON object, with 'Content-Type: application/json'"
    return f"{'.'.join(map(str, detail['loc']))}: {detail['msg']}"
