"""Trains the reference detector. Its own false detections become its negatives."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from watchlist.arrays import Bools, Floats, Ints, Pixels
from watchlist.eval.detector.examples import Backdrop, face_window, varied
from watchlist.eval.detector.hits import iou
from watchlist.eval.detector.network import TanhNetwork, dense
from watchlist.eval.detector.reference import HIDDEN_SETS, Reference, retina
from watchlist.eval.detector.window import OVAL, SIDE, boxes, contrast, flatten, preprocess, pyramid
from watchlist.progress import each

# More units, or a lower share of faces passed, leave the networks fewer windows to look at.
_SCREEN_UNITS = 16
_SCREEN_RECALL = 0.997
# A lower share of faces in each batch gives fewer false detections, and more misses.
_FACE_SHARE = 0.2
# A window with this intersection over union shows too much of a face to be a negative.
_NEAR_A_FACE = 0.1
_PORTRAITS_PER_SCENERY = 2
# Keeps one busy texture from supplying most of the negatives.
_MOST_PER_SCENE = 8000
_INT8 = np.float32(127)
_BATCH = 1024


@dataclass(frozen=True)
class Schedule:
    """More scenes mean fewer false detections, for about 0.1 s and 2 MB each."""

    faces: int = 120_000
    scenes: int = 3000
    rounds: int = 12
    """The first half build up to searching every window, by doubling."""
    added: int = 8000
    """The most false detections that join the negatives in one round."""
    steps: int = 5000
    """Batches of training in one round."""


@dataclass(frozen=True)
class Examples:
    """Preprocessed windows."""

    faces: Floats
    random: Floats
    suspects: Ints
    """The face-free windows that pass the screen, times 127 to save memory."""
    screen: TanhNetwork


def train(
    examples: Examples, seed: int, schedule: Schedule, log: Callable[[str], None]
) -> Reference:
    """Networks 1 and 2 meet the negatives in one order, and 3 and 4 in another."""
    rng = np.random.default_rng(seed)
    orders = [rng.permutation(len(examples.suspects)) for _ in range(2)]
    networks = []
    for index, sets in enumerate(HIDDEN_SETS):
        network = TanhNetwork.random(retina(sets), rng)
        negatives = _bootstrap(network, examples, orders[index // 2], schedule, rng)
        log(f"Network {index + 1} learned from {negatives:,} of its own false detections")
        networks.append(network)
    return Reference(networks, examples.screen)


def _bootstrap(
    network: TanhNetwork,
    examples: Examples,
    order: Ints,
    schedule: Schedule,
    rng: np.random.Generator,
) -> int:
    no, used = examples.random, np.zeros(len(order), bool)
    for left in reversed(range(schedule.rounds)):
        network.fit(examples.faces, no, _FACE_SHARE, schedule.steps, rng)
        searched = order[: len(order) >> max(left - schedule.rounds // 2, 0)]
        batches = np.array_split(searched, len(searched) // _BATCH + 1)
        outputs = np.concatenate([network(examples.suspects[rows] / _INT8) for rows in batches])
        wrong = rng.permutation(searched[(outputs > 0) & ~used[searched]])[: schedule.added]
        used[wrong] = True
        no = np.vstack([no, examples.suspects[wrong] / _INT8])
    network.fit(examples.faces, no, _FACE_SHARE, schedule.steps, rng)
    return int(used.sum())


def gather(
    chips: Sequence[Pixels],
    portraits: Sequence[Backdrop],
    scenery: Sequence[Backdrop],
    seed: int,
    schedule: Schedule,
) -> Examples:
    """Vary the faces, train the screen, and pass the scenes through it once for all rounds."""
    rng = np.random.default_rng(seed)
    faces = np.array([face_window(chips[i % len(chips)], rng) for i in range(schedule.faces)])
    scenes = list(islice(_scenes(portraits, scenery, rng), schedule.scenes))
    others = np.vstack([_random_windows(scene, rng) for scene in scenes])
    screen = _screen(faces, others, 2 * schedule.steps, rng)
    suspects = each(partial(_suspects, Reference([], screen)), scenes, "Searching scenes")
    return Examples(
        np.vstack([preprocess(faces[i : i + _BATCH]) for i in range(0, len(faces), _BATCH)]),
        preprocess(rng.permutation(others)[: schedule.added]),
        np.vstack([rng.permutation(found)[:_MOST_PER_SCENE].copy() for found in suspects]),
        screen,
    )


def _scenes(
    portraits: Sequence[Backdrop], scenery: Sequence[Backdrop], rng: np.random.Generator
) -> Iterator[Backdrop]:
    """Without end. Portraits add what scenery lacks: collars, hair, hands and lettering."""
    while True:
        for source in [scenery] + [portraits] * _PORTRAITS_PER_SCENERY:
            yield varied(source[int(rng.integers(len(source)))], rng)


def _clear_of_faces(xyxy: Floats, scene: Backdrop) -> Bools:
    return np.asarray((iou(xyxy, scene.faces_xyxy) < _NEAR_A_FACE).all(axis=1))


def _random_windows(scene: Backdrop, rng: np.random.Generator) -> Floats:
    found = [np.zeros((0, SIDE, SIDE), np.float32)]
    for level, pixel_xy in pyramid(scene.image):
        count = sum(level.shape[:2]) // 8
        corners = rng.integers(level.shape[1::-1], size=(count, 2))
        x, y = corners[_clear_of_faces(boxes(corners, pixel_xy), scene)].T
        found.append(level[y, x])
    return np.vstack(found).reshape(-1, SIDE * SIDE)


def _screen(faces: Floats, others: Floats, steps: int, rng: np.random.Generator) -> TanhNetwork:
    screen = TanhNetwork.random(dense(SIDE * SIDE, _SCREEN_UNITS), rng)
    yes, no = (flatten(windows) / contrast(windows) for windows in (faces, others))
    screen.fit(yes, no, 0.5, steps, rng)
    # Flattening is linear and symmetric, so done to the weights it need not be done to windows.
    screen.layers[0][:-1] = flatten(screen.layers[0][:-1].T).T
    screen.layers[1][-1] -= np.arctanh(
        np.quantile(screen(yes), 1 - _SCREEN_RECALL).clip(-0.9999, 0)
    )
    return screen


def _suspects(detector: Reference, scene: Backdrop) -> Ints:
    found = [np.zeros((0, OVAL.sum()), np.int8)]
    for xyxy, inputs in detector.candidates(scene.image):
        found.append(np.rint(inputs[_clear_of_faces(xyxy, scene)] * _INT8).astype(np.int8))
    return np.vstack(found)
