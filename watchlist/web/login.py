"""Who may come in."""

import re
import time
from contextlib import suppress

from flask import (
    Blueprint,
    Flask,
    Request,
    abort,
    current_app,
    g,
    make_response,
    redirect,
    render_template,
    request,
    session,
    url_for,
)
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface
from werkzeug.wrappers import Response

from watchlist.store import users
from watchlist.store.store import Store, Unavailable
from watchlist.web.answers import from_script

pages = Blueprint("login", __name__)

# The script sets this cookie when someone signs out while the daemon cannot be reached.
_LEFT = "watchlist-left"
_OWN_PATH = re.compile(r"(/[\w-]+)+")


class _Sessions(SecureCookieSessionInterface):
    """Signed with the store's secret, which is fetched as soon as the store answers."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        if not app.secret_key:
            with suppress(Unavailable):
                app.secret_key = users.cookie_secret(self._store)
        return super().open_session(app, request)


def guard(app: Flask, store: Store) -> None:
    """Put the whole app behind a login."""
    app.session_interface = _Sessions(store)
    app.extensions["signed_out"] = set()  # Tokens that the store has yet to be told of.
    app.before_request(_require_login)
    app.register_blueprint(pages)


def require_admin() -> None:
    """For a blueprint's `before_request`."""
    if g.user.role != "admin":
        abort(403, "This page is for admins.")


def _require_login() -> Response | None:
    if request.endpoint in ("static", "login.sign_out"):
        return None
    if not current_app.secret_key:
        raise Unavailable
    if _LEFT in request.cookies:
        _leave()
    if request.blueprint == pages.name:
        return None
    _tell_store()
    g.user = users.signed_in(g.store, session.get("token", ""))
    if g.user:
        g.session_left_s = session.get("began", time.time()) + users.SESSION_S - time.time()
        return None
    if from_script() or request.blueprint == "pictures":
        abort(401, "You are signed out.")
    wanted = request.path if request.method == "GET" and request.path != "/" else None
    return redirect(url_for("login.sign_in", next=wanted))


def _leave() -> None:
    if "token" in session:
        current_app.extensions["signed_out"].add(session["token"])
        session.clear()


def _tell_store() -> None:
    tokens = current_app.extensions["signed_out"]
    for token in list(tokens):
        users.sign_out(g.store, token)
        tokens.discard(token)


@pages.get("/sign-in")
def sign_in(problem: str = "", status: int = 200) -> Response:
    """The form. It shows even while the store is away, as it is where signing out leads."""
    nobody = False
    with suppress(Unavailable):
        if not users.count(g.store):
            nobody = not g.store.loss()
            problem = problem if nobody else "The store has lost its data. Tell an operator."
    return make_response(render_template("sign_in.html", problem=problem, nobody=nobody), status)


@pages.post("/sign-in")
def check_password() -> Response:
    """Begin a session, and go on to the page that was asked for."""
    name, address = request.form["name"], request.remote_addr or ""
    try:
        if not users.may_try(g.store, name, address):
            minutes = users.ATTEMPT_WINDOW_S // 60
            return sign_in(f"Too many attempts. Try again in {minutes} minutes.", 429)
        token = users.sign_in(g.store, name, request.form["password"], address)
    except Unavailable:
        return sign_in("The store cannot be reached, so nobody can sign in just now.", 503)
    if not token:
        return sign_in("Wrong name or password.", 401)
    session.clear()
    session.update(token=token, began=time.time())
    wanted = request.args.get("next", "")
    response = redirect(wanted if _OWN_PATH.fullmatch(wanted) else url_for("board.queue"), 303)
    response.delete_cookie(_LEFT)
    return response


@pages.post("/sign-out")
def sign_out() -> Response:
    """Needs neither the store nor a form token: another site's POST brings no cookie to end."""
    _leave()
    with suppress(Unavailable):
        _tell_store()
    return redirect(url_for(".sign_in"), 303)
