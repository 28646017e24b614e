"""The report and the audit log, for admins."""

from flask import Blueprint, g, jsonify, render_template, request
from werkzeug.wrappers import Response

from watchlist.errors import DataError, EntryError
from watchlist.store import audit
from watchlist.store.audit_index import AuditFilter
from watchlist.store.audit_lines import AuditLine, readable
from watchlist.store.mentions import people_meant
from watchlist.text import counted, local_days
from watchlist.web.answers import from_script
from watchlist.web.login import require_admin
from watchlist.web.paging import Pager
from watchlist.web.wording import sentence

pages = Blueprint("oversight", __name__)
pages.before_request(require_admin)


@pages.get("/report")
def report() -> str:
    """The oversight report for a period."""
    return render_template("report.html")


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
