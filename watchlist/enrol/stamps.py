"""Tells that a person's photo files are as they were at the last sync, without reading them."""

import hashlib
import time
from collections.abc import Iterable, Sequence

from watchlist.enrol.request import Picture

# A file written again within one tick of its file system's clock keeps its times. FAT's is 2 s.
_TICK_S = 2.0


def files_state(pictures: Sequence[Picture]) -> str | None:
    """Differs after any write to the files, even one that keeps their size and modification time.

    None if it cannot be trusted. Take it before reading them.
    """
    state = []
    for picture in pictures:
        if picture.content is not None:
            return None
        try:
            stat = picture.path.stat()
        except OSError:
            return None
        if stat.st_ctime > time.time() - _TICK_S:
            return None
        times = stat.st_mtime_ns, stat.st_ctime_ns
        state.append((str(picture.path), picture.face, stat.st_ino, stat.st_size, *times))
    return repr(state)


def stamp(state: str, photo_ids: Iterable[str]) -> str:
    """Says that files in this state gave these photos. It keeps no file's name."""
    return hashlib.sha256(repr((state, sorted(photo_ids))).encode()).hexdigest()[:32]
