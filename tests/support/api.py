"""Calls the HTTP API in this process."""

from base64 import b64encode

from werkzeug.test import Client

from watchlist.config import Config
from watchlist.settings import Settings
from watchlist.store import tokens
from watchlist.web.server import application


def server(site, store, encoder):
    config = Config(Settings.model_validate(site.settings), None, site.home, site.home / "cache")
    return application(store, config, encoder)


def upload(*paths, **options):
    return [{"data": b64encode(path.read_bytes()).decode(), **options} for path in paths]


class Api:
    def __init__(self, app, store, name="crm", scopes=tuple(tokens.Scope)):
        self.client = Client(app)
        self.headers = {"Authorization": f"Bearer {tokens.add(store, name, scopes, 'tester')}"}

    def __call__(self, line, status=200, query=None, **body):
        """The answer to a line such as `GET /entries`: its JSON, or else its bytes."""
        method, path = line.split(" ", 1)
        response = self.client.open(
            f"/api/v1{path}",
            method=method,
            headers=self.headers,
            query_string=query,
            **({"json": body} if body else {}),
        )
        assert response.status_code == status, response.text
        return response.json if response.is_json else response.data
