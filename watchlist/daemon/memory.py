"""Fits the C library's allocator to many threads that each hold a few large pictures."""

import ctypes

from watchlist.progress import CORES

# glibc's names for mallopt's settings.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
# Holds a 4K picture. A larger block gets fresh pages from the kernel each time, which is slow.
_LARGEST_REUSED_BYTES = 2**25


def reuse_freed_memory() -> None:
    """Let cameras use what others have freed. This must come before the threads start.

    By default glibc keeps eight heaps for each core, and each holds on to its own freed pictures.
    """
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(_M_ARENA_MAX, CORES)
    mallopt(_M_MMAP_THRESHOLD, _LARGEST_REUSED_BYTES)
    mallopt(_M_TRIM_THRESHOLD, 2 * _LARGEST_REUSED_BYTES)
