"""Real servers on loopback, for tests and benchmarks. `tests/install-parts` installs them."""

import json
import os
import shutil
import socket
import subprocess
import threading
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import yaml

from tests.support.site import until
from tests.support.webcams import Webcam

ROOT = Path(__file__).parents[2]


def program(name):
    folders = [ROOT / "build/parts/bin", ROOT / ".venv/bin", os.environ["PATH"], "/usr/sbin"]
    found = shutil.which(name, path=":".join(map(str, folders)))
    assert found, f"{name} is missing; run tests/install-parts"
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _free_udp_pair():
    """RTP takes an even port, and RTCP the next."""
    while True:
        port = free_port() // 2 * 2
        with suppress(OSError), ExitStack() as stack:
            for each in (port, port + 1):
                stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)).bind(("127.0.0.1", each))
            return port


def ffmpeg(*words):
    subprocess.run([program("ffmpeg"), "-v", "error", "-y", *map(str, words)], check=True)


def listening(port):
    with socket.socket() as link:
        return link.connect_ex(("127.0.0.1", port)) == 0


class Process:
    """A program that can be killed and started again."""

    def __init__(self, command, folder, port=None):
        self.command, self.folder, self.port = command, folder, port
        self.start()

    def start(self):
        words = [program(self.command[0]), *map(str, self.command[1:])]
        with (self.folder / f"{self.command[0]}.log").open("a") as log:
            self.process = subprocess.Popen(
                words, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        until(lambda: not self.port or listening(self.port))

    def kill(self):
        self.process.kill()
        self.process.wait()


class Parts:
    def __init__(self, folder):
        self.folder, self._started, self._webcams = Path(folder), [], []

    def run(self, *command, port=None, folder=None):
        self._started.append(Process(command, folder or self.folder, port))
        return self._started[-1]

    def webcam(self, *arguments, **options):
        self._webcams.append(Webcam(*arguments, **options))
        return self._webcams[-1]

    def rtsp_server(self, user="any", password=None, transport="tcp", tls=None):
        """Anyone may publish. With a user, only they may read. With `tls` it has a `secure_url`."""
        port = free_port()
        off = dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False)
        users = [
            {"user": "any", "permissions": [{"action": "publish"}]},
            {"user": user, "pass": password or "", "permissions": [{"action": "read"}]},
        ]
        settings = {"rtspAddress": f"127.0.0.1:{port}", "rtspTransports": [transport], **off}
        if transport == "udp":
            rtp = _free_udp_pair()
            settings |= {"rtpAddress": f"127.0.0.1:{rtp}", "rtcpAddress": f"127.0.0.1:{rtp + 1}"}
        secure = free_port()
        if tls:
            settings |= {"rtspEncryption": "optional", "rtspsAddress": f"127.0.0.1:{secure}"}
            settings |= {"rtspServerCert": str(tls[0]), "rtspServerKey": str(tls[1])}
        settings |= {"authInternalUsers": users, "paths": {"all_others": None}}
        (self.folder / f"{port}.yml").write_text(yaml.safe_dump(settings))
        server = self.run("mediamtx", f"{port}.yml", port=secure if tls else port)
        server.url, server.secure_url = f"rtsp://127.0.0.1:{port}", f"rtsps://127.0.0.1:{secure}"
        return server

    def publish(self, clip, *urls, loop=True, options=("-c", "copy"), transport="tcp"):
        source = ["-re", "-stream_loop", -loop, "-i", clip]
        outputs = (
            w for url in urls for w in (*options, "-rtsp_transport", transport, "-f", "rtsp", url)
        )
        return self.run("ffmpeg", "-v", "error", *source, *outputs)

    def redis(self, *options, config="", tls=False):
        port = free_port()
        folder = self.folder / f"redis-{port}"
        folder.mkdir()
        ports = f"port 0\ntls-port {port}" if tls else f"port {port}"
        durable = "" if "--sentinel" in options else "appendonly yes\nappendfsync always\n"
        (folder / "conf").write_text(f"bind 127.0.0.1\n{ports}\n{durable}{config}")
        server = self.run("redis-server", "conf", *options, port=port, folder=folder)
        server.url = f"redis://127.0.0.1:{port}/0"
        return server

    def sentinel(self):
        """A master, its replica, and the settings that reach them through a Sentinel."""
        import redis

        master = self.redis(config="repl-diskless-sync-delay 0")
        replica = self.redis(config=f"replicaof 127.0.0.1 {master.port}")
        until(lambda: redis.Redis(port=replica.port).info()["master_link_status"] == "up")
        rules = f"sentinel monitor main 127.0.0.1 {master.port} 1\n"
        watcher = self.redis(
            "--sentinel", config=rules + "sentinel down-after-milliseconds main 1000"
        )
        until(lambda: redis.Sentinel([("127.0.0.1", watcher.port)]).discover_slaves("main"))
        return master, {"url": "redis://main/0", "sentinels": [f"127.0.0.1:{watcher.port}"]}

    def close(self):
        for process in self._started:
            process.kill()
        for webcam in self._webcams:
            webcam.close()


class Receiver(ThreadingHTTPServer):
    """A webhook that answers with `status`, once `open` is set, and keeps what it accepted."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook?token=hush"
        self.status, self.tries, self.requests = 200, 0, []
        self.open = threading.Event()
        self.open.set()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def alarms(self):
        return [json.loads(body) for _, body in self.requests]

    def handle_error(self, request, client_address):
        """A sender that has given up waiting is expected."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.tries += 1
        self.server.open.wait()
        if (status := self.server.status) == 200:
            self.server.requests.append((self.headers, body))
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass
