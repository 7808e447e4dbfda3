"""Times whole cold runs and prints a table: python benchmarks/speed/run.py [NAME...] [--rounds N]

small, typical, batch, wide and large are timed in turns with peer.py; logistic, counts, panel and mixed with peer.R.
`groups` sets 400 groups against 40, and `rows` ten million rows against one million. Each is the best of the rounds.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from cost import REPORTGEN, cost
from workloads import OTHER_KINDS

HERE = Path(__file__).resolve().parent
OURS = [REPORTGEN, "run", "config.yaml"]
PYTHON_PEER, R_PEER = [sys.executable, HERE / "peer.py", "config.yaml"], ["Rscript", HERE / "peer.R", "config.yaml"]
PEERS = dict.fromkeys(("small", "typical", "batch", "wide", "large"), PYTHON_PEER) | dict.fromkeys(OTHER_KINDS, R_PEER)
GROWTH = {"groups": ("batch", "batch-x10"), "rows": ("tall", "tall-x10")}


def prepared(name: str, scratch: Path) -> Path:
    subprocess.run([sys.executable, HERE / "workloads.py", name, scratch / name], check=True)
    return scratch / name


def line(name: str, rounds: int, scratch: Path) -> str:
    if name in GROWTH:
        pair = [(OURS, prepared(size, scratch)) for size in GROWTH[name]]
    else:
        folder = prepared(name, scratch)
        pair = [(OURS, folder), (PEERS[name], folder)]
    first, second = map(min, zip(*([cost(*side) for side in pair] for _ in range(rounds)), strict=True))
    other, reading = ("ten times", "the time") if name in GROWTH else ("peer", "as fast")
    return f"{name:8} reportgen {first}   {other:9} {second}   {second.seconds / first.seconds:5.2f}x {reading}"


def main() -> None:
    known = [*PEERS, *GROWTH]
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
