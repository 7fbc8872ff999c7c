"""Has glibc hand freed memory back to the system, which it otherwise keeps. Elsewhere this does nothing."""

import ctypes

_M_MMAP_THRESHOLD = -3
_LARGE_BLOCK = 1 << 20


def trim() -> None:
    """Hand back whatever is free now."""
    if malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        malloc_trim(0)


def return_large_blocks() -> None:
    """From now on, hand back a large block as soon as it is freed.

    Left alone, glibc would keep room for one or two texts of the task file after a few reloads.
    """
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, _LARGE_BLOCK)
