"""The pages of a throw-away site, reached through Flask's test client or a real server."""

import re
import threading

from werkzeug.security import generate_password_hash
from werkzeug.serving import make_server

from tests.support.fakes import alarm
from watchlist.config import Config
from watchlist.settings import Settings
from watchlist.store import alarms, keys
from watchlist.store.records import User
from watchlist.web.app import create_app

PASSWORD = "a long password"
NASTY = "<script>alert(1)</script>{{7*7}}"
_QUICK_HASH = generate_password_hash(PASSWORD, "pbkdf2:sha256:1")


def add_login(store, name, role="reviewer"):
    """Spares each test a tenth of a second of scrypt."""
    store.redis.hset(keys.USERS, name, User(name, role, _QUICK_HASH).dump())


def raised(store, entry, face=b"face", **details):
    alarms.record(store, made := alarm(entry, **details), face)
    return made


def state_of(store, made):
    return alarms.find(store, made.id).review.state


def app_for(site, store, encoder=None):
    settings = Settings.model_validate(site.settings)
    return create_app(store, Config(settings, None, site.home, site.home / "cache"), encoder)


class Visitor:
    """A browser without script. `script=True` asks as the pages' script does."""

    def __init__(self, app, name=None):
        self.client = app.test_client()
        if name:
            assert self.sign_in(name).status_code == 303

    def sign_in(self, name, password=PASSWORD, path="/sign-in"):
        self._take_token()
        answer = self.post(path, name=name, password=password)
        self._take_token()
        return answer

    def _take_token(self):
        self.token = re.search(r'name="csrf_token" value="([^"]+)"', self.get("/sign-in").text)[1]

    def get(self, path, script=False, **query):
        return self.client.get(path, query_string=query or None, headers=_accept(script))

    def post(self, path, script=False, **fields):
        data = {"csrf_token": self.token, **fields}
        return self.client.post(path, data=data, headers=_accept(script))

    def words(self, path, **query):
        """The text of a page's main part."""
        answer = self.get(path, **query)
        assert answer.status_code == 200
        main = answer.text.partition("<main")[2].partition("</main>")[0]
        return " ".join(re.sub(r"<[^>]*>", " ", main).split())


def _accept(script):
    return {"Accept": "application/json" if script else "text/html"}


class Server:
    """Serves an app on loopback, and can go away and come back at the same address."""

    def __init__(self, app):
        self._app, self._port = app, 0
        self.start()
        self.url = f"http://127.0.0.1:{self._port}"

    def start(self):
        self._server = make_server("127.0.0.1", self._port, self._app, threaded=True)
        self._port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()
