"""Everything that the review address serves."""

from functools import cache
from wsgiref.types import WSGIApplication

from watchlist.config import Config
from watchlist.store.store import Store
from watchlist.vision.encoder import Encoder


def application(store: Store, config: Config, encoder: Encoder) -> WSGIApplication:
    """The pages, loaded when someone first asks for them so that start-up stays quick."""

    @cache
    def load() -> WSGIApplication:
        from watchlist.web.app import create_app

        return create_app(store, config, encoder)

    return lambda environ, start_response: load()(environ, start_response)
