"""The demo's lobby as a network camera on loopback, in Motion JPEG."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import cv2

from watchlist.eval.lobby import FPS, Lobby

REPEAT_S = 30
"""Leaves the lobby empty for longer than `passage_gap_s`, so that each visit raises an alarm."""


@contextmanager
def lobby_camera() -> Iterator[str]:
    """Yield the camera's URL. It plays until the block ends."""
    with _Server(("127.0.0.1", 0), _Stream) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/lobby.mjpg"
        finally:
            server.closing = True
            server.shutdown()


class _Server(ThreadingHTTPServer):
    # Closing waits for the streams: one still inside OpenCV when Python exits aborts the process.
    daemon_threads = False
    closing = False


class _Stream(BaseHTTPRequestHandler):
    server: _Server
    timeout = 30  # So that a viewer who has stopped reading cannot hold up the end for ever.

    def do_GET(self) -> None:
        self.send_response_only(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        lobby, started = Lobby(), time.monotonic()
        with suppress(ConnectionError, TimeoutError):
            for number in count():
                if self.server.closing:
                    return
                time.sleep(max(started + number / FPS - time.monotonic(), 0))
                _, jpeg = cv2.imencode(".jpg", lobby.frame(number / FPS % REPEAT_S))
                head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
                self.wfile.write(head % len(jpeg) + jpeg.tobytes() + b"\r\n")
