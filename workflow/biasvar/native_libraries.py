"""Configure native libraries: the thread pools of BLAS and OpenMP, and the memory allocator."""

import sys
from contextlib import AbstractContextManager
from functools import lru_cache

import numpy as np
from threadpoolctl import ThreadpoolController


def limit_native_threads() -> AbstractContextManager[object]:
    """Limit native thread pools to one thread; more would oversubscribe and reorder sums."""
    return get_threadpool_controller().limit(limits=1)


def get_threadpool_controller() -> ThreadpoolController:
    return _make_controller(len(sys.modules))


@lru_cache(maxsize=1)
def _make_controller(module_count: int) -> ThreadpoolController:
    """Scan the loaded libraries. That is slow, so it is cached until `module_count` changes."""
    return ThreadpoolController()


def raise_malloc_threshold() -> None:
    """Allocate and free a 30 MB block, which raises glibc's dynamic mmap and trim thresholds.

    glibc then keeps up to twice that much freed memory. Otherwise it returns each task's arrays to
    the kernel, and the page faults of the next task cost more than its fit.
    """
    np.empty(30_000_000, dtype=np.uint8)
