"""The daemon under faults and load: python -m benchmarks.faults [SECTION...]

Everything runs on this machine's loopback. The full disk is a small tmpfs, which needs root.
"""

import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress

import numpy as np

from benchmarks.common import main, row, seconds_until
from tests.support import chokepoint
from tests.support.parts import Receiver, program
from tests.support.site import until
from watchlist.errors import EntryError
from watchlist.eval.portraits import film_walk, portrait
from watchlist.store import alarms, keys
from watchlist.store.records import Alarm

H264 = ("-c:v", "libx264", "-preset", "ultrafast", "-g", "5")
OUTAGE_S = 12


class Rig:
    """A camera that a listed person passes every six seconds, a daemon, and a webhook."""

    def __init__(self, bench, under=None, **settings):
        self.parts, self.clip = bench.parts, bench.folder / "walk.mp4"
        film_walk(["Eileen Collins", "Grace Hopper"], self.clip)
        self.server = self.parts.rtsp_server("viewer", "right")
        self.url = f"{self.server.url}/door"
        self.publish()
        self.receiver = bench.stack.enter_context(Receiver())
        bench.stack.callback(self.receiver.shutdown)
        hook = {"name": "desk", "url": self.receiver.url, "secret": "key"}
        self.site = bench.site(under, passage_gap_s=1, delivery={"webhooks": [hook]}, **settings)
        self.set_password("right")
        self.site.add("Grace Hopper", portrait("Grace Hopper"))
        self.daemon = self.site.start()
        until(self.receiver.alarms)

    def publish(self, *options):
        self.publisher = self.parts.publish(self.clip, self.url, options=(*H264, *options))

    def set_password(self, password):
        camera = {"name": "door", "url": self.url, "user": "viewer", "password": password}
        self.site.configure(cameras=[camera])

    def announced(self):
        return {alarm["id"] for daemon in self.site.daemons for alarm in daemon.alarms()}

    def trial(self, fault, begin, end):
        """Recovery is from the cause's end until the camera is analysed and all is delivered."""
        begin()
        time.sleep(OUTAGE_S)
        end()
        owed, frames = self.announced(), self.daemon.metric("frames_total", fate="analysed")

        def recovered():
            flowing = self.daemon.metric("frames_total", fate="analysed") > frames + 1
            delivered = owed <= {alarm["id"] for alarm in self.receiver.alarms()}
            return flowing and delivered and self.daemon.get("/readyz")[0] == 200

        recovery_s = seconds_until(recovered)
        announced = until(lambda: (now := self.announced()) != owed and now)
        with suppress(AssertionError):
            until(lambda: announced <= {alarm["id"] for alarm in self.receiver.alarms()}, 15)
        stored = Counter(case.alarm.id for case in alarms.history(self.site.store()))
        delivered = announced & {alarm["id"] for alarm in self.receiver.alarms()}
        once = sum(stored[alarm] == 1 for alarm in announced)
        row(
            fault,
            f"{recovery_s:.1f} s",
            f"{once} stored once and {len(delivered)} delivered, of {len(announced)}",
        )


def faults(bench):
    """Each lasts 12 s. Counts add up from one fault to the next."""
    redis = bench.parts.redis()
    rig = Rig(bench, redis={"url": redis.url})

    def send(part, name):
        return lambda: part.process.send_signal(getattr(signal, name))

    def camera_back(*options):
        rig.server.kill()
        rig.publisher.kill()
        rig.server.start()
        rig.publish(*options)

    def password(word):
        rig.set_password(word)
        rig.daemon.process.send_signal(signal.SIGHUP)

    def restart():
        rig.daemon = rig.site.start()

    def restart_without_redis():
        rig.daemon.stop()
        redis.kill()
        restart()

    def receiver(status):
        return lambda: setattr(rig.receiver, "status", status)

    rig.trial("Camera killed", rig.server.kill, camera_back)
    rig.trial("Camera stalled", send(rig.server, "SIGSTOP"), camera_back)
    rig.trial("Wrong password", lambda: password("wrong"), lambda: password("right"))
    rig.trial(
        "New picture size", lambda: rig.publisher.kill(), lambda: rig.publish("-s", "660x660")
    )
    rig.trial("Redis killed", redis.kill, redis.start)
    rig.trial("Redis stalled", send(redis, "SIGSTOP"), send(redis, "SIGCONT"))
    rig.trial("Daemon killed", lambda: rig.daemon.process.kill(), restart)
    rig.trial("Redis away at the start", restart_without_redis, redis.start)
    rig.trial("Receiver failing", receiver(503), receiver(200))
    rig.trial("Receiver answering 404", receiver(404), receiver(200))
    rig.trial("Receiver hanging", rig.receiver.open.clear, rig.receiver.open.set)
    send(rig.server, "SIGSTOP")()
    time.sleep(1)
    row(
        "SIGTERM, camera stalled",
        f"{seconds_until(lambda: rig.daemon.stop() == 0):.1f} s",
        "exit 0",
    )


def failover(bench):
    """The master is killed and stays dead, so recovery is counted from its death."""
    master, redis = bench.parts.sentinel()
    Rig(bench, redis=redis).trial("Sentinel failover", lambda: None, master.kill)


