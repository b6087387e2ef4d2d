"""Has glibc give freed memory back. Other C libraries need no telling."""

import ctypes
import sys

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8
_MIB = 2**20


def keep_heaps_small() -> None:
    """Call it before any thread starts.

    Each write to the search index starts threads that use tens of megabytes for a moment. Left alone, glibc spreads
    them over eight heaps for each core, and every heap keeps the most that it ever held.
    """
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_ARENA_MAX, 2)
        # Above asyncio's read buffer, or each read from a socket would map and unmap one.
        mallopt(_MMAP_THRESHOLD, _MIB // 2)
        mallopt(_TRIM_THRESHOLD, 2 * _MIB)


def release_free_memory() -> None:
    """Left alone, glibc gives back only what is free at the end of a heap."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
