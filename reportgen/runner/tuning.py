"""How a process is set up for speed, and how its threads share what it has only one of."""

import gc
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# BLAS threads wait for one another at every call. On a busy machine that makes a fit many times slower.
# OMP_NUM_THREADS is not among these, as Arrow would then read a file on one core.
ONE_BLAS_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1")
# Imports and page layout make objects by the million and free few, so the collector's usual pace is wasted on them.
_OBJECTS_BETWEEN_COLLECTIONS = 500_000
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from glibc's malloc.h

# Held around all work in the caller's process. Libraries change its warning filters, BLAS threads and collector for a
# while and then put back what they found, which goes wrong if two threads overlap. Nor are fonts safe to share.
PROCESS_LOCK = threading.RLock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For a process that loaded numpy with no such setting, such as a notebook's."""
    with PROCESS_LOCK:
        if not os.environ.keys().isdisjoint(ONE_BLAS_THREAD):
            yield
            return
        from threadpoolctl import threadpool_limits

        with threadpool_limits(1, user_api="blas"):
            yield


def tune_memory() -> None:
    """Only for the command and its workers, since it cannot be undone."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if sys.platform == "linux":
        import ctypes

        # glibc gives each large array back to the kernel, which must then clear the pages again for the next one.
        if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
            mallopt(_M_MMAP_MAX, 0)
            mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
