"""The time and memory of one command, from a cold start."""

import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import NamedTuple

import psutil

REPORTGEN = Path(sys.executable).with_name("reportgen")


class Cost(NamedTuple):
    seconds: float
    largest: float  # megabytes, at the peak of the largest process
    total: float  # and of all processes together

    def __str__(self) -> str:
        return f"{self.seconds:6.2f} s {self.largest:5.0f} MB ({self.total:5.0f} in all)"


def cost(command: Sequence[object], folder: Path) -> Cost:
    samples = [[0]]

    def watch() -> None:
        while process.returncode is None:
            with suppress(psutil.Error):
                samples.append([one.memory_info().rss for one in (process, *process.children(recursive=True))])
            time.sleep(0.1)

    start = time.perf_counter()
    process = psutil.Popen([*map(str, command)], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    Thread(target=watch, daemon=True).start()
    errors = process.communicate()[1]
    if process.returncode:
        sys.exit(f"{command[0]} failed: {errors.decode()[-500:]}")
    return Cost(time.perf_counter() - start, max(map(max, samples)) / 1e6, max(map(sum, samples)) / 1e6)
