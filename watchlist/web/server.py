"""Everything that the review address serves."""

from collections.abc import Iterable
from functools import cache
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from watchlist.config import Config
from watchlist.store.store import Store
from watchlist.vision.encoder import Encoder


def application(store: Store, config: Config, encoder: Encoder) -> WSGIApplication:
    """The pages and the API, each loaded when first asked for so that start-up stays quick."""

    @cache
    def pages() -> WSGIApplication:
        from watchlist.web.app import create_app

        return create_app(store, config, encoder)

    @cache
    def api() -> WSGIApplication:
        from watchlist.web.api.app import create_api

        return create_api(store, config, encoder)

    def dispatch(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        app = api() if environ["PATH_INFO"].startswith("/api/") else pages()
        return app(environ, start_response)

    return dispatch
