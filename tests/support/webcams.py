"""HTTP cameras on loopback, with the habits of real ones."""

import base64
import hashlib
import re
import ssl
import subprocess
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import parse_http_list, parse_keqv_list

import cv2
import numpy as np

USER, PASSWORD = "viewer", "hush:#@/é"
_REALM, _NONCE = "camera", "0123456789abcdef"


def room(width=320, height=240):
    """Smooth patches of colour, in which there is no face."""
    patches = np.random.default_rng(1).integers(30, 220, (12, 16, 3), np.uint8)
    return cv2.resize(patches, (width, height))


def noisy(picture):
    """As a live sensor sees it."""
    grain = np.random.default_rng().integers(0, 6, (*picture.shape[:2], 1), np.uint8)
    return cv2.add(picture, grain.repeat(3, axis=2))


def certificate(folder, name="IP:127.0.0.1"):
    """A self-signed certificate and its key, as two files."""
    stem = folder / re.sub(r"\W", "-", name)
    files = stem.with_suffix(".pem"), stem.with_suffix(".key")
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=camera"
    options = ["-addext", f"subjectAltName={name}", "-out", files[0], "-keyout", files[1]]
    subprocess.run(["openssl", *request.split(), *options], check=True, capture_output=True)
    return files


class Webcam(ThreadingHTTPServer):
    """Shows `picture()` at /mjpeg, /esp32 and /snapshot, and pours out `video` at /stream.

    `picture` gives pixels, bytes to send as they are, or None to end the connection.
    `login` is "basic", or a digest's algorithm. `tls` is what `certificate` gives.
    """

    def __init__(self, picture=None, fps=10, login=None, tls=None, video=b""):
        super().__init__(("127.0.0.1", 0), _Handler)
        empty = room()
        self.picture = picture or (lambda: noisy(empty))
        self.fps, self.login, self.video = fps, login, video
        self.requests, self.closed = 0, False
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            self.socket = context.wrap_socket(self.socket, True, do_handshake_on_connect=False)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def close(self):
        self.closed = True
        self.shutdown()
        self.server_close()

    def jpeg(self):
        shown = None if self.closed else self.picture()
        return cv2.imencode(".jpg", shown)[1].tobytes() if isinstance(shown, np.ndarray) else shown

    def handle_error(self, request, client_address):
        """Clients hang up, and refuse certificates."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        server, path = self.server, self.path.partition("?")[0]
        if not self._logged_in():
            digest = f'Digest qop="auth", nonce="{_NONCE}", algorithm={server.login},'
            challenge = f'{"Basic" if server.login == "basic" else digest} realm="{_REALM}"'
            self._start(401, www_authenticate=challenge, content_length=0)
            return
        server.requests += 1
        if path == "/snapshot":
            body = server.jpeg()
            self._start(200, content_type="image/jpeg", content_length=len(body))
            self.wfile.write(body)
        elif path == "/stream":
            self._start(200, content_type="application/octet-stream", connection="close")
            self.wfile.write(server.video)
        elif path in ("/mjpeg", "/esp32"):
            self._multipart(boundary_last=path == "/esp32")
        else:
            self._start(200 if path == "/" else 404, content_type="text/html", content_length=2)
            self.wfile.write(b"Hi")

    def _multipart(self, boundary_last):
        self._start(200, content_type="multipart/x-mixed-replace;boundary=cut", connection="close")
        with suppress(OSError):
            while (body := self.server.jpeg()) is not None:
                part = b"Content-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n"
                part %= len(body), body
                self.wfile.write(part + b"--cut\r\n" if boundary_last else b"--cut\r\n" + part)
                time.sleep(1 / self.server.fps)

    def _logged_in(self):
        given = self.headers.get("authorization", "").partition(" ")[2]
        if not self.server.login:
            return True
        if self.server.login == "basic":
            return given == base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()

        def digest(*parts):
            algorithm = self.server.login.replace("-", "")
            return hashlib.new(algorithm, ":".join(parts).encode()).hexdigest()

        fields = parse_keqv_list(parse_http_list(given))
        counted = (fields.get(key, "") for key in ("nc", "cnonce", "qop"))
        secret, request = digest(USER, _REALM, PASSWORD), digest("GET", self.path)
        return fields.get("response") == digest(secret, _NONCE, *counted, request)

    def _start(self, status, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()

    def log_message(self, *_):
        pass
