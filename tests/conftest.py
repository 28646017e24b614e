import compileall
import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support import models
from tests.support.parts import ROOT, Parts, Receiver
from tests.support.site import Site
from watchlist.compute.cpu.backend import CpuBackend
from watchlist.eval.portraits import film_walk, portrait
from watchlist.vision.encoder import Encoder

pytest.register_assert_rewrite("tests.support.chokepoint")
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


def pytest_sessionstart(session):
    if not hasattr(session.config, "workerinput"):
        models.fetch()
        # As installing does. Otherwise every command may compile the package again.
        compileall.compile_dir(ROOT / "watchlist", quiet=1)


@pytest.fixture(scope="session")
def data():
    """The folder of research data sets, which cannot be part of the repository."""
    if not os.environ.get("WATCHLIST_DATA"):
        pytest.skip("WATCHLIST_DATA is not set")
    return Path(os.environ["WATCHLIST_DATA"]).resolve()


@pytest.fixture(scope="session")
def encoder():
    return Encoder(CpuBackend(), models.FILES)


@pytest.fixture(scope="session")
def grace():
    return portrait("Grace Hopper")


@pytest.fixture(scope="session")
def eileen():
    return portrait("Eileen Collins")


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Eileen Collins walks up from 0 to 2.4 s, and Grace Hopper from 3.7 to 6.1 s."""
    path = tmp_path_factory.mktemp("clip") / "door.mp4"
    film_walk(["Eileen Collins", "Grace Hopper"], path)
    return path


@pytest.fixture
def new_site(tmp_path):
    sites = []

    def make(**settings):
        sites.append(Site(tmp_path / f"home{len(sites)}", **settings))
        return sites[-1]

    yield make
    for site in sites:
        site.close()


@pytest.fixture
def site(new_site):
    return new_site()


@pytest.fixture
def listed(site, grace):
    """A site that lists Grace Hopper, and raises a new alarm each time that she comes back."""
    site.configure(passage_gap_s=0.5)
    site.add("Grace", grace)
    return site


@pytest.fixture
def store(site):
    return site.store()


@pytest.fixture
def parts(tmp_path):
    started = Parts(tmp_path)
    yield started
    started.close()


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server
        server.open.set()
        server.shutdown()
