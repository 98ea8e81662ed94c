"""Returning the memory that a large table used to the operating system."""

import ctypes
import gc
import sys

import pyarrow as pa


def release_memory() -> None:
    """Free the pages that the allocators of Arrow and of glibc keep for reuse."""
    gc.collect()
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and (malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        malloc_trim(0)
