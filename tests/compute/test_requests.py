"""A graph is compiled for more cores only when one is not enough."""

import threading
from types import SimpleNamespace

import pytest

from watchlist.compute.cpu import network


@pytest.mark.parametrize(("between_s", "compiled"), [(0, [1, 3]), (1, [1])])
def test_only_waiting_that_goes_on_earns_the_other_cores(monkeypatch, between_s, compiled):
    clock, asked, streams = [0.0], threading.Event(), []

    def compile_for(count):
        streams.append(count)
        return SimpleNamespace(create_infer_request=lambda: count)

    def borrow():
        with requests.lend():
            pass

    def get():
        asked.set()
        return real_get()

    monkeypatch.setattr(network, "CORES", 4)
    monkeypatch.setattr(network, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    requests = network._Requests(compile_for)
    real_get, requests._idle.get = requests._idle.get, get
    for _ in range(20):
        with requests.lend() as request:
            assert request == 1
            asked.clear()
            (other := threading.Thread(target=borrow)).start()
            asked.wait()
            clock[0] += 0.05
        other.join()
        clock[0] += between_s
    assert streams == compiled
