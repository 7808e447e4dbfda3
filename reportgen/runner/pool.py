"""Warm worker processes. A job that crashes, hangs or is killed costs its own result and no other.

Each worker is a fresh interpreter and not a fork, so it is safe beside a notebook's threads, needs no
`__main__` guard in the caller's script, and is the same on every system.
"""

import math
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Protocol, TypeVar

from reportgen.core.wording import number
from reportgen.runner.jobs import JobError, explain, pack, receive, send, unpack
from reportgen.runner.tuning import ONE_BLAS_THREAD

Item = TypeVar("Item")
Result = TypeVar("Result")

_NOTHING = pack(int)  # a job that does nothing
_SECONDS_TO_WARM_UP = 120  # beyond the job's own limit


class Worker(Protocol):
    def call(self, job: bytes, limit: float) -> bytes:
        """The answer to a packed job, or JobError."""

    def stop(self) -> None:
        """End the worker for good, from any thread."""


class Process:
    """A worker on this machine. It starts at once with its `warm_up` job, and is replaced when it dies."""

    def __init__(self, warm_up: bytes = _NOTHING, folder: Path | None = None) -> None:
        self._warm_up, self._folder = warm_up, folder
        self._stopped = False
        self._start()

    def _start(self) -> None:
        modules = os.pathsep.join(map(os.path.abspath, sys.path))
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", "reportgen.runner.jobs"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | ONE_BLAS_THREAD | {"OMP_NUM_THREADS": "1", "PYTHONPATH": modules},
            cwd=self._folder,
            # Ctrl-C is for the coordinator, which then stops its workers. The second line says so to Windows.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        assert self._child.stdin and self._child.stdout
        self._jobs, self._answers = self._child.stdin, self._child.stdout
        self._warm = False
        send(self._jobs, self._warm_up)

    def call(self, job: bytes, limit: float) -> bytes:
        if self._child.poll() is not None and not self._stopped:
            self._reap()
            self._start()
        if not self._warm:
            with self._watched(limit + _SECONDS_TO_WARM_UP):
                receive(self._answers)  # a failure here recurs in the job, which reports it
            self._warm = True
        with self._watched(limit):
            send(self._jobs, job)
            return receive(self._answers)

    @contextmanager
    def _watched(self, limit: float) -> Iterator[None]:
        child, late = self._child, threading.Event()

        def expire() -> None:
            late.set()
            child.kill()

        timer = threading.Timer(min(limit, threading.TIMEOUT_MAX), expire)
        timer.daemon = True
        timer.start()
        try:
            yield
        except (EOFError, OSError):
            self._reap()
            if not late.is_set():
                advice = "most often for want of memory. Try fewer --jobs."
                raise JobError(f"Its worker was killed (status {child.returncode}), {advice}") from None
        finally:
            timer.cancel()
        if late.is_set():
            self._reap()
            raise JobError(f"It ran past the time limit of {number(limit)} s. See `time_limit`.")

    def stop(self) -> None:
        self._stopped = True
        self._reap()

    def _reap(self) -> None:
        self._child.kill()
        self._child.wait()
        for pipe in (self._jobs, self._answers):
            with suppress(OSError):
                pipe.close()


class Pool:
    """Workers that take jobs from one queue. With none, a job runs in this process as it is submitted."""

    def __init__(self) -> None:
        self.workers: list[Worker] = []
        self._queue: SimpleQueue[tuple[Future[Any], bytes, float] | None] = SimpleQueue()
        self._closed = False

    def add(self, *workers: Worker) -> None:
        self.workers += workers
        for worker in workers:
            threading.Thread(target=self._feed, args=(worker,), daemon=True).start()

    def submit(self, function: Callable[..., Result], *arguments: object, limit: float = math.inf) -> Future[Result]:
        """The future gives the function's result or raises JobError."""
        future: Future[Result] = Future()
        if self.workers:
            self._queue.put((future, pack(function, *arguments), limit))
        else:
            _settle(future, function, *arguments)
        return future

    def each(
        self, function: Callable[[Item], Result], items: Iterable[Item], limit: float = math.inf
    ) -> Iterator[tuple[Item, Future[Result]]]:
        """Items with their finished futures, as they finish. Only a few items are made, or held, at a time."""
        waiting = iter(items)
        running: dict[Future[Result], Item] = {}
        while True:
            for item in islice(waiting, 2 * len(self.workers) + 1 - len(running)):
                running[self.submit(function, item, limit=limit)] = item
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future

    def close(self) -> None:
        self._closed = True
        for worker in self.workers:
            self._queue.put(None)
            worker.stop()

    def _feed(self, worker: Worker) -> None:
        def run(job: bytes, limit: float) -> Any:
            return unpack(worker.call(job, limit))

        while (entry := self._queue.get()) and not self._closed:
            future, job, limit = entry
            if future.set_running_or_notify_cancel():
                _settle(future, run, job, limit)


def _settle(future: Future[Result], function: Callable[..., Result], *arguments: object) -> None:
    try:
        future.set_result(function(*arguments))
    except Exception as error:
        future.set_exception(JobError(explain(error)))
