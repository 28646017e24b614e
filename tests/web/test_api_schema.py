"""Schemathesis makes requests from the OpenAPI document, and checks the answers against it."""

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from limits import RateLimitItemPerMinute
from schemathesis.specs.openapi.checks import positive_data_acceptance

from tests.support.api import Api, server, upload
from tests.support.fakes import alarm, enlist, vectors
from watchlist.store import alarms, daemons, entries
from watchlist.web.api import access

pytestmark = pytest.mark.parts


@pytest.fixture
def api(site, store, encoder, monkeypatch):
    for name in ("FOR_A_TOKEN", "WITHOUT_A_TOKEN"):
        monkeypatch.setattr(access, name, RateLimitItemPerMinute(10**6))
    return Api(server(site, store, encoder), store)


def known(store):
    """Values for the paths that lead somewhere."""
    if not (entry := entries.by_ref(store, "known")):
        (entry,) = enlist(store, vectors(1))
        entries.edit(store, entry.id, {"ref": "known"}, "tester")
    alarms.record(store, made := alarm(entry), b"jpeg")
    return {"key": "known", "photo": entry.photos[0], "id": made.id}


@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode))
def test_every_answer_is_as_documented(api, store, grace, mode):
    document = schemathesis.openapi.from_wsgi("/api/v1/openapi.json", api.client.application)
    document.validate()
    daemons.publish(store, "d1", {"cameras": [{"name": "door", "state": "ok", "problem": ""}]})
    # A schema cannot say that a photo must show a face, so valid data may still be refused.
    options = {"headers": api.headers, "excluded_checks": [positive_data_acceptance]}
    statuses = set()

    def check(case):
        statuses.add(case.call_and_validate(**options).status_code)
        if mode.is_positive:
            values = known(store)
            case.path_parameters = {name: values[name] for name in case.path_parameters or ()}
            if isinstance(case.body, dict) and "photos" in case.body:
                case.body["photos"] = upload(grace)
            statuses.add(case.call_and_validate(**options).status_code)

    seeded = settings(max_examples=25, derandomize=True, suppress_health_check=list(HealthCheck))
    for found in document.get_all_operations():
        operation = found.ok()
        # Any text is a valid id, so only a body or a query can be invalid.
        if mode.is_positive or operation.body or operation.query:
            seeded(given(operation.as_strategy(mode))(check))()
    assert statuses >= ({200, 201, 204, 404, 409, 422} if mode.is_positive else {422})
