"""What watching costs, and on what that depends: python -m benchmarks.watching [SECTION...]"""

import os
import subprocess
import sys
import time

import numpy as np

from benchmarks import footage
from benchmarks.common import main, peak_mb, row
from benchmarks.search import search
from tests.support.models import FILES
from watchlist.compute.cpu.backend import CpuBackend
from watchlist.compute.source import parse_source
from watchlist.recognition.observe import replay
from watchlist.vision.encoder import Encoder

# Decodes on one thread, as the daemon does, and answers each line with its own CPU time.
_BARE_DECODER = """
import av, sys, threading, time
stream = av.open(sys.argv[1], options={"rtsp_transport": "tcp"}).streams.video[0]
stream.cctx.thread_count = 1
def decode():
    for frame in stream.container.decode(stream): pass
threading.Thread(target=decode, daemon=True).start()
for line in sys.stdin: print(time.process_time(), flush=True)
"""
# Time to connect, and to learn what flickers.
_SETTLING_S = 15
# Three spot checks of a resting main stream.
_MEASURED_S = 24
_PIECES_A_CYCLE = 20


def publish(bench, server, name, clip, start_s=0):
    """Play a clip's two streams as a camera, and return its settings."""
    urls = {"url": f"{server.url}/{name}", "motion_url": f"{server.url}/{name}-sub"}
    words = ["-v", "error", "-re", "-ss", start_s, "-i", clip]
    for index, url in enumerate(urls.values()):
        words += ["-map", f"0:{index}", "-c", "copy", "-rtsp_transport", "tcp", "-f", "rtsp", url]
    return bench.parts.run("ffmpeg", *words), {"name": name, **urls}


def bare_decoder(bench, url):
    """A function that gives the CPU seconds of a process that only decodes a stream."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    process = subprocess.Popen([sys.executable, "-c", _BARE_DECODER, url], **pipes)
    bench.stack.callback(process.kill)

    def spent():
        print(file=process.stdin, flush=True)
        return float(process.stdout.readline())

    return spent


def cpu_of(daemon):
    """A function that gives a daemon's CPU seconds, without making it answer a request."""
    clock = ~daemon.process.pid << 3 | 2  # How Linux names a process's CPU clock.
    return lambda: time.clock_gettime(clock)


def side_by_side(clocks, measured_s=_MEASURED_S):
    """Let things settle, and print each CPU clock's pace beside that of "decoding alone"."""
    time.sleep(_SETTLING_S)
    before = {name: clock() for name, clock in clocks.items()}
    time.sleep(measured_s)
    spent = {name: clock() - before[name] for name, clock in clocks.items()}
    for name, seconds in spent.items():
        times = seconds / spent["decoding alone"]
        row(name, f"{seconds / measured_s:.1%} of a core", f"{times:.2f} times")


def empty(bench):
    """An empty 2560x1440 RTSP camera with real changes of exposure, beside decoding it."""
    server = bench.parts.rtsp_server()
    for scene in ("empty", "screen"):
        clip = footage.joined([footage.piece(bench, scene)] * 30, bench.folder / f"{scene}-30.mp4")
        publisher, camera = publish(bench, server, scene, clip)
        cameras = {
            "without a sub-stream": {"name": scene, "url": camera["url"]},
            "with a sub-stream": camera,
        }
        daemons = {
            f"{scene}, {name}": bench.crowd_site(cameras=[settings]).start()
            for name, settings in cameras.items()
        }
        clocks = {"decoding alone": bare_decoder(bench, camera["url"])}
        clocks |= {name: cpu_of(daemon) for name, daemon in daemons.items()}
        side_by_side(clocks)
        for daemon in daemons.values():
            assert not daemon.metric("camera_reconnects_total"), daemon.log()
            daemon.stop()
        publisher.kill()


