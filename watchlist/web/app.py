"""The page's frame: who may come in, and what browsers are told."""

from typing import Any

from flask import Flask, abort, g, redirect, render_template, request, session, url_for
from flask_wtf.csrf import CSRFError, CSRFProtect
from werkzeug.exceptions import HTTPException
from werkzeug.wrappers import Response

from watchlist.store import audit, users
from watchlist.store.store import Store, Unavailable
from watchlist.text import local, one_in
from watchlist.web.views import views

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def create_app(store: Store, behind_https_proxy: bool) -> Flask:
    """Every route needs a login, except the sign-in form and the style sheet."""
    app = Flask(__name__)
    app.config.update(
        SECRET_KEY=users.cookie_secret(store),
        SESSION_COOKIE_NAME="watchlist",
        SESSION_COOKIE_SAMESITE="Strict",
        SESSION_COOKIE_SECURE=behind_https_proxy,
        WTF_CSRF_TIME_LIMIT=None,
    )
    app.jinja_env.filters.update(local=local, one_in=one_in, summary=audit.summary)
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    CSRFProtect(app)
    app.register_blueprint(views)

    @app.before_request
    def require_login() -> Response | None:
        g.store, g.user = store, None
        if request.endpoint in ("sign_in", "static"):
            return None
        g.user = users.signed_in(store, session.get("token", ""))
        if g.user:
            return None
        if request.endpoint in ("views.live", "views.face", "views.photo"):
            abort(401)
        return redirect(url_for("sign_in"))

    @app.route("/sign-in", methods=["GET", "POST"])
    def sign_in() -> Any:
        problem, status = "", 200
        if request.method == "POST":
            name, address = request.form["name"], request.remote_addr or ""
            if not users.may_try(store, name, address):
                minutes = users.ATTEMPT_WINDOW_S // 60
                problem, status = f"Too many attempts. Try again in {minutes} minutes.", 429
            elif token := users.sign_in(store, name, request.form["password"], address):
                session.clear()
                session["token"] = token
                return redirect(url_for("views.alarms_page"), 303)
            else:
                problem, status = "Wrong name or password.", 401
        nobody = not users.count(store)
        return render_template("sign_in.html", problem=problem, nobody=nobody), status

    @app.post("/sign-out")
    def sign_out() -> Response:
        users.sign_out(store, session.pop("token"))
        return redirect(url_for("sign_in"), 303)

    @app.errorhandler(Unavailable)
    @app.errorhandler(HTTPException)
    def explain(error: Exception) -> Any:
        status, message = 503, "The store cannot be reached, so alarms cannot be shown."
        if isinstance(error, CSRFError):
            status, message = 400, "That form is out of date, so nothing was done. Try again."
        elif isinstance(error, HTTPException):
            status, message = error.code or 500, error.description or ""
        return render_template("problem.html", message=message), status

    @app.after_request
    def harden(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    return app
