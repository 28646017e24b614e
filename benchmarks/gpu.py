"""Times VGG-Face and the whole pipeline on a card, and prints a line of JSON for each figure."""

import argparse
import json
import multiprocessing
import statistics
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import torch

from tests.compute.cuda import pipeline, vgg16
from tests.compute.cuda.backends import backend_named, encoder_named
from tests.compute.cuda.graphs import cosines, saved
from watchlist.compute.cpu.video import VideoWriter, decode
from watchlist.compute.source import parse_source
from watchlist.vision.models import vgg
from watchlist.vision.models.catalogue import VGG_FACE

_CROWD_FROM = 200
_TO_720P = np.array([[1.2, 0, 160], [0, 1.2, 0]])


def report(figure, **facts):
    print(json.dumps({"figure": figure, **facts}), flush=True)


def timed(work):
    """The result, and the median seconds of five runs after a first. `work` waits for the card."""
    result, seconds = work(), []
    for _ in range(5):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return result, statistics.median(seconds)


def vgg_face(options, folder):
    """From aligned crops on the card to embeddings in main memory, with seeded weights."""
    backend, state, side = backend_named(options.backend), vgg16.seeded_state(), VGG_FACE.side
    graph = saved(vgg.graph_of(vgg16.layers_of(state), rgb=True), folder)
    network = backend.network(graph, VGG_FACE.pixels, side)
    picture = np.random.default_rng(0).integers(0, 256, (2 * side, 2 * side, 3), np.uint8)
    shifts = [[[1.0, 0, -(n % side)], [0, 1.0, -(n // side)]] for n in range(options.faces)]
    crops = backend.warp([picture] * options.faces, np.array(shifts), (side, side))
    plain = partial(vgg16.fc7, vgg16.tensors(state, device=crops.device))
    ours, ours_s = timed(lambda: network(crops))
    theirs, theirs_s = timed(lambda: torch.cat([plain(part) for part in crops.split(128)]).cpu())
    report(
        "vgg-face",
        backend=backend.name,
        faces_per_s=round(options.faces / ours_s),
        eager_fp32_faces_per_s=round(options.faces / theirs_s),
        ratio=round(theirs_s / ours_s, 2),
        least_cosine=round(cosines(ours, theirs.numpy()).min(), 6),
    )


def film_crowd(path, frames):
    """The crowd of the ChokePoint clip, enlarged to 720 lines and padded to 1280 columns."""
    crowd = islice(decode(parse_source(str(pipeline.chokepoint()))), _CROWD_FROM, None)
    with closing(VideoWriter(path)) as writer:
        for number, frame in enumerate(islice(crowd, frames)):
            writer.write(cv2.warpAffine(frame.image(), _TO_720P, (1280, 720)), number / 30)


def shard(name, clip, templates, together, sources):
    """One process's share, twice: the first pass also pays for each batch size's first use."""
    torch.set_num_threads(1)
    encoder, passes = encoder_named(name), []
    for _ in range(2):
        together.wait(timeout=300)
        start = time.monotonic()
        alarms, metrics = pipeline.watch(encoder, templates, clip, sources, fps=0)
        totals = Counter(alarms=len(alarms))
        for family in (*metrics.batch.collect(), *metrics.stage.collect()):
            sums = (sample for sample in family.samples if sample.name.endswith("_sum"))
            totals.update({s.labels.get("of") or f"{s.labels['stage']}_s": s.value for s in sums})
        passes.append((start, time.monotonic(), totals))
    return passes


def whole_pipeline(options, folder):
    """Every frame of every source, from the file to alarms, against a list of five."""
    encoder = encoder_named(options.backend)
    film_crowd(clip := folder / "crowd.mp4", options.frames)
    _, templates = pipeline.enrol(encoder, pipeline.close_ups())
    with closing(encoder.backend.decode(parse_source(str(clip)))) as frames:
        nvdec = next(frames).decoded.raw.format.name == "cuda"
    context = multiprocessing.get_context("spawn")
    for processes in options.processes:
        shares = [len(part) for part in np.array_split(range(options.sources), processes)]
        with context.Manager() as manager, ProcessPoolExecutor(processes, context) as pool:
            work = partial(shard, options.backend, clip, templates, manager.Barrier(processes))
            results = list(pool.map(work, shares))
        for label, rows in zip(("first", "second"), zip(*results, strict=True), strict=True):
            starts, ends, counts = zip(*rows, strict=True)
            totals = sum(counts, Counter())
            report(
                f"pipeline, {label} pass",
                backend=encoder.backend.name,
                nvdec=nvdec,
                sources=options.sources,
                processes=processes,
                frames_per_s=round(totals["frames"] / (max(ends) - min(starts))),
                **{key: round(value, 2) for key, value in totals.items()},
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", choices=["torch", "tensorrt", "torch-on-cpu"], default="torch")
    parser.add_argument("--only", choices=["vgg-face", "pipeline"])
    parser.add_argument("--faces", type=int, default=1024, help="crops in a timed run")
    parser.add_argument("--sources", type=int, default=64)
    parser.add_argument("--frames", type=int, default=300, help="of each source")
    parser.add_argument("--processes", type=int, nargs="+", default=[8, 1], help="as run --shard")
    options = parser.parse_args()
    for name, measure in {"vgg-face": vgg_face, "pipeline": whole_pipeline}.items():
        if options.only in (None, name):
            with tempfile.TemporaryDirectory() as folder:
                measure(options, Path(folder))


if __name__ == "__main__":
    main()