def walker(bench):
    """One walker at 10 frames a second: CPU beyond decoding, for each second of video."""
    # At 4K, decoding varies between runs by more than all the rest costs. So this runs the
    # daemon's search and embedding in one process, where decoding can be timed and taken out.
    encoder, loops = Encoder(CpuBackend(), FILES), 5

    def beyond_decoding(clip):
        decoding_s = 0.0

        def frames():
            nonlocal decoding_s
            resumed = time.process_time()
            for frame in encoder.backend.decode(parse_source(str(clip))):
                decoding_s += time.process_time() - resumed
                yield frame
                resumed = time.process_time()

        started = time.process_time()
        views = sum(len(seen.views) for seen in replay(encoder, frames(), fps=10))
        return time.process_time() - started - decoding_s, decoding_s, views

    clips = {
        name: footage.looped(footage.walk(bench, *size), loops)
        for name, size in {"1080p": (1920, 1080), "4K": (3840, 2160)}.items()
    }
    # The best of five, since graphs for the commonest sizes get compiled in one round or another.
    rounds = [[beyond_decoding(clip) for clip in clips.values()] for _ in range(5)]
    costs = dict(zip(clips, np.min(rounds, axis=0), strict=True))
    seconds = loops * footage.PIECE_S
    for name, (beyond_s, decoding_s, views) in costs.items():
        row(
            name,
            f"decoding {decoding_s / seconds:.1%} of a core",
            f"beyond it {beyond_s / seconds:.1%}",
            f"{beyond_s / costs['1080p'][0]:.2f} times",
            f"{views:.0f} views embedded",
        )


def site(bench):
    """RTSP cameras of 2560x1440 with sub-streams, each showing people for 4 s of 80."""
    count, server = int(os.environ.get("CAMERAS", "24")), bench.parts.rtsp_server()
    hall, people = footage.piece(bench, "empty"), footage.piece(bench, "people")
    home = bench.crowd_site(footage.WALKERS)
    # Every camera is empty until the daemon has connected, and after the last people have gone.
    lead_in, lead_out, cameras = 8, 2, []
    ahead, behind = lead_in + _PIECES_A_CYCLE - 1, _PIECES_A_CYCLE - 1 + lead_out
    halls = [footage.renewed(hall, seed) for seed in range(ahead)]
    clip = footage.joined([*halls, people, *halls[:behind]], bench.folder / "site.mp4")
    for number in range(count):
        start_s = (ahead - lead_in - number * _PIECES_A_CYCLE // count) * footage.PIECE_S
        cameras.append(publish(bench, server, f"camera-{number}", clip, start_s)[1])
    cycle_starts = time.monotonic() + lead_in * footage.PIECE_S
    home.configure(cameras=cameras)
    daemon = home.start()
    time.sleep(max(cycle_starts - time.monotonic(), 0))
    # The looped main streams are rightly called frozen, which changes neither cost nor alarms.
    unready = daemon.state_is("connecting") + daemon.state_is("down")
    row("cameras not connected when the first people came", f"{unready:.0f}")
    frames = {fate: daemon.metric("frames_total", fate=fate) for fate in ("analysed", "dropped")}
    clock, cycle_s = cpu_of(daemon), _PIECES_A_CYCLE * footage.PIECE_S
    before = clock()
    time.sleep(cycle_s)
    spent = clock() - before
    time.sleep(3)

    alarms = [(alarm["camera"], alarm["person"]) for alarm in daemon.alarms()]
    row("cameras (set CAMERAS for another number)", count)
    row("listed people found", f"{len(set(alarms))} of {count * len(footage.WALKERS)}")
    row("alarms", len(alarms))
    stored = daemon.metric("alarm_latency_seconds_count")
    for bound in ("0.1", "0.2", "0.3", "0.5", "1.0"):
        within = daemon.metric("alarm_latency_seconds_bucket", le=bound)
        row(f"stored within {bound} s of the deciding frame", f"{within:.0f} of {stored:.0f}")
    row("sub-streams given up", daemon.log().count("decoded in full"))
    for fate, earlier in frames.items():
        row(f"frames {fate}", f"{daemon.metric('frames_total', fate=fate) - earlier:.0f}")
    row("the daemon's CPU", f"{spent / cycle_s:.0%} of a core")
    row("the daemon's peak memory", f"{peak_mb(daemon)} MB")


if __name__ == "__main__":
    main(empty, walker, search, site)
