"""A compiled graph is kept for the next process, and can never give it a wrong result."""

import os

import numpy as np
import pytest

from tests.compute.cuda.graphs import residual_embedder, saved
from watchlist.compute.backend import PixelFormat
from watchlist.compute.cpu import compiler

PIXELS = PixelFormat(rgb=True, mean=(140.0, 110.0, 60.0), scale=64.0)
ROWS = np.random.default_rng(0).integers(0, 256, (1, 32, 96), np.uint8)


@pytest.fixture
def graph(tmp_path):
    return saved(residual_embedder(side=32), tmp_path)


@pytest.fixture
def compilations(monkeypatch):
    calls, real = [], compiler._from_bytes
    monkeypatch.setattr(compiler, "_from_bytes", lambda *a: calls.append(a) or real(*a))
    return calls


def output(graph, pixels=PIXELS):
    return compiler.compiled(graph, pixels, (1, 32, 32), 1)(ROWS)[0].tolist()


def test_it_is_compiled_once_and_again_only_if_damaged(graph, compilations):
    first = output(graph)
    assert (output(graph), len(compilations)) == (first, 1)
    (kept,) = graph.parent.glob("*.compiled")
    kept.write_bytes(kept.read_bytes()[:1000])
    assert (output(graph), output(graph), len(compilations)) == (first, first, 2)


def test_other_weights_or_pixels_replace_what_was_kept(graph, compilations):
    first = output(graph)
    os.utime(graph, (0, 0))
    output(graph)
    assert output(graph, PixelFormat(rgb=False, mean=PIXELS.mean, scale=64.0)) != first
    assert (len(compilations), len(list(graph.parent.glob("*.compiled")))) == (3, 1)


def test_a_full_disk_costs_only_time(graph, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(compiler, "creating", full)
    assert output(graph) == output(graph)
