"""Alarms, decisions on them, and the cameras' health."""

import re

from flask import Response, abort, g
from flask_openapi.blueprint import APIBlueprint

from watchlist.store import alarms, daemons, entries
from watchlist.store.records import Case
from watchlist.store.tokens import Scope
from watchlist.web.api import models
from watchlist.web.api.access import JPEG, PREFIX, route
from watchlist.web.api.entries import Json, known_list

api = APIBlueprint("alarms", __name__, url_prefix=PREFIX, abp_tags=[{"name": "alarms"}])


def _case(path: models.AlarmPath) -> Case:
    if not (found := alarms.by_ids(g.store, [path.id])):
        abort(404, f"there is no alarm {path.id}")
    return found[0]


def _public(case: Case) -> Json:
    return case.public() | {"has_image": case.has_face}


def _people(query: models.AlarmQuery) -> set[str] | None:
    """The entries whose alarms are asked for. An id still works after its person is erased."""
    ids = None
    if query.list is not None:
        ids = set(entries.ids_on(g.store, known_list(query.list)))
    if query.entry is not None:
        is_id = re.fullmatch("[0-9a-f]{16}", query.entry) and not entries.by_ref(
            g.store, query.entry
        )
        one = {query.entry if is_id else entries.get(g.store, query.entry).id}
        ids = one if ids is None else ids & one
    return ids


@route(api, "get", "/alarms", Scope.READ_ALARMS, {200: models.Alarms})
def list_alarms(query: models.AlarmQuery) -> Json:
    """List alarms, newest first"""
    since, until = (moment.timestamp() if moment else None for moment in (query.since, query.until))
    wanted = alarms.Filter(query.state, query.camera, _people(query), since, until)
    found = alarms.search(g.store, wanted, query.cursor, query.limit)
    return {"alarms": list(map(_public, found.cases)), "total": found.total, "cursor": found.cursor}


@route(api, "get", "/alarms/<id>", Scope.READ_ALARMS, {200: models.Alarm})
def get_alarm(path: models.AlarmPath) -> Json:
    """Read an alarm"""
    return _public(_case(path))


@route(api, "get", "/alarms/<id>/image", Scope.READ_ALARMS, {200: JPEG})
def get_alarm_image(path: models.AlarmPath) -> Response:
    """Read the picture of the face that matched, while it is kept"""
    if not (jpeg := alarms.face(g.store, _case(path).alarm)):
        abort(404, f"the picture of alarm {path.id} is no longer kept")
    return Response(jpeg, mimetype="image/jpeg")


@route(api, "post", "/alarms/<id>/decision", Scope.DECIDE_ALARMS, {200: models.Alarm})
def decide_alarm(path: models.AlarmPath, body: models.Decision) -> Json:
    """Confirm or reject an alarm. A token counts as one reviewer"""
    id_ = _case(path).alarm.id
    return _public(alarms.review(g.store, id_, body.verdict, g.author, body.note, body.correct))


@route(api, "get", "/cameras", Scope.READ_CAMERAS, {200: models.Cameras})
def list_cameras() -> Json:
    """Each camera's state, also when its daemon is gone"""
    return {
        "cameras": [
            camera.public() for camera in daemons.cameras(g.store, g.config.settings.live_cameras)
        ]
    }
