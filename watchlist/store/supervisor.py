"""Runs the private server until it is idle or its folder is gone.

This is a script, started in the server's folder with the lock already held. It imports only the
standard library, so that it starts at once and stays small.
"""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

SOCKET = Path("redis.sock")
_HIDDEN = Path("closing.sock")


def _connections(path: Path) -> tuple[int, int]:
    """How many clients the server has now, and has had in all, this one included."""
    with socket.socket(socket.AF_UNIX) as link, link.makefile("rb") as reader:
        link.settimeout(5)
        link.connect(str(path))
        link.sendall(b"INFO clients stats\r\n")
        info = reader.read(int(reader.readline()[1:]))
    now, ever = re.findall(rb"(?m)^(?:connected_clients|total_connections_received):(\d+)", info)
    return int(now), int(ever)


def _closed_to_newcomers() -> bool:
    """Hide the socket, unless someone got in first. Later comers start a new server."""
    SOCKET.rename(_HIDDEN)
    try:
        if _connections(_HIDDEN)[0] == 1:
            _HIDDEN.unlink()
    finally:
        if in_use := _HIDDEN.exists():
            _HIDDEN.rename(SOCKET)
    return not in_use


def supervise(lock: int, idle_s: float, command: list[str]) -> None:
    """The server inherits the lock, so it stays held even if this process is killed."""
    server = subprocess.Popen(command, pass_fds=[lock])
    used_at, expected = time.monotonic(), 0
    while os.fstat(lock).st_nlink:
        with suppress(subprocess.TimeoutExpired):
            server.wait(min(1, idle_s))
            return
        with suppress(OSError, ValueError):
            now, ever = _connections(SOCKET)
            if now > 1 or ever != expected:
                used_at = time.monotonic()
            expected = ever + 1
            if time.monotonic() - used_at > idle_s and _closed_to_newcomers():
                server.terminate()
                server.wait()
                return
    server.kill()
    server.wait()


if __name__ == "__main__" and not os.fork():
    supervise(int(sys.argv[1]), float(sys.argv[2]), sys.argv[3:])
