import shutil

import numpy as np
import onnx
import pytest

from tests.compute.cuda.graphs import residual_embedder, saved
from tests.support.models import FOLDER
from watchlist.errors import ModelError
from watchlist.vision.encoder import Encoder
from watchlist.vision.models.catalogue import ARCFACE, CUSTOM, SFACE, VGG_FACE, YUNET
from watchlist.vision.models.importing import import_embedder
from watchlist.vision.models.weights import ModelFiles


@pytest.fixture
def files(tmp_path):
    return ModelFiles(tmp_path / "models")


def refusal(files, embedder, source):
    with pytest.raises(ModelError) as caught:
        import_embedder(files, embedder, source)
    assert files.state(embedder) == "missing"
    return str(caught.value)


def test_our_own_sface_file_embeds_the_same_as_a_custom_model(files, encoder):
    import_embedder(files, CUSTOM, FOLDER / SFACE.file)
    shutil.copy(FOLDER / YUNET.file, files.folder)
    crops = np.random.default_rng(0).integers(0, 256, (2, 112, 112, 3), np.uint8)
    custom = Encoder(encoder.backend, files, CUSTOM)
    assert np.array_equal(custom.embed(crops), encoder.embed(crops))


@pytest.mark.parametrize("embedder", [CUSTOM, ARCFACE], ids=lambda embedder: embedder.name)
@pytest.mark.parametrize(
    ("content", "found"),
    [
        (b"version https://git-lfs.github.com/spec/v1\n", "a Git LFS pointer"),
        (b"\n<!DOCTYPE html>", "a web page"),
        (b"PK\x03\x04", "a zip archive"),
        (b"", "has 0 bytes"),
        (residual_embedder().SerializeToString()[:999], "has 999 bytes, and is cut short"),
        (residual_embedder(side=64).SerializeToString(), "takes float N x 3 x 64 x 64 and returns"),
    ],
    ids=["pointer", "page", "zip", "empty", "cut", "small"],
)
def test_a_refusal_says_what_the_file_is(files, tmp_path, embedder, content, found):
    (source := tmp_path / "model.json").write_bytes(content)
    assert found in refusal(files, embedder, source)


def test_a_refusal_names_a_known_file_or_what_is_lacking(files, tmp_path):
    assert "models import sface" in refusal(files, ARCFACE, FOLDER / SFACE.file)
    assert "returns 12 tensors" in refusal(files, CUSTOM, FOLDER / YUNET.file)
    assert "no layer conv1_1" in refusal(files, VGG_FACE, saved(residual_embedder(), tmp_path))
    onnx.save(residual_embedder(), split := tmp_path / "split.onnx", save_as_external_data=True)
    assert "weights in another file" in refusal(files, CUSTOM, split)
    del (broken := residual_embedder()).graph.node[0]
    assert "is a damaged model" in refusal(files, CUSTOM, saved(broken, tmp_path))
