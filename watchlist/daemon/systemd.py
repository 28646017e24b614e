"""Tells systemd that the daemon is ready, alive or stopping."""

import os
import socket
from contextlib import suppress

START_ALLOWANCE_US = 300_000_000
"""What start-up may still take once Redis is back, with time to download the models."""


def notify(message: str) -> None:
    """Does nothing unless systemd started this process."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link, suppress(OSError):
            target = "\0" + address[1:] if address.startswith("@") else address
            link.sendto(message.encode(), socket.MSG_DONTWAIT, target)
