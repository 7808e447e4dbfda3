"""A job and its answer, as they travel between processes. Run as a module, this is the worker that answers them."""

import os
import pickle
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import IO, Any

from reportgen.core.errors import ReportgenError
from reportgen.runner.tuning import tune_memory

_LENGTH_BYTES = 8


class JobError(ReportgenError):
    """A job gave no result: it failed, ran out of time or lost its worker."""


def explain(error: BaseException) -> str:
    """Any error as a message with no traceback. One that is our fault says where it arose."""
    if isinstance(error, ReportgenError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory. Use fewer rows, columns or --jobs."
    place, trace = "", error.__traceback__
    while trace:
        module = trace.tb_frame.f_globals.get("__name__", "")
        if module.startswith("reportgen."):
            place = f" in {module}, line {trace.tb_lineno}"
        trace = trace.tb_next
    return f"Unexpected {type(error).__name__}{place}: {error}. This is a fault in reportgen; please report it."


def pack(function: Callable[..., object], *arguments: object) -> bytes:
    return pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL)


def unpack(answer: bytes) -> Any:
    result, problem = pickle.loads(answer)
    if problem is not None:
        raise JobError(problem)
    return result


def send(stream: IO[bytes], message: bytes) -> None:
    stream.write(len(message).to_bytes(_LENGTH_BYTES))
    stream.write(message)
    stream.flush()


def receive(stream: IO[bytes]) -> bytes:
    length = int.from_bytes(stream.read(_LENGTH_BYTES))
    message = stream.read(length)
    if not message or len(message) < length:
        raise EOFError
    return message


def _answer(job: bytes) -> bytes:
    try:
        function, arguments = pickle.loads(job)
        return pickle.dumps((function(*arguments), None), pickle.HIGHEST_PROTOCOL)
    except Exception as error:
        return pickle.dumps((None, explain(error)))


def _listen(jobs: IO[bytes], inbox: SimpleQueue[bytes]) -> None:
    """The pipe closes when the coordinator ends, however it ends, so no worker outlives its run."""
    try:
        while True:
            inbox.put(receive(jobs))
    finally:
        os._exit(0)


def _serve() -> None:
    jobs, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # On Windows, numpy's and scipy's libraries examine standard input as they load, and wait behind any read of it.
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)  # whatever a library prints must not be taken for an answer
    tune_memory()
    inbox: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(jobs, inbox), daemon=True).start()
    while True:
        send(answers, _answer(inbox.get()))


if __name__ == "__main__":
    _serve()
