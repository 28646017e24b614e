import os

import numpy as np
import pytest

from tests.compute.cuda import pipeline
from tests.compute.cuda.backends import (
    ON_A_CARD,
    TENSORS,
    backend_named,
    encoder_named,
    on_cpu_tensors,
)
from tests.compute.cuda.graphs import cosines
from tests.support import models
from watchlist.vision.encoder import Encoder
from watchlist.vision.models.catalogue import MOBILEFACENET

pytestmark = pytest.mark.skipif(
    not os.environ.get("WATCHLIST_DATA"), reason="WATCHLIST_DATA is not set"
)


@pytest.fixture(scope="module")
def cpu():
    return pipeline.cpu_answers()


@pytest.mark.parametrize("name", [*TENSORS, pytest.param("float16", marks=pytest.mark.parts)])
def test_embeddings_agree_with_the_cpu(name, cpu):
    halved = name == "float16"
    encoder = Encoder(on_cpu_tensors(name), models.FILES) if halved else encoder_named(name)
    embeddings = encoder.embed(encoder.align(pipeline.close_ups(), cpu["points"]))
    assert cosines(embeddings, cpu["embeddings"]).min() >= 0.999
    lengths = [np.linalg.norm(each, axis=1) for each in (embeddings, cpu["embeddings"])]
    np.testing.assert_allclose(*lengths, rtol=0.01)


@pytest.mark.parametrize("name", [*ON_A_CARD, pytest.param("float16", marks=pytest.mark.parts)])
def test_mobilefacenet_agrees_with_the_cpu(name):
    if models.FILES.state(MOBILEFACENET) != "ready":
        pytest.skip("the packed test has no room for its weights")
    backend = on_cpu_tensors(name) if name == "float16" else backend_named(name)
    ours, cpu = (Encoder(b, models.FILES, MOBILEFACENET) for b in (backend, backend_named("cpu")))
    images = pipeline.close_ups()
    points, _ = pipeline.enrol(cpu, images)
    assert cosines(*(e.embed(e.align(images, points)) for e in (ours, cpu))).min() >= 0.999


@pytest.mark.parametrize("name", TENSORS)
def test_chokepoint_gives_the_same_alarms(name, cpu):
    alarms, _ = pipeline.watch(encoder_named(name), cpu["templates"], pipeline.chokepoint())
    people, offsets = np.array(alarms).T
    assert people.tolist() == cpu["alarms"][:, 0].tolist() == list(range(len(cpu["templates"])))
    np.testing.assert_allclose(offsets, cpu["alarms"][:, 1], atol=0.5)
