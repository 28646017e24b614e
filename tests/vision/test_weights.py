import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.models import FOLDER
from watchlist.download import WebFile
from watchlist.errors import ModelError
from watchlist.vision.models.catalogue import AURAFACE, MODELS, SFACE, YUNET
from watchlist.vision.models.weights import ModelFiles


class Hub(BaseHTTPRequestHandler):
    """Serves the tests' models under any folder, with the headers that the hub's client needs."""

    def do_HEAD(self):
        self.server.requests.append((self.path, self.headers["User-Agent"]))
        file = FOLDER / self.path.rpartition("/")[2]
        content = file.read_bytes() if file.exists() else b""
        self.send_response_only(200 if content else 403)
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("ETag", f'"{len(content)}"')
        self.send_header("Content-Length", len(content))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.url, server.requests = f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def served(model, hub, *files):
    return replace(model, sources=tuple(WebFile(f"{hub.url}/{file}") for file in files))


@pytest.fixture
def mirrored(site, hub, tmp_path):
    """A site with no models, whose only way out is the mirror."""
    (site.home / "cache" / "models").unlink()
    (tmp_path / "user").mkdir()
    site.env = {k: v for k, v in site.env.items() if not k.startswith(("HF_", "XDG_"))}
    site.env |= {"WATCHLIST_MODELS": "", "HF_ENDPOINT": hub.url, "HOME": str(tmp_path / "user")}
    site.env |= {"https_proxy": hub.url, "no_proxy": "127.0.0.1"}
    return site


def test_models_come_from_a_mirror_with_no_telemetry_and_no_litter(mirrored, hub, tmp_path):
    mirrored("models", "download")
    folder = mirrored.home / "cache" / "models"
    assert {path.name for path in folder.iterdir()} == {YUNET.file, SFACE.file, "graphs"}
    assert {f"https://huggingface.co{path}" for path, _ in hub.requests} == {
        model.sources[0].url for model in MODELS
    }
    assert not any("torch" in agent or "agent" in agent for _, agent in hub.requests)
    assert list((tmp_path / "user").iterdir()) == []


def test_a_refusing_hub_gets_a_few_short_lines(mirrored):
    lines = mirrored("models", "switch", "auraface", status=1).stderr.splitlines()
    assert AURAFACE.file in lines[0]
    assert [line.strip() for line in lines[1:]] == [
        AURAFACE.sources[0].url,
        "The download failed at 127.0.0.1: HTTP 403 Forbidden",
        "For a mirror set HF_ENDPOINT, and for a proxy HTTPS_PROXY.",
    ]


def test_a_download_passes_over_missing_and_wrong_files(hub, tmp_path):
    model = served(YUNET, hub, "gone", SFACE.file, YUNET.file)
    ModelFiles(tmp_path).fetch([model])
    assert [path.name for path in tmp_path.iterdir()] == [YUNET.file]
    assert ModelFiles(tmp_path).state(model) == "ready"


def test_a_failed_download_names_every_file_and_its_place(hub, tmp_path):
    with pytest.raises(ModelError, match="HTTP 403") as caught:
        ModelFiles(tmp_path).fetch([served(model, hub, "gone") for model in MODELS])
    assert all(str(part) in str(caught.value) for part in (YUNET.file, SFACE.file, tmp_path))
    assert not list(tmp_path.iterdir())


def test_a_supplied_folder_is_checked_and_never_written_to(hub, tmp_path):
    (tmp_path / YUNET.file).write_bytes(b"half a model")
    with pytest.raises(ModelError, match="damaged"):
        ModelFiles(tmp_path / "cache", tmp_path).fetch([served(YUNET, hub, YUNET.file)])
    assert (tmp_path / YUNET.file).read_bytes() == b"half a model"
    assert not hub.requests
