"""Runs an ONNX graph on OpenVINO, with a share of each batch on each core."""

import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from queue import PriorityQueue
from typing import Any, TypeVar

import numpy as np

from watchlist.arrays import Floats, Pixels
from watchlist.compute.backend import Picked, PixelFormat
from watchlist.compute.cpu.compiler import ANY, Shape, compiled
from watchlist.progress import CORES

Result = TypeVar("Result")
# A graph compiled for one shape runs a third quicker, but costs 30 ms and memory of its own. It is
# made once the shape has lost about that much, counting each run's overhead as so many pixels.
_PIXELS_TO_PAY_OFF, _OVERHEAD_PIXELS = 15_000_000, 100_000
# Such graphs hold about 70 bytes for each pixel. This many pixels in all keeps them near 70 MB.
_MOST_SHAPES, _MOST_PIXELS = 8, 1_000_000
# Crops go this many to a run. An embedder's weights outgrow the cache, so they share one reading
# of them. For the detector, half the time of a small picture is the run's own overhead.
_TOGETHER = 4
_SMALL_PIXELS = 96 * 96
# A graph is compiled for the other cores once callers have waited about as long as that takes.
# Waiting for up to this share of the time is forgiven, so that a burst now and then never adds up.
_WAIT_TO_PAY_OFF_S, _FORGIVEN_SHARE = 0.2, 0.2

_Share = tuple[int, int, "_Requests"]
"""One run: its first picture, how many it takes, and the requests that can do it."""


class _Requests:
    """Lends out one graph's requests: at first one, and under load one for each core.

    Compiled for a single stream, a graph runs on its caller's thread. With more, OpenVINO hands
    each run to a thread of its own, which adds up to half to the cost of a small one.
    """

    def __init__(self, compile_for: Callable[[int], Any]) -> None:
        self._compile_for = compile_for
        self._idle: PriorityQueue[tuple[int, Any]] = PriorityQueue()
        self._lock, self._count = threading.Lock(), 0
        self._forgiven_at = -math.inf
        self._add(1)

    @contextmanager
    def lend(self) -> Iterator[Any]:
        """An idle request, and the first one if it can be had."""
        with self._lock:
            waited_s = (self._forgiven_at - time.monotonic()) * _FORGIVEN_SHARE
            if waited_s >= _WAIT_TO_PAY_OFF_S and self._count < CORES:
                self._add(CORES - 1)
        asked, busy = time.monotonic(), self._idle.empty()
        rank, request = self._idle.get()
        if busy:
            now = time.monotonic()
            self._forgiven_at = max(self._forgiven_at, now) + (now - asked) / _FORGIVEN_SHARE
        try:
            yield request
        finally:
            self._idle.put((rank, request))

    def _add(self, streams: int) -> None:
        model = self._compile_for(streams)
        for rank in range(self._count, self._count + streams):
            self._idle.put((rank, model.create_infer_request()))
        self._count += streams


class OpenVinoNetwork:
    """A `Network`. Pictures run side by side: splitting one across cores spends CPU on waiting."""

    def __init__(self, graph: Path, pixels: PixelFormat, side: int | None = None) -> None:
        self._compile, self._side = partial(compiled, graph, pixels), side
        self._pool = ThreadPoolExecutor(CORES, "network")
        self._lock, self._work = threading.Lock(), Counter[Shape]()
        self._shaped: dict[Shape, _Requests] = {}
        shape = (ANY, side, side) if side else (1, ANY, ANY)
        self._general = _Requests(partial(self._compile, shape))
        if side:
            # OpenVINO's bindings deadlock if two threads make the process's first call together.
            self(np.zeros((1, side, side, 3), np.uint8))

    def __call__(self, batch: Pixels) -> Floats:
        return np.concatenate(self._map(batch, lambda _, output: output.copy()))

    def pick(self, batch: Pixels, least: float) -> Picked:
        def rows(first: int, output: Floats) -> Picked:
            pictures, places = np.nonzero(output[..., 0] >= least)
            return first + pictures, places, output[pictures, places]

        pictures, places, values = map(np.concatenate, zip(*self._map(batch, rows), strict=True))
        return pictures, places, values

    def _map(self, batch: Pixels, read: Callable[[int, Floats], Result]) -> list[Result]:
        """`read` gets the index of a share's first picture, and its output while that is valid."""
        count, height, width = batch.shape[:3]
        rows = batch.reshape(count, height, width * 3)

        def run(share: _Share) -> Result:
            first, length, requests = share
            pictures = rows[first : first + length]
            if len(pictures) < length:
                pictures = np.resize(pictures, (length, height, width * 3))
            with requests.lend() as request:
                output = request.infer(pictures, share_inputs=True, share_outputs=True)[0]
                return read(first, output[: count - first])

        shares = self._shares(count, height, width)
        # Waking another thread costs as much as a few small pictures do.
        little = not self._side and count * height * width <= 4 * _TOGETHER * _SMALL_PIXELS
        return list(map(run, shares) if little or len(shares) < 2 else self._pool.map(run, shares))

    def _shares(self, count: int, height: int, width: int) -> list[_Share]:
        """Divide a batch into runs. The last may be longer than the pictures that are left."""
        if self._side:
            firsts = range(0, count, _TOGETHER)
            return [(first, min(_TOGETHER, count - first), self._general) for first in firsts]
        shares, first = [], 0
        # Even two pictures, with spare ones to fill the run, take less time together than apart.
        while height * width <= _SMALL_PIXELS and count - first > 1:
            if not (requests := self._compiled_for((_TOGETHER, height, width))):
                break
            shares.append((first, _TOGETHER, requests))
            first += _TOGETHER
        for alone in range(first, count):
            shares.append((alone, 1, self._compiled_for((1, height, width)) or self._general))
        return shares

    def _compiled_for(self, shape: Shape) -> _Requests | None:
        """Count a run of this shape, and return its own requests if it has earned them."""
        count, height, width = shape
        with self._lock:
            self._work[shape] += count * (height * width + _OVERHEAD_PIXELS)
            earned = self._work[shape] >= _PIXELS_TO_PAY_OFF and shape not in self._shaped
            if earned and (height * width <= _SMALL_PIXELS or self._has_room_for(shape)):
                self._shaped[shape] = _Requests(partial(self._compile, shape))
            return self._shaped.get(shape)

    def _has_room_for(self, shape: Shape) -> bool:
        shapes = [*self._shaped, shape]
        return len(shapes) <= _MOST_SHAPES and sum(map(math.prod, shapes)) <= _MOST_PIXELS