def full_disk(bench):
    """The disk of both the spool and the private server."""
    (disk := bench.folder / "disk").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", disk], check=True)
    bench.stack.callback(subprocess.run, ["umount", "-l", disk], check=True)

    def fill():
        with suppress(OSError):
            (disk / "filler").write_bytes(bytes(9_000_000))

    Rig(bench, under=disk).trial("Full disk", fill, (disk / "filler").unlink)


def load(bench):
    """RTSP cameras that each show the ChokePoint crowd, all 24 listed, at 5 frames a second."""
    server, urls = bench.parts.rtsp_server(), []
    for number in range(8):
        urls.append(f"{server.url}/{number}")
        bench.parts.publish(bench.crowd, urls[-1])
        time.sleep(1.1)
    for count in (8, 24):
        site = bench.crowd_site(range(len(chokepoint.PEOPLE)))
        daemon = site.start(*urls * (count // 8), "--fps", 5)
        ages = []
        for _ in range(4):
            before = [daemon.metric(f"frame_age_seconds_{part}") for part in ("sum", "count")]
            time.sleep(15)
            after = [daemon.metric(f"frame_age_seconds_{part}") for part in ("sum", "count")]
            ages.append(f"{1000 * (after[0] - before[0]) / (after[1] - before[1]):.0f}")
        dropped = daemon.metric("frames_total", fate="dropped") / daemon.metric("frames_total")
        daemon.stop()
        delays = [
            int(place.partition(b"-")[0]) - 1000 * Alarm.load(fields[b"alarm"]).time
            for place, fields in site.store().redis.xrange(keys.ALARMS)
        ]
        row(
            f"{count} cameras",
            f"frame to stored alarm, p95 {np.quantile(delays, 0.95):.0f} ms of {len(delays)}",
            f"mean frame age by quarter minute {', '.join(ages)} ms",
            f"{dropped:.1%} dropped",
        )


def memory(bench):
    """Resident memory."""
    import cv2

    from watchlist.compute.cpu.video import VideoWriter

    site, long = bench.crowd_site(), bench.folder / "long.mp4"
    small = ["-ss", "5", "-t", "20", "-i", bench.crowd, "-vf", "crop=192:192:520:110"]
    for words in (
        [*small, bench.folder / "small.mp4"],
        ["-stream_loop", "200", "-i", bench.folder / "small.mp4", "-c", "copy", long],
    ):
        subprocess.run([program("ffmpeg"), "-v", "error", *words], check=True)
    daemon = site.start(long, "--fps", 0)
    for frames in (10_000, 50_000, 100_000):
        while daemon.metric("frames_total", fate="analysed") < frames:
            time.sleep(1)
        row(
            f"after {frames:,} frames",
            f"{daemon.metric('process_resident_memory_bytes') / 2**20:.0f} MB",
        )
    daemon.stop()

    head = cv2.resize(cv2.imread(str(portrait("Eileen Collins")))[45:195, 155:290], (48, 54))
    writer = VideoWriter(crowd := bench.folder / "200.mp4")
    for frame in range(300):
        writer.write(np.roll(np.tile(head, (10, 20, 1)), frame % 3, axis=0), frame / 10)
    writer.close()
    daemon = site.start(crowd)
    until(lambda: daemon.metric("frames_total") > 200, 120)
    row(
        "200 faces in each frame",
        f"{daemon.metric('process_resident_memory_bytes') / 2**20:.0f} MB",
    )


def propagation(bench):
    """From a command's return until the last of three daemons on one Redis has the change."""
    url = f"{bench.parts.rtsp_server().url}/none"
    cameras = [{"name": name, "url": url} for name in "abcde"]
    site = bench.site(redis={"url": bench.parts.redis().url}, cameras=cameras)
    daemons = [site.start("--shard", f"{index}/3") for index in range(3)]
    row("cameras on each", [int(daemon.metric("camera_state")) for daemon in daemons])
    site.add("Grace", portrait("Grace Hopper"))
    row("add", f"{seconds_until(lambda: all(d.metric('list_entries') for d in daemons)):.2f} s")
    site("remove", "Grace", "--yes")
    row(
        "remove",
        f"{seconds_until(lambda: not any(d.metric('list_entries') for d in daemons)):.2f} s",
    )


def browser(bench):
    """From the deciding frame until the alarm shows in Chromium."""
    from playwright.sync_api import sync_playwright

    rig, delays = Rig(bench), []
    rig.site("users", "add", "reviewer", stdin="a long password")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        page.goto(rig.daemon.page)
        page.get_by_label("Name").fill("reviewer")
        page.get_by_label("Password").fill("a long password")
        page.keyboard.press("Enter")
        page.wait_for_selector("article")
        store, shows = rig.site.store(), "id => document.body.innerHTML.includes(id)"
        for _ in range(8):
            # The page moves nothing under a reviewer's hand, so each alarm gets an empty one.
            for id_ in (known := rig.announced()):
                with suppress(EntryError):
                    alarms.review(store, id_, "rejected", "benchmark")
            page.reload()
            (new,) = until(lambda known=known: rig.announced() - known)
            page.wait_for_function(shows, arg=new)
            delays.append(time.time() - alarms.find(store, new).alarm.time)
    row("slowest of 8", f"{max(delays):.2f} s")


if __name__ == "__main__":
    main(faults, failover, full_disk, load, memory, propagation, browser)
