"""The time and memory of one command, from a cold start."""

import os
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
    cpu: float  # seconds, of all processes; a busy machine moves this much less
    largest: float  # megabytes, at the peak of the largest process
    total: float  # and of all processes together

    def __str__(self) -> str:
        return f"{self.seconds:6.2f} s (CPU {self.cpu:6.2f}) {self.largest:5.0f} MB ({self.total:5.0f} in all)"


def cost(command: Sequence[object], folder: Path) -> Cost:
    samples = [[0]]

    def watch() -> None:
        while process.returncode is None:
            with suppress(psutil.Error):
                samples.append([one.memory_info().rss for one in (process, *process.children(recursive=True))])
            time.sleep(min(0.1, (time.perf_counter() - start) / 20))

    start, cpu = time.perf_counter(), _children_cpu()
    process = psutil.Popen([*map(str, command)], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    Thread(target=watch, daemon=True).start()
    errors = process.communicate()[1]
    if process.returncode:
        sys.exit(f"{command[0]} failed: {errors.decode()[-500:]}")
    seconds, cpu = time.perf_counter() - start, _children_cpu() - cpu
    return Cost(seconds, cpu, max(map(max, samples)) / 1e6, max(map(sum, samples)) / 1e6)


def _children_cpu() -> float:
    times = os.times()
    return times.children_user + times.children_system
