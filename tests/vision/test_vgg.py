import io
import tarfile

import numpy as np
import pytest

from tests.compute.cuda import vgg16
from tests.compute.cuda.backends import backend_named, on_cpu_tensors
from tests.compute.cuda.graphs import cosines, saved
from watchlist.errors import ModelError
from watchlist.vision.align import similarity
from watchlist.vision.models import vgg
from watchlist.vision.models.catalogue import VGG_FACE

STATE = vgg16.seeded_state(narrower=16)
CROPS = (
    np.random.default_rng(0).integers(0, 256, (2, 7, 7, 3), np.uint8).repeat(32, 1).repeat(32, 2)
)


def archive_of(content):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as archive:
        for name, data in [("._VGG_FACE.caffemodel", b"junk"), ("VGG_FACE.caffemodel", content)]:
            member = tarfile.TarInfo(f"vgg_face_caffe/{name}")
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def reference(state, **where):
    import torch

    return vgg16.fc7(vgg16.tensors(state, **where), torch.from_numpy(CROPS)).numpy()


def embed(backend, file):
    graph = saved(vgg.convert(file), file.parent)
    return backend.network(graph, VGG_FACE.pixels, VGG_FACE.side)(CROPS)


@pytest.mark.parametrize("packed", [bytes, archive_of])
@pytest.mark.parametrize("old_form", [False, True])
def test_every_caffe_form_gives_the_graph_of_the_rgb_weights(packed, old_form, tmp_path):
    (file := tmp_path / "weights").write_bytes(packed(vgg16.caffemodel(STATE, old_form)))
    assert vgg.convert(file) == vgg.graph_of(vgg16.layers_of(STATE), rgb=True)


@pytest.mark.parts
@pytest.mark.parametrize("name", ["cpu", "torch-on-cpu"])
def test_the_embedding_is_fc7_before_its_relu(name, tmp_path):
    import torch

    # The published file is in the format that PyTorch wrote before 1.6.
    state = vgg16.tensors(STATE, device="cpu")
    torch.save(state, file := tmp_path / "vgg_face_dag.pth", _use_new_zipfile_serialization=False)
    got, expected = embed(backend_named(name), file) * 256, reference(STATE, device="cpu")
    assert (expected < 0).any()
    allowed = 0.02 if "bf16" in backend_named(name).name else 1e-4
    assert np.linalg.norm(got - expected) < allowed * np.linalg.norm(expected)


@pytest.mark.parts
def test_weights_that_overflow_fp16_on_raw_pixels_do_not_after_conversion(tmp_path):
    import torch

    state = vgg16.seeded_state(narrower=16, gain=1.8)
    assert not np.isfinite(reference(state, dtype=torch.float16)).all()
    (file := tmp_path / "weights").write_bytes(vgg16.caffemodel(state))
    got = embed(on_cpu_tensors("float16"), file)
    assert cosines(got, reference(state, device="cpu")).min() >= 0.999


@pytest.mark.parametrize(
    "spoil",
    [
        lambda whole: b"",
        lambda whole: b"<html>Not found</html>",
        lambda whole: whole[: len(whole) // 2],
        lambda whole: archive_of(whole)[:100_000],
        lambda whole: whole.replace(b"conv3_3", b"conv3_4"),
        lambda whole: vgg16.caffemodel(STATE | {"fc6.weight": STATE["fc7.weight"]}),
    ],
)
def test_anything_else_is_refused(spoil, tmp_path):
    (file := tmp_path / "weights").write_bytes(spoil(vgg16.caffemodel(STATE)))
    with pytest.raises(ModelError, match="not a whole"):
        vgg.convert(file)


@pytest.mark.parts
def test_a_pth_runs_no_code(tmp_path):
    import torch

    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    torch.save({"conv1_1.weight": Trap()}, file := tmp_path / "weights.pth")
    with pytest.raises(ModelError, match="not a whole"):
        vgg.convert(file)
    assert not (tmp_path / "ran").exists()


def test_the_eyes_land_where_the_paper_puts_them():
    points = np.random.default_rng(0).uniform(0, 500, (20, 5, 2))
    matrices = similarity(points, np.array(VGG_FACE.template))
    eyes = points[:, :2] @ matrices[:, :, :2].mT + matrices[:, None, :, 2]
    np.testing.assert_allclose(eyes, np.tile([(82, 112), (142, 112)], (20, 1, 1)))
