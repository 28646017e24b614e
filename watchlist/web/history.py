"""Past alarms, and who decided them."""

from typing import Any

from flask import Blueprint, g, render_template, request

from watchlist.errors import DataError, EntryError
from watchlist.store import alarms
from watchlist.store.alarms import ledger
from watchlist.store.mentions import people_meant
from watchlist.text import local_days
from watchlist.web.paging import Pager

pages = Blueprint("history", __name__)

_STATES = {
    "decided": "Decided, latest first",
    "all": "All alarms",
    "confirmed": "Confirmed",
    "rejected": "Rejected",
    "pending": "Pending",
    "undecidable": "Undecidable",
}


@pages.get("/history")
def table() -> str:
    """Decisions come first, in the order made, so that a flood of alarms cannot bury one."""
    pager, found, problem = Pager(), None, None
    try:
        wanted = _filter()
        by_decision = wanted.state == "decided"
        found = alarms.search(g.store, wanted, None, pager.rows, pager.start, by_decision)
    except (DataError, EntryError) as error:
        problem = error
    cameras = [(name, name) for name in ledger.cameras(g.store).values()]
    return render_template(
        "history.html", found=found, problem=problem, pager=pager, states=_STATES, cameras=cameras
    )


def _filter() -> alarms.Filter:
    query = request.args
    state: Any = query.get("state") or "decided"
    if state not in _STATES:
        raise DataError(f"there is no state '{state}'")
    person = query.get("person", "").strip()
    return alarms.Filter(
        None if state == "all" else state,
        query.get("camera"),
        people_meant(g.store, person) if person else None,
        *local_days(query.get("from"), query.get("to")),
    )
