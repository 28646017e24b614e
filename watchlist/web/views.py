"""What signed-in people see and do."""

import time
from collections.abc import Callable
from functools import wraps
from itertools import islice
from typing import Any

from flask import Blueprint, abort, flash, g, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from watchlist.errors import EntryError
from watchlist.store import alarms, audit, daemons, entries
from watchlist.store.records import State
from watchlist.store.report import report

views = Blueprint("views", __name__)

_CARDS = 12
_ROWS = 100
_REPORT_DAYS = 30


def _admin_only(view: Callable[[], str]) -> Callable[[], str]:
    @wraps(view)
    def guarded() -> str:
        return view() if g.user.role == "admin" else abort(403, "This page is for admins.")

    return guarded


def _board() -> dict[str, Any]:
    page = min(max(request.args.get("page", 0, int), 0), 10**6)
    waiting = alarms.pending_count(g.store)
    return {
        "cases": alarms.search(
            g.store, alarms.Filter("pending"), None, _CARDS, page * _CARDS
        ).cases,
        "waiting": waiting,
        "page": page,
        "older": waiting > (page + 1) * _CARDS,
        "daemons": daemons.running(g.store),
    }


@views.get("/")
def alarms_page() -> str:
    """The alarms that await a decision, and each camera's health."""
    return render_template("alarms.html", **_board())


@views.get("/live")
def live() -> str:
    """The part of that page which its script keeps fresh."""
    return render_template("board.html", **_board())


@views.post("/alarms/<alarm_id>/<any(confirmed, rejected):verdict>")
def decide(alarm_id: str, verdict: State) -> Response:
    """Record a verdict under the reviewer's login."""
    try:
        state = alarms.review(g.store, alarm_id, verdict, g.user.name).review.state
        flash("Confirmed. It needs a second reviewer." if state == "pending" else f"Alarm {state}.")
    except EntryError as error:
        flash(f"Not recorded: {error}.")
    return redirect(url_for(".alarms_page"), 303)


@views.get("/alarms/<alarm_id>/face.jpg")
def face(alarm_id: str) -> Response:
    """The face that the camera saw."""
    found = alarms.by_ids(g.store, [alarm_id])
    return _jpeg(alarms.face(g.store, found[0].alarm) if found else None)


@views.get("/entries/<entry_id>/<photo_id>.jpg")
def photo(entry_id: str, photo_id: str) -> Response:
    """An enrolment photo."""
    return _jpeg(entries.photo_jpeg(g.store, entry_id, photo_id))


def _jpeg(content: bytes | None) -> Response:
    return Response(content, mimetype="image/jpeg") if content else abort(404)


@views.get("/history")
def history_page() -> str:
    """The latest alarms, and who decided them."""
    cases = alarms.search(g.store, alarms.Filter(), count=_ROWS).cases
    return render_template("history.html", cases=list(cases))


@views.get("/list")
@_admin_only
def list_page() -> str:
    """Who is listed, why, and until when."""
    prefix = request.args.get("name", "")
    found = list(islice(entries.starting_with(g.store, prefix), _ROWS))
    return render_template("list.html", entries=found, total=entries.count(g.store), prefix=prefix)


@views.get("/report")
@_admin_only
def report_page() -> str:
    """The rejected share by camera and by entry."""
    rows = report(g.store, time.time() - _REPORT_DAYS * 86400)
    groups = {by: [row for row in rows if row["by"] == by][:_ROWS] for by in ("camera", "entry")}
    return render_template("report.html", groups=groups, days=_REPORT_DAYS)


@views.get("/audit")
@_admin_only
def audit_page() -> str:
    """The latest audit records."""
    return render_template("audit.html", records=list(audit.read(g.store, -_ROWS))[::-1])
