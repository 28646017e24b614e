import ctypes.util
import shutil
from dataclasses import replace

import numpy as np
import pytest

from tests.compute.cuda import vgg16
from tests.compute.cuda.graphs import residual_embedder, saved
from tests.support import models
from watchlist.gallery.profile import Profile
from watchlist.gallery.space import Space
from watchlist.vision.models.catalogue import MOBILEFACENET, SFACE

no_driver = pytest.mark.skipif(bool(ctypes.util.find_library("cuda")), reason="there is a driver")


@pytest.fixture
def own_site(new_site, tmp_path):
    """Makes sites that share a models folder of this test's own."""
    folder = tmp_path / "models"
    shutil.copytree(models.FOLDER, folder, ignore=shutil.ignore_patterns("*.engine", ".partial-*"))

    def make():
        site = new_site(backend="cpu")
        (site.home / "cache" / "models").unlink()
        (site.home / "cache" / "models").symlink_to(folder)
        site.env["WATCHLIST_MODELS"] = str(folder)
        return site

    return make


def activate(site, profile):
    (file := site.home / "profile.npz").write_bytes(profile.to_bytes())
    site("profile", "activate", file)


def status(site):
    return site.json("status")[0]


@no_driver
@pytest.mark.parametrize("name", ["torch", "tensorrt"])
@pytest.mark.parts
def test_a_gpu_back_end_never_falls_back(name, new_site, clip):
    site = new_site(backend=name)
    cause = f"the {name} back end cannot run: there is no NVIDIA driver"
    assert cause in site.refuses("models", "compile")
    assert cause in site.refuses("run", clip, "--backend", name, env={"WATCHLIST_BACKEND": "cpu"})
    assert "on cpu" in site("models", "compile", env={"WATCHLIST_BACKEND": "cpu"}).stdout


@no_driver
def test_auto_takes_the_cpu_without_importing_torch(site):
    done = site("models", "compile", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "sface-6a4fd0898eb2 is ready on cpu" in done.stdout
    assert "openvino" in imported
    assert "torch" not in imported


@pytest.mark.parts
def test_bad_names_and_files_get_one_line_and_change_nothing(own_site, tmp_path):
    site, wrong_size = own_site(), saved(residual_embedder(side=64), tmp_path)
    assert "choose from sface" in site.refuses("models", "switch", "yunet")
    assert "models import vgg-face FILE" in site.refuses("models", "switch", "vgg-face")
    assert "No such file" in site.refuses("models", "import", "vgg-face", tmp_path / "absent")
    assert "N x 3 x 112 x 112" in site.refuses("models", "import", "custom", wrong_size)
    ready = [m["name"] for m in site.json("models") if m["state"] == "ready"]
    assert ready == ["yunet", "sface", "mobilefacenet"]


@pytest.mark.parts
def test_an_empty_list_keeps_its_choice_and_notices_new_weights(own_site, grace, tmp_path):
    site = own_site()
    site("models", "import", "custom", saved(residual_embedder(), tmp_path))
    site("models", "switch", "custom")
    first = status(site)["encoder"]
    assert first.startswith("custom-")
    assert "watchlist calibrate" in site.refuses("add", "Grace", grace, "--reason", "A test")
    site("models", "import", "custom", saved(residual_embedder(seed=1), tmp_path))
    assert first not in site("models", "compile").stdout


@pytest.mark.parts
def test_mobilefacenet_is_imported_and_watches_with_its_shipped_profile(own_site, grace, clip):
    site = own_site()
    (site.home / "cache" / "models" / MOBILEFACENET.file).unlink()
    site("models", "import", "mobilefacenet", models.FOLDER / MOBILEFACENET.file)
    assert not site("models", "switch", "mobilefacenet").stderr
    site.add("Grace", grace)
    (alarm,) = site.json("run", clip)
    assert (alarm["person"], alarm["offset_s"] >= 3.7) == ("Grace", True)
    assert status(site)["profile"]["encoder"].startswith("mobilefacenet-")


@pytest.mark.parts
def test_an_embedder_with_no_profile_is_measured_without_the_daemons_rule(own_site, data, tmp_path):
    site = own_site()
    site("models", "import", "custom", models.FOLDER / SFACE.file)
    for person in sorted((data / "lfw-sample").iterdir())[:60]:
        shutil.copytree(person, tmp_path / "people" / person.name, copy_function=shutil.copyfile)
    command = ["eval", "people", tmp_path / "people", "--embedder", "custom"]
    (report,) = site.json(*command)
    assert {row["method"] for row in report["results"]} == {"cos", "lda", "evm"}
    assert report["results"][0]["rank1"] > 0.9


@pytest.mark.parts
def test_switching_there_and_back_loses_nothing(own_site, grace, clip, tmp_path):
    site, tuned = own_site(), replace(Profile.shipped(), site_shift=0.1)
    site.add("Grace", grace)
    activate(site, tuned)
    listed = site.json("list")

    (weights := tmp_path / "VGG_FACE.caffemodel").write_bytes(
        vgg16.caffemodel(vgg16.seeded_state(16))
    )
    assert "non-commercial" in site("models", "import", "vgg-face", weights).stdout
    assert "watchlist calibrate" in site("models", "switch", "vgg-face").stderr
    assert "watchlist calibrate" in site("status").stdout
    for command in (["identify", grace], ["run", clip]):
        assert "watchlist calibrate" in site.refuses(*command)
    assert "not this list" in site.refuses("profile", "rollback")

    site("export", export := tmp_path / "export.zip")
    copy = own_site()
    copy("restore", export)
    assert copy.json("list") == listed
    none = np.zeros((0, 256), np.float32)
    encoder = status(copy)["encoder"]
    space = Space(np.zeros(256, np.float32), none, none[:, 0], 14.0, 1.0, none)
    activate(copy, replace(tuned, encoder=encoder, space=space))
    assert copy.json("identify", grace)[0]["person"] == "Grace"

    assert not copy("models", "switch", "sface").stderr
    assert status(copy)["profile"]["id"] == tuned.id
    assert copy.json("identify", grace)[0]["person"] == "Grace"
    assert not copy("models", "switch", "vgg-face").stderr
    assert status(copy)["profile"]["encoder"] == encoder
