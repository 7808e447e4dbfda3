"""Passes over many rows, in parts that fit in the cache and are shared among the cores."""

import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from functools import cache
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# The parts do not depend on the machine, so neither does the rounding of their sums.
ROWS_AT_ONCE, CELLS_AT_ONCE = 2**16, 2**21
FEWEST_ROWS_TO_SHARE = 100_000
COLUMNS_LIKE_A_ROW = 10  # of a design, for the cost of a pass
MOST_THREADS = 4  # beyond these, memory is the limit


@cache
def usable_cores() -> int:
    """The cores that this process may run on, within its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return cores


def shared_out(work: Callable[[Item], Result], items: Sequence[Item], rows: int) -> list[Result]:
    """In threads, if the rows are many. numpy lets go of the interpreter while it works."""
    threads = min(usable_cores(), MOST_THREADS, len(items))
    if threads < 2 or rows < FEWEST_ROWS_TO_SHARE:
        return [work(item) for item in items]
    context = copy_context()  # it holds numpy's errstate
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(lambda item: context.copy().run(work, item), items))


def in_parts(work: Callable[[slice], Result], rows: int, columns: int = 1, size: int | None = None) -> list[Result]:
    size = size or max(min(ROWS_AT_ONCE, CELLS_AT_ONCE // max(columns, 1)), 32 * columns)
    parts = [slice(start, min(start + size, rows)) for start in range(0, rows or 1, size)]
    return shared_out(work, parts, rows * max(columns // COLUMNS_LIKE_A_ROW, 1))
