"""Whether searching only around tracks and change finds the same as searching everything."""

import time
from itertools import islice

import numpy as np

from benchmarks.common import row
from tests.support import chokepoint
from tests.support.models import FILES
from watchlist.arrays import unit
from watchlist.compute.cpu.backend import CpuBackend
from watchlist.compute.source import parse_source
from watchlist.recognition.observe import CameraFrame, Observer, observe, replay
from watchlist.vision.encoder import Encoder
from watchlist.vision.photos import read_photo

# Ten frames a second from each of the three possible starts, and then every frame.
_FIRST_AND_STEP = ((0, 3), (1, 3), (2, 3), (0, 1))
# Strangers' scores are compared where the whole search lets this share of pairs through.
_SHARES = (0.05, 0.01)


def everywhere(encoder, frames):
    observer = Observer()
    for frame in frames:
        yield from observe(encoder, [CameraFrame(observer, frame.offset_s, frame.image())])
    yield from observe(encoder, [CameraFrame(observer, frame.offset_s, None)])


def search(bench):
    """The ChokePoint clip, four times over, against a photo of each of its 24 people."""
    encoder, labels = Encoder(CpuBackend(), FILES), chokepoint.labels(bench.crowd)
    names = sorted(chokepoint.cut_out(bench.crowd, bench.folder, range(len(chokepoint.PEOPLE))))
    templates = np.array([template(encoder, bench.folder / name / "1.png") for name in names])
    bounds = None
    for way, watch in {"whole frames": everywhere, "tracks and change": replay}.items():
        started, labelled, detected, own, strangers = time.process_time(), 0, 0, [], []
        for first, step in _FIRST_AND_STEP:
            frames = encoder.backend.decode(parse_source(str(bench.crowd)))
            best = np.full((len(names),) * 2, -1.0)
            for seen in watch(encoder, islice(frames, first, None, step)):
                labelled += len(labels.boxes(seen.offset_s))
                detected += len(
                    {labels.who(seen.offset_s, box) for box in seen.faces.xyxy} - {None}
                )
                for each in seen.views:
                    if (name := labels.who(each.view.offset_s, each.view.xyxy)) in names:
                        scores = best[names.index(name)]
                        np.maximum(scores, templates @ unit(each.embedding), out=scores)
            own += list(best.diagonal())
            strangers += list(best[~np.eye(len(names), dtype=bool)])
        if bounds is None:
            bounds = np.quantile(strangers, 1 - np.array(_SHARES))
        row(way, "CPU", f"{time.process_time() - started:.1f} s")
        row(way, "labelled faces detected", f"{detected} of {labelled}")
        for bound in bounds:
            row(
                way,
                f"above a cosine of {bound:.3f}",
                f"{np.sum(own >= bound)} of {len(own)} people",
                f"{np.sum(strangers >= bound)} of {len(strangers)} pairs of strangers",
            )


def template(encoder, path):
    pixels = read_photo(path).pixels
    faces = encoder.detector.in_photo(pixels)
    crops = encoder.crops([pixels], faces.points_xy[[faces.most_central(pixels.shape)]])
    return unit(encoder.templates(crops, encoder.embed(crops)))[0]
