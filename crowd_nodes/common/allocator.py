"""Keeps the memory of one image for the next."""

from __future__ import annotations

import ctypes
import platform

# mallopt's M_TRIM_THRESHOLD, M_TOP_PAD and M_MMAP_THRESHOLD, in bytes. The last is the most that glibc takes.
_OPTIONS = {-1: 128 << 20, -2: 64 << 20, -3: 32 << 20}
# M_ARENA_MAX. Each arena keeps that much, and the threads of each reconnection would fill another.
_OPTIONS[-8] = 1


def keep_freed_memory() -> None:
    """For a process of our own, in which an image is copied several times on its way.

    glibc would hand each copy's pages back to the system, and to fetch them again takes longer than the copy.
    """
    if platform.libc_ver()[0] == "glibc":
        for option, value in _OPTIONS.items():
            ctypes.CDLL(None).mallopt(option, value)
