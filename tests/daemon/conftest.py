import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from watchlist.calibration.simulate import Scene
from watchlist.eval.portraits import film_walk


@pytest.fixture(scope="session")
def camera(tmp_path_factory):
    """A URL at which Grace Hopper walks by, once for each connection."""
    folder = tmp_path_factory.mktemp("camera")
    film_walk(["Grace Hopper"], folder / "walk.mp4", Scene(170, 190, frames=3))
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/walk.mp4"
        server.shutdown()
