"""Steps that Ctrl-C and SIGTERM must not cut in two."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A first signal takes effect when the block ends, and a second at once."""
    handled_here = threading.current_thread() is threading.main_thread()
    stops = (signal.SIGINT, signal.SIGTERM) if handled_here else ()
    usual = {number: handler for number in stops if (handler := signal.getsignal(number)) is not None}
    held: list[int] = []

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def hold(number: int, _: object) -> None:
        held.append(number)
        restore()

    for number in usual:
        signal.signal(number, hold)
    try:
        yield
    finally:
        restore()
        if held:
            signal.raise_signal(held[0])
