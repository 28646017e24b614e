"""The report and the audit log, for admins."""

from datetime import date, timedelta

from flask import Blueprint, g, jsonify, render_template, request
from werkzeug.wrappers import Response

from watchlist.errors import DataError, EntryError
from watchlist.eval.oversight import document, fragment
from watchlist.store import audit
from watchlist.store.audit_index import AuditFilter
from watchlist.store.audit_lines import AuditLine, readable
from watchlist.store.mentions import people_meant
from watchlist.store.period import Period
from watchlist.store.report import Report
from watchlist.text import counted, local_days
from watchlist.web.answers import from_script
from watchlist.web.login import require_admin
from watchlist.web.paging import Pager, link
from watchlist.web.wording import sentence

pages = Blueprint("oversight", __name__)
pages.before_request(require_admin)


@pages.before_app_request
def _prepare_for_admin() -> None:
    if g.user and g.user.role == "admin":
        g.audit_index.warm()


def _report() -> Report:
    query = request.args
    first, last = query.get("from"), query.get("to")
    month = None if first or last else query.get("month")
    return Report(g.store, Period.chosen(month, first, last))


def _section_link(section: str, page: int) -> str:
    return link(**{f"{section}-page": page})


@pages.get("/report")
def report() -> str:
    """The oversight report for a period."""
    query = request.args
    paged = [key for key in query if key.endswith("-page")]
    page_of = {key.removesuffix("-page"): query.get(key, 1, int) for key in paged}
    try:
        body, problem = fragment(_report(), _section_link, page_of, query.get("q", "")), None
    except DataError as error:
        body, problem = None, error
    this_month = date.today().replace(day=1)
    months = {"This month": this_month, "Last month": this_month - timedelta(days=1)}
    return render_template("report.html", body=body, problem=problem, months=months)


@pages.get("/report/download")
def printable_report() -> Response:
    """The report with all of its rows, as a file to print or keep."""
    headers = {"Content-Disposition": "attachment; filename=watchlist-report.html"}
    return Response(document(_report()).render(), mimetype="text/html", headers=headers)


def audit_page(wanted: AuditFilter, pager: Pager) -> tuple[list[AuditLine], int]:
    """A page of audit records, newest first, and how many there are in all."""
    places = g.audit_index.places(wanted)
    records = g.audit_index.records(places[::-1][pager.start : pager.start + pager.rows])
    return readable(g.store, records, wanted.entries or ()), len(places)


@pages.get("/audit")
def audit_log() -> str:
    """Who did what, and when."""
    query, pager = request.args, Pager()
    person = query.get("person", "").strip()
    try:
        wanted = AuditFilter(
            people_meant(g.store, person) if person else None,
            query.get("author"),
            query.get("action"),
            *local_days(query.get("from"), query.get("to")),
        )
        (records, total), problem = audit_page(wanted, pager), None
    except (DataError, EntryError) as error:
        records, total, problem = [], 0, error
    return render_template(
        "audit.html",
        records=records,
        total=total,
        problem=problem,
        pager=pager,
        authors=[(name, name) for name in g.audit_index.authors()],
        actions=[(name, name) for name in g.audit_index.actions()],
    )


@pages.get("/audit/chain")
def chain() -> Response:
    """Whether the log verifies. Apart from the table, because it reads every record."""
    try:
        head = audit.verify(g.store)
        records = counted(audit.number_of(head), "record")
        tone, text = "good", f"The chain of {records} verifies. Its head is {head}"
    except DataError as error:
        tone, text = "bad", f"The chain does not verify. {sentence(error)}"
    return jsonify(tone=tone, text=text) if from_script() else Response(text, mimetype="text/plain")
