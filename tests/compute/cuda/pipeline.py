"""The daemon's readers, batching and analysis on the ChokePoint clip, without its store.

Run as a module, it records the CPU back end's answers for a machine that has no OpenVINO.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from tests.support import models
from watchlist.compute.choose import open_backend
from watchlist.compute.cpu.video import decode
from watchlist.compute.source import parse_source
from watchlist.daemon.alarms import Alarms
from watchlist.daemon.analysis import Analysis
from watchlist.daemon.camera import Camera
from watchlist.daemon.inbox import Inbox
from watchlist.daemon.metrics import Metrics
from watchlist.daemon.plan import CameraPlan
from watchlist.gallery.matcher import Matcher
from watchlist.gallery.profile import Profile
from watchlist.gallery.roster import Roster
from watchlist.vision.encoder import Encoder

_RECORDED = Path(__file__).parents[3] / "build" / "card" / "cpu-answers.npz"
# The largest face in each of these frames is a different person's.
_CLOSE_UPS = (233, 330, 413, 576, 720)


def chokepoint():
    return Path(os.environ["WATCHLIST_DATA"]) / "chokepoint.mp4"


@cache
def close_ups():
    frames = enumerate(decode(parse_source(str(chokepoint()))))
    return [frame.image() for number, frame in frames if number in _CLOSE_UPS]


def enrol(encoder, images):
    """The landmarks and the template of the largest face in each image."""
    points = np.array([f.points_xy[f.width.argmax()] for f in encoder.detector.in_frames(images)])
    crops = encoder.crops(images, points)
    return points, encoder.templates(crops, encoder.embed(crops))


class Unstored:
    """In place of the daemon's recorder."""

    def __init__(self):
        self.alarms = []

    def submit(self, alarm, name, face):
        self.alarms.append(alarm)

    def improve(self, alarm, face):
        pass


def watch(encoder, templates, clip, sources=1, fps=10):
    """Each alarm as (row of the list, offset), and the run's metrics. No frame is skipped."""
    profile, metrics, inbox = Profile.shipped(), Metrics(), Inbox(encoder.backend.batch)
    backend, source = encoder.backend, parse_source(str(clip))
    roster = Roster.of(templates, profile.space)
    matcher = Matcher(profile, roster, "passages", 0.001, backend.product)
    recorder = Unstored()
    analysis = Analysis(encoder, None, metrics, Alarms(encoder, recorder, metrics), {})
    plans = [CameraPlan(replace(source, name=str(n)), fps, 16, 10) for n in range(sources)]
    cameras = [Camera(plan, inbox, metrics, skip_still=False) for plan in plans]
    with ThreadPoolExecutor(sources) as pool:
        readers = [pool.submit(camera.reader.read, backend) for camera in cameras]
        try:
            while True:
                ended = all(reader.done() for reader in readers)
                if offers := inbox.take(0.01):
                    analysis.run(offers, matcher)
                elif ended:
                    break
        finally:
            for camera in cameras:
                camera.retire()
            inbox.close()
    for camera, reader in zip(cameras, readers, strict=True):
        reader.result()
        assert not camera.problem, camera.problem
    return sorted((int(alarm.entry), alarm.offset_s) for alarm in recorder.alarms), metrics


def cpu_answers():
    """The CPU back end's landmarks, embeddings, templates and alarms."""
    if not find_spec("openvino"):
        return dict(np.load(_RECORDED))
    encoder, images = Encoder(open_backend("cpu"), models.FILES), close_ups()
    points, templates = enrol(encoder, images)
    return {
        "points": points,
        "embeddings": encoder.embed(encoder.align(images, points)),
        "templates": templates,
        "alarms": np.array(watch(encoder, templates, chokepoint())[0]),
    }


if __name__ == "__main__":
    np.savez(_RECORDED, **cpu_answers())
