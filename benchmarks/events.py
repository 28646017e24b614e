"""How soon events reach a real webhook and broker: python -m benchmarks.events [SECTION...]"""

import statistics
import time

from benchmarks.common import main, row
from tests.support.fakes import alarm, enlist, vectors
from tests.support.mqtt import Listener
from tests.support.parts import Receiver, free_port
from tests.support.site import until
from watchlist.store import alarms

FACE = bytes(10_000)


class Rig:
    """A daemon with a webhook and Mosquitto, which both take confirmations with their images."""

    def __init__(self, bench):
        port = free_port()
        bench.parts.run("mosquitto", "-p", port, port=port)
        self.listener, self.receiver = Listener(port), bench.stack.enter_context(Receiver())
        bench.stack.callback(self.receiver.shutdown)
        wishes = {"events": ["alarm.confirmed"], "include": ["image"]}
        hook = {"name": "desk", "url": self.receiver.url, "secret": "key", **wishes}
        mqtt = {"host": "127.0.0.1", "port": port, **wishes}
        self.site = bench.site(delivery={"webhooks": [hook], "mqtt": mqtt})
        self.store = self.site.store()
        (self.entry,) = enlist(self.store, vectors(1))
        self.site.start(f"rtsp://127.0.0.1:{free_port()}/none")

    def new_alarm(self):
        alarms.record(self.store, made := alarm(self.entry), FACE)
        return made.id

    def delivered(self):
        return min(len(self.receiver.requests), len(self.listener.on("watchlist/decisions")))

    def seconds_to_deliver(self, confirm, count=1):
        ids, target = [self.new_alarm() for _ in range(count)], self.delivered() + count
        started = time.perf_counter()
        for id_ in ids:
            confirm(id_)
        until(lambda: self.delivered() >= target, 300)
        return time.perf_counter() - started

    def review(self, id_):
        alarms.review(self.store, id_, "confirmed", "desk")


def confirmation(bench):
    """From the start of a confirmation until both receivers have it, looked for every 20 ms."""
    rig = Rig(bench)
    for how, confirm, repeats in (
        ("as the page and the API confirm", rig.review, 50),
        ("`alarms confirm`, with its start-up", lambda id_: rig.site("alarms", "confirm", id_), 10),
    ):
        delays = [rig.seconds_to_deliver(confirm) for _ in range(repeats)]
        median, slowest = statistics.median(delays), max(delays)
        row(how, f"median {median:.2f} s", f"slowest of {repeats} {slowest:.2f} s")


def burst(bench):
    """Confirmations in a row, until both receivers have them all."""
    rig = Rig(bench)
    row("1,000 confirmations", f"{rig.seconds_to_deliver(rig.review, 1000):.1f} s")


if __name__ == "__main__":
    main(confirmation, burst)
