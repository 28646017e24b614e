"""The list and its people, for admins. Every check is enrolment's own, as on the command line."""

import base64
import zlib
from pathlib import Path
from typing import Any

from flask import Blueprint, abort, g, jsonify, render_template, request, url_for
from werkzeug.wrappers import Response

from watchlist.enrol.enroller import Enroller
from watchlist.enrol.preview import numbered
from watchlist.enrol.request import Picture, details, face_choice, new_request
from watchlist.errors import EntryError, PhotoError
from watchlist.store import alarms, entries, erasure
from watchlist.store.audit_index import AuditFilter
from watchlist.store.records import Entry
from watchlist.text import counted
from watchlist.vision.encoder import Encoder
from watchlist.web.answers import done
from watchlist.web.login import require_admin
from watchlist.web.oversight import audit_page
from watchlist.web.paging import Pager

pages = Blueprint("people", __name__, url_prefix="/list")
pages.before_request(require_admin)

_ROWS_OF_ONE_PERSON = 10  # Their page holds two tables.


@pages.get("")
def table() -> str:
    """Who is listed, why, and until when."""
    pager, text, on = Pager(), request.args.get("q", ""), request.args.get("list") or None
    found, total = entries.search(g.store, text, pager.start, pager.rows, on)
    lists = [(name, name) for name in entries.list_names(g.store)]
    return render_template("list.html", found=found, total=total, pager=pager, lists=lists)


@pages.get("/<entry_id>")
def person(entry_id: str) -> str:
    """One person's photos, alarms and history."""
    entry = _listed(entry_id)
    alarm_pager = Pager("alarms", _ROWS_OF_ONE_PERSON)
    audit_pager = Pager("history", _ROWS_OF_ONE_PERSON)
    theirs = alarms.Filter(entries=[entry.id])
    records, record_count = audit_page(AuditFilter([entry.id]), audit_pager)
    return render_template(
        "person.html",
        entry=entry,
        namesakes=[other for other in entries.named(g.store, entry.name) if other.id != entry.id],
        found=alarms.search(g.store, theirs, None, alarm_pager.rows, alarm_pager.start),
        alarm_pager=alarm_pager,
        records=records,
        record_count=record_count,
        audit_pager=audit_pager,
    )


@pages.route("/new", methods=["GET", "POST"])
def new() -> Response | str:
    """Add a person."""
    if request.method != "POST":
        return render_template("new.html")
    entry = _enroller().add(new_request(_uploads(), _typed()), "look_alike" in request.form)
    return _show(entry, f"{entry.name} is on the list.")


@pages.post("/preview")
def preview() -> Response:
    """One photo with its faces numbered. Nothing is stored."""
    shown = numbered(_encoder(), _uploads()[0])
    return jsonify(jpeg=base64.b64encode(shown.jpeg).decode(), faces=shown.faces)


@pages.route("/<entry_id>/edit", methods=["GET", "POST"])
def edit(entry_id: str) -> Response | str:
    """Change a person's details, unless someone else has since the form was opened."""
    entry = _listed(entry_id)
    version = f"{zlib.crc32(entry.dump().encode()):x}"
    if request.method != "POST":
        return render_template("edit.html", entry=entry, version=version)
    if request.form["version"] != version:
        raise EntryError("nothing was saved: someone has changed this person meanwhile; reload")
    changed = entries.edit(g.store, entry.id, _typed(), g.user.name)
    return _show(changed, "Nothing was different." if changed == entry else "The change is saved.")


@pages.route("/<entry_id>/remove", methods=["GET", "POST"])
def remove(entry_id: str) -> Response | str:
    """Erase a person."""
    entry = _listed(entry_id)
    if request.method != "POST":
        return render_template("remove.html", entry=entry)
    erasure.remove(g.store, entry.id, g.user.name, request.form.get("reason", "").strip() or None)
    return done(f"{entry.name} is erased.", url_for(".table"))


@pages.post("/<entry_id>/photos")
def add_photos(entry_id: str) -> Response:
    """Give a person more photos."""
    entry = _enroller().add_photos(_listed(entry_id), _uploads())
    return _show(entry, f"{entry.name} has {counted(len(entry.photos), 'photo')}.")


@pages.post("/<entry_id>/photos/<photo_id>/remove")
def remove_photo(entry_id: str, photo_id: str) -> Response:
    """Erase one photo."""
    return _show(_enroller().remove_photo(_listed(entry_id), photo_id), "The photo is erased.")


def _listed(entry_id: str) -> Entry:
    return entries.by_ids(g.store, [entry_id]).get(entry_id) or abort(
        404, "Nobody listed has this id."
    )


def _show(entry: Entry, message: str) -> Response:
    return done(message, url_for(".person", entry_id=entry.id))


def _encoder() -> Encoder:
    encoder: Encoder = g.encoder or abort(501, "This server has no face model, so it cannot enrol.")
    return encoder


def _enroller() -> Enroller:
    return Enroller(g.store, _encoder(), g.user.name)


def _typed() -> dict[str, Any]:
    form = request.form
    return details(
        name=form["name"],
        reason=form["reason"],
        expires=form.get("expires", "").strip() or None,
        lists=[line for line in form.get("lists", "").splitlines() if line.strip()],
        ignore="ignore" in form,
        ref=form.get("ref", ""),
    )


def _uploads() -> list[Picture]:
    pictures = [
        Picture(Path(file.filename), face_choice(request.form.get(f"face-{place}")), file.read())
        for place, file in enumerate(request.files.getlist("photos"))
        if file.filename
    ]
    if not pictures:
        raise PhotoError("choose a photo")
    return pictures
