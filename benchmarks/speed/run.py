"""Times whole cold runs and prints a table: python benchmarks/speed/run.py [NAME...] [--rounds N]

small, typical, batch, wide and large are timed in turns with peer.py. `groups` sets 400 groups against 40, and `rows`
ten million rows against one million. Each time is the best of the rounds.
Memory is the peak of all of a run's processes together.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import NamedTuple

import psutil

HERE = Path(__file__).parent
OURS = [Path(sys.executable).with_name("reportgen"), "run", "--quiet"]
PEER = [sys.executable, HERE / "peer.py"]
AGAINST_PEER = ("small", "typical", "batch", "wide", "large")
GROWTH = {"groups": ("batch", "batch-x10"), "rows": ("tall", "tall-x10")}


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:7.2f} s {self.megabytes:6.0f} MB"


def cost(command: list[object], config: Path) -> Cost:
    sizes = [0]

    def watch(process: psutil.Popen) -> None:
        while process.returncode is None:
            with suppress(psutil.Error):
                sizes.append(sum(one.memory_info().rss for one in (process, *process.children(recursive=True))))
            time.sleep(0.2)

    start = time.perf_counter()
    process = psutil.Popen([*map(str, command), str(config)])
    Thread(target=watch, args=(process,), daemon=True).start()
    process.communicate()
    if process.returncode:
        sys.exit(f"{command[0]} failed on {config}")
    return Cost(time.perf_counter() - start, max(sizes) / 1e6)


def prepared(name: str, scratch: Path) -> Path:
    subprocess.run([sys.executable, HERE / "workloads.py", name, scratch / name], check=True)
    return scratch / name / "config.yaml"


def line(name: str, rounds: int, scratch: Path) -> str:
    if name in GROWTH:
        pair = [(OURS, prepared(size, scratch)) for size in GROWTH[name]]
    else:
        config = prepared(name, scratch)
        pair = [(OURS, config), (PEER, config)]
    first, second = map(min, zip(*([cost(*side) for side in pair] for _ in range(rounds)), strict=True))
    other, reading = ("ten times", "the time") if name in GROWTH else ("peer", "as fast")
    return f"{name:8} reportgen {first}   {other:9} {second}   {second.seconds / first.seconds:5.2f}x {reading}"


def main() -> None:
    known = [*AGAINST_PEER, *GROWTH]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(known)}; by default all")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"there is no workload {', '.join(unknown)}")
    for name in options.names or known:
        with tempfile.TemporaryDirectory() as scratch:
            print(line(name, options.rounds, Path(scratch)), flush=True)


if __name__ == "__main__":
    main()
