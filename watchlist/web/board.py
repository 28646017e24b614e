"""The guard's desk: the queue, an alarm's own page, decisions, and what keeps them live."""

import math
import re
from typing import Any

from flask import (
    Blueprint,
    abort,
    g,
    get_template_attribute,
    jsonify,
    render_template,
    request,
    url_for,
)
from werkzeug.wrappers import Response

from watchlist.errors import EntryError
from watchlist.store import alarms, entries
from watchlist.store.records import Case, Verdict
from watchlist.text import counted
from watchlist.web import status
from watchlist.web.answers import done, from_script
from watchlist.web.cards import MOST_SIGHTINGS, Card, grouped
from watchlist.web.wording import sentence

pages = Blueprint("board", __name__)

_ALARMS_SHOWN = 20  # Each costs a phone two pictures or more, and a little in every poll.
_ARRIVALS_READ = 20  # Beyond these, the bar says only that there are more.


@pages.app_template_global()
def namesakes(card: Card) -> int:
    """How many listed people have the name on this card."""
    return len(entries.named(g.store, card.entry.name)) if card.entry else 0


@pages.get("/")
def queue() -> str:
    """The alarms that await this reviewer, newest first."""
    latest = request.args.get("latest", math.inf, float)
    if math.isnan(latest):
        abort(400)
    # Read first, so that an alarm stored in between is both shown and announced, not neither.
    bookmark = alarms.bookmark(g.store)
    cases = alarms.pending(g.store, _ALARMS_SHOWN + 1, g.user.name, latest)
    older = cases.pop().alarm.time if len(cases) > _ALARMS_SHOWN else None
    return render_template(
        "queue.html",
        cards=grouped(cases, g.user.name),
        bookmark=bookmark,
        older=older,
        newer=math.isfinite(latest),
    )


@pages.get("/alarms/<alarm_id>")
def alarm(alarm_id: str) -> str:
    """One alarm, with every vote on it."""
    cases = alarms.by_ids(g.store, [alarm_id])
    if not cases:
        abort(404, "There is no such alarm, or it is no longer kept.")
    return render_template("alarm.html", card=Card(cases, g.user.name))


@pages.get("/live")
def live() -> Response:
    """The status, the alarms stored `since`, and each `card` (key:version) that has changed."""
    bookmark = alarms.bookmark(g.store)
    since = request.args.get("since", "")
    if not re.fullmatch(r"[0-9]{1,15}-[0-9]{1,15}", since):
        since = bookmark
    asked = dict(card.partition(":")[::2] for card in request.args.getlist("card")[:_ALARMS_SHOWN])
    shown = {id_ for key in asked for id_ in key.split(".")}
    arrivals = [
        {"id": case.alarm.id, "name": case.entry.name, "camera": case.alarm.camera}
        for case in alarms.arrived(g.store, since, _ARRIVALS_READ)
        if case.entry and case.review.awaits(g.user.name) and case.alarm.id not in shown
    ]
    return jsonify(
        status=vars(status.current(g.store, g.user.name)),
        since=since,
        arrivals=arrivals,
        more=len(arrivals) == _ARRIVALS_READ,
        cards=_changed_cards(asked),
    )


def _changed_cards(versions: dict[str, str]) -> dict[str, Any]:
    """The HTML of each card that is no longer at its version; None if its alarms are gone."""
    members = {key: key.split(".")[:MOST_SIGHTINGS] for key in versions}
    found = alarms.by_ids(g.store, [id_ for ids in members.values() for id_ in ids])
    cases = {case.alarm.id: case for case in found}
    draw = get_template_attribute("card.html", "alarm_card")
    changed: dict[str, Any] = {}
    for key, ids in members.items():
        card = Card([cases[id_] for id_ in ids if id_ in cases], g.user.name)
        if not card.cases:
            changed[key] = None
        elif card.version != versions[key]:
            changed[key] = draw(card)
    return changed


@pages.post("/decide/<any(confirmed, rejected):verdict>")
def decide(verdict: Verdict) -> Response:
    """Vote on, or `correct`, exactly the alarms that the form names."""
    correct = "correct" in request.args
    cases = alarms.by_ids(g.store, request.form.getlist("alarm")[:MOST_SIGHTINGS])
    if correct:
        cases = Card(cases, g.user.name).correctable_to(verdict) or cases
    if not cases:
        raise EntryError("nothing was saved: tick at least one sighting")
    note, saved, refusals = request.form.get("note"), [], []
    for case in cases:
        try:
            saved.append(alarms.review(g.store, case.alarm.id, verdict, g.user.name, note, correct))
        except alarms.ReviewError as error:
            refusals.append(f"Not saved for {_name(case)}: {error}.")
    notice = " ".join([*_saved(saved, verdict), *dict.fromkeys(refusals)])
    if from_script():
        cards = _changed_cards({request.form.get("card", ""): ""})
        return jsonify(notice=notice, refused=bool(refusals), cards=cards)
    if correct:
        return done(notice, url_for(".alarm", alarm_id=cases[0].alarm.id))
    return done(notice, url_for(".queue"))


def _name(case: Case) -> str:
    return case.entry.name if case.entry else "someone who is no longer listed"


def _saved(cases: list[Case], verdict: Verdict) -> list[str]:
    if not cases:
        return []
    what = f"confirmed as {_name(cases[0])}"
    if verdict == "rejected":
        what = f"rejected as not {_name(cases[0])}"
    if len(cases) > 1:
        what = f"{counted(len(cases), 'sighting')} {what}"
    sentences = [sentence(f"saved: {what}")]
    if any(case.review.state == "pending" for case in cases):
        sentences.append("It needs a second reviewer.")
    return sentences
