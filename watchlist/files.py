"""Writing files so that a reader never sees half of one, and a stopped writer leaves nothing."""

import os
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with (
        _unwinding_on_signals(),
        tempfile.TemporaryDirectory(dir=path.parent, prefix=".partial-") as folder,
    ):
        draft = Path(folder) / path.name
        yield draft
        draft.replace(path)


@contextmanager
def creating(path: Path) -> Iterator[BinaryIO]:
    """Yield a new file that has no name until it is whole and on disk.

    Not even `kill -9` leaves part of it, on a file system that has such files. NFS and FAT do not.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        try:
            handle, unnamed = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, 0o600), True
        except OSError:
            draft = stack.enter_context(replacing(path))
            handle, unnamed = os.open(draft, os.O_CREAT | os.O_WRONLY, 0o600), False
        file = stack.enter_context(os.fdopen(handle, "wb"))
        yield file
        file.flush()
        os.fsync(handle)
        if unnamed:
            # Only with a folder's descriptor does Python ask the kernel to follow the link.
            os.link(f"/proc/self/fd/{handle}", path, src_dir_fd=handle)
    sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    """Put a folder's new names on disk, so that they outlast a power cut."""
    try:
        handle = os.open(folder, os.O_RDONLY)
    except PermissionError:  # A drop box, which may be written and not read.
        return
    try:
        os.fsync(handle)
    finally:
        os.close(handle)


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """Let SIGTERM and SIGHUP run clean-up code, as Ctrl-C does, unless they are handled already."""

    def leave(number: int, _frame: object) -> None:
        raise SystemExit(128 + number)

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGTERM, signal.SIGHUP):
                if signal.getsignal(number) == signal.SIG_DFL:
                    stack.callback(signal.signal, number, signal.signal(number, leave))
        yield
