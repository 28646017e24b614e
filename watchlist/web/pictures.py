"""Faces. A reviewer reaches a listed photo only through an alarm for that person."""

from flask import Blueprint, abort, g
from werkzeug.wrappers import Response

from watchlist.store import alarms, entries
from watchlist.store.records import Case
from watchlist.web.login import require_admin

pages = Blueprint("pictures", __name__)


@pages.get("/alarms/<alarm_id>/face.jpg")
def face(alarm_id: str) -> Response:
    """The face that the camera saw."""
    return _jpeg(alarms.face(g.store, _of_someone_listed(alarm_id).alarm))


@pages.get("/alarms/<alarm_id>/listed/<photo_id>.jpg")
def alarm_photo(alarm_id: str, photo_id: str) -> Response:
    """A listed photo of the person whom an alarm is for."""
    return _jpeg(entries.photo_jpeg(g.store, _of_someone_listed(alarm_id).alarm.entry, photo_id))


@pages.get("/entries/<entry_id>/<photo_id>.jpg")
def photo(entry_id: str, photo_id: str) -> Response:
    """Any listed photo."""
    require_admin()
    return _jpeg(entries.photo_jpeg(g.store, entries.get(g.store, entry_id).id, photo_id))


def _of_someone_listed(alarm_id: str) -> Case:
    found = alarms.by_ids(g.store, [alarm_id])
    return found[0] if found and found[0].entry else abort(404)


def _jpeg(content: bytes | None) -> Response:
    return Response(content, mimetype="image/jpeg") if content else abort(404)
