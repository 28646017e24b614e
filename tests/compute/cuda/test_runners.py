import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import onnx
import pytest

from tests.compute.cuda import vgg16
from tests.compute.cuda.backends import ON_A_CARD, backend_named, on_cpu_tensors
from tests.compute.cuda.graphs import cosines, model_of, node, residual_embedder, saved
from tests.support import models
from watchlist.compute.backend import PixelFormat
from watchlist.errors import BackendError
from watchlist.vision.models import vgg
from watchlist.vision.models.catalogue import MODELS, VGG_FACE

RAW = PixelFormat(rgb=False)


def brightness(gain):
    """One output: `gain` times the sum of the three channels' means."""
    nodes = [
        node("GlobalAveragePool", ["x"], ["a"]),
        node("Flatten", ["a"], ["b"]),
        node("MatMul", ["b", "w"], ["y"]),
    ]
    return model_of(nodes, {"w": np.full((3, 1), gain)}, 32, 1)


@pytest.mark.parts
@pytest.mark.parametrize("gain", [1000, 1e-9], ids=["overflows", "underflows"])
def test_a_runner_that_answers_wrongly_is_refused_at_loading(gain, tmp_path):
    graph = saved(brightness(gain), tmp_path)
    on_cpu_tensors("float32").network(graph, RAW, 32)
    with pytest.raises(BackendError, match="wrong answer"):
        on_cpu_tensors("float16").network(graph, RAW, 32)


@pytest.mark.parts
def test_a_later_overflow_is_an_error_and_not_a_stranger(tmp_path):
    network = on_cpu_tensors("float16").network(saved(brightness(120), tmp_path), RAW, 32)
    with pytest.raises(BackendError, match="overflows"):
        network(np.full((1, 32, 32, 3), 255, np.uint8))


@pytest.mark.parts
@pytest.mark.parametrize(
    "odd",
    [
        node("Softplus", ["x"], ["y"]),
        node("Flatten", ["x"], ["y"], axis=2),
        node("MaxPool", ["x"], ["y"], kernel_shape=[2, 2], pads=[0, 0, 1, 1]),
        node("MaxPool", ["x"], ["y"], kernel_shape=[2, 2], auto_pad="SAME_UPPER"),
        node("Resize", ["x", "", "w"], ["y"]),
    ],
    ids=lambda odd: odd.op_type,
)
def test_what_the_interpreter_would_get_wrong_is_refused(odd, tmp_path):
    graph = saved(model_of([odd], {"w": [1, 1, 2, 2]}, 32, 1), tmp_path)
    with pytest.raises(BackendError, match=odd.op_type):
        on_cpu_tensors("float32").network(graph, RAW, 32)


@pytest.mark.parts
@pytest.mark.parametrize("fails", [False, True])
def test_threads_that_arrive_during_a_run_share_the_next(fails):
    import torch

    from watchlist.compute.cuda.batcher import Batcher

    runs, release = [], threading.Event()

    def run(batch):
        runs.append(tuple(batch.shape))
        release.wait()
        if fails:
            raise BackendError("a fault")
        return -batch

    batcher = Batcher(run)
    batches = [torch.rand(shape) for shape in [(1, 4), (1, 4), (2, 5), (3, 4), (2, 4)]]
    with ThreadPoolExecutor(5) as pool:
        answers = [pool.submit(batcher, batches[0])]
        while not runs:
            time.sleep(0.01)
        answers += [pool.submit(batcher, batch) for batch in batches[1:]]
        while sum(map(len, list(batcher.waiting.values()))) < 4:
            time.sleep(0.01)
        release.set()
    assert sorted(runs) == [(1, 4), (2, 5), (6, 4)]
    for batch, answer in zip(batches, answers, strict=True):
        assert answer.exception() if fails else answer.result().equal(-batch)


def test_fp16_graphs_are_valid_and_typed_throughout():
    from watchlist.compute.cuda.precision import in_precision

    for model in [*map(onnx.load, models.FILES.graphs(MODELS)), residual_embedder()]:
        halved = in_precision(model, np.float16)
        onnx.checker.check_model(halved, full_check=True)
        inferred = onnx.shape_inference.infer_shapes(halved).graph.value_info
        assert {value.type.tensor_type.elem_type for value in inferred} == {
            onnx.TensorProto.FLOAT16
        }


@pytest.mark.parts
def test_engines_are_built_once_for_each_model_size_and_card(tmp_path):
    from watchlist.compute.cuda.engine import engine_file, version
    from watchlist.compute.cuda.network import limits_for

    others = [vgg.graph_of(vgg16.layers_of(vgg16.seeded_state(16)), rgb=True), residual_embedder()]
    built = []
    for number, (model, side) in enumerate(
        zip(
            [*map(onnx.load, models.FILES.graphs(MODELS)), *others],
            [None, 112, 224, 112],
            strict=True,
        )
    ):
        onnx.save(model, graph := tmp_path / f"{number}.onnx")
        built += [engine_file(graph, limits, "A card") for limits in limits_for(side)]
    assert len(set(built)) == 6
    assert all(path.stat().st_size > 10_000 for path in built)
    assert version().split()[1] in built[0].name

    (limits,), written = limits_for(112), built[-1].stat().st_mtime_ns
    assert engine_file(graph, limits, "A card").stat().st_mtime_ns == written
    assert engine_file(graph, limits, "Another/card") not in built
    assert engine_file(graph, replace(limits, batch=2), "A card") not in built


@pytest.mark.parts
def test_a_failed_build_leaves_no_engine(tmp_path):
    from watchlist.compute.cuda.engine import engine_file
    from watchlist.compute.cuda.network import limits_for

    graph = saved(residual_embedder(), tmp_path)
    with pytest.raises(BackendError, match="TensorRT could not"):
        engine_file(graph, limits_for(64)[0], "A card")
    assert list(tmp_path.iterdir()) == [graph]


@pytest.mark.parametrize("name", ON_A_CARD)
def test_full_size_vgg_face_agrees_with_plain_pytorch(name, tmp_path):
    import torch

    state = vgg16.seeded_state(gain=1.7)
    graph = saved(vgg.graph_of(vgg16.layers_of(state), rgb=True), tmp_path)
    network = backend_named(name).network(graph, VGG_FACE.pixels, VGG_FACE.side)
    crops = np.random.default_rng(0).integers(0, 256, (130, 7, 7, 3), np.uint8)
    crops = torch.from_numpy(crops.repeat(32, axis=1).repeat(32, axis=2)).cuda()
    expected = vgg16.fc7(vgg16.tensors(state, device="cuda"), crops).cpu().numpy()
    assert cosines(network(crops), expected).min() >= 0.999
