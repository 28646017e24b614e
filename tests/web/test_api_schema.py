"""Schemathesis makes requests from the OpenAPI document, and checks the answers against it."""

import pytest
import schemathesis
from hypothesis import HealthCheck, settings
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


@pytest.fixture
def document(api):
    return schemathesis.openapi.from_wsgi("/api/v1/openapi.json", api.client.application)


@pytest.fixture
def known(store):
    """Values for the paths that lead somewhere."""
    (entry,) = enlist(store, vectors(1))
    entries.edit(store, entry.id, {"ref": "known"}, "tester")
    alarms.record(store, made := alarm(entry), b"jpeg")
    daemons.publish(store, "d1", {"cameras": [{"name": "door", "state": "ok", "problem": ""}]})
    return {"key": "known", "photo": entry.photos[0], "id": made.id}


schema = schemathesis.pytest.from_fixture("document")


@schema.parametrize()
@settings(max_examples=25, derandomize=True, suppress_health_check=list(HealthCheck))
def test_every_answer_is_as_documented(case, api, known, grace):
    # A schema cannot say that a photo must show a face, so valid data may still be refused.
    options = {"headers": api.headers, "excluded_checks": [positive_data_acceptance]}
    case.call_and_validate(**options)
    if case.meta.generation.mode.is_positive:
        case.path_parameters = {name: known[name] for name in case.path_parameters or ()}
        if isinstance(case.body, dict) and "photos" in case.body:
            case.body["photos"] = upload(grace)
        case.call_and_validate(**options)
