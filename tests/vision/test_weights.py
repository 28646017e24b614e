import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.models import FOLDER
from watchlist.errors import ModelError
from watchlist.vision.models.catalogue import MODELS, SFACE, YUNET
from watchlist.vision.models.weights import ModelFiles


@pytest.fixture
def hub():
    handler = partial(SimpleHTTPRequestHandler, directory=FOLDER)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_download_passes_over_missing_and_wrong_files(hub, tmp_path):
    model = replace(YUNET, urls=(f"{hub}/gone", f"{hub}/{SFACE.file}", f"{hub}/{YUNET.file}"))
    ModelFiles(tmp_path).fetch([model])
    assert [path.name for path in tmp_path.iterdir()] == [YUNET.file]
    assert ModelFiles(tmp_path).state(model) == "ready"


def test_a_failed_download_names_every_file_and_its_place(hub, tmp_path):
    with pytest.raises(ModelError) as caught:
        ModelFiles(tmp_path).fetch([replace(m, urls=(f"{hub}/gone",)) for m in MODELS])
    assert all(str(part) in str(caught.value) for part in (YUNET.file, SFACE.file, tmp_path, 404))
    assert not list(tmp_path.iterdir())


def test_a_supplied_folder_is_checked_and_never_written_to(hub, tmp_path):
    (tmp_path / YUNET.file).write_bytes(b"half a model")
    with pytest.raises(ModelError, match="damaged"):
        ModelFiles(tmp_path / "cache", tmp_path).fetch(
            [replace(YUNET, urls=(f"{hub}/{YUNET.file}",))]
        )
    assert (tmp_path / YUNET.file).read_bytes() == b"half a model"
