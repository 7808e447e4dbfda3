"""Loading a clean CSV of a million rows, against a bare pandas.read_csv: python benchmarks/speed/loading.py

Warm, both run in this process. Cold, `reportgen check` runs beside a script that imports pandas and reads the file.
Each time is the best of five.
"""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path
from timeit import repeat

import numpy as np
import pandas as pd
from cost import REPORTGEN, cost

from reportgen.analysis.inputs import load_inputs
from reportgen.config.load import load_config

ROWS = 1_000_000


def frames() -> dict[str, tuple[pd.DataFrame, dict]]:
    rng = np.random.default_rng(0)
    numbers = pd.DataFrame(rng.uniform(1, 99, (ROWS, 10)).round(4)).add_prefix("x").assign(y=rng.normal(size=ROWS))
    days = (np.datetime64("2020-01-01") + rng.integers(2000, size=ROWS)).astype(str)
    mixed = numbers.assign(region=rng.choice(["North", "South", "East", "West"], ROWS), day=days)
    labelled = mixed.assign(order=[f"A{k:07d}" for k in range(ROWS)])
    return {"numbers": (numbers, {}), "factor and dates": (mixed, {}), "and labels": (labelled, {"label": "order"})}


def ratio(ours: float, theirs: float) -> str:
    return f"{ours:.2f} s, pandas {theirs:.2f} s, {ours / theirs:.2f}x"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        data, config = Path(scratch, "data.csv"), Path(scratch, "config.yaml")
        for name, (frame, keys) in frames().items():
            frame.to_csv(data, index=False)
            config.write_text(json.dumps({"data": data.name, "models": [{"formula": "y ~ ."}], **keys}))
            calls = partial(load_inputs, load_config(config)), partial(pd.read_csv, data)
            commands = (
                [REPORTGEN, "check", config],
                [sys.executable, "-c", "import pandas; pandas.read_csv('data.csv')"],
            )
            warm = (min(repeat(call, number=1, repeat=5)) for call in calls)
            cold = (min(cost(command, data.parent).seconds for _ in range(5)) for command in commands)
            print(f"{name:17} warm {ratio(*warm)}   cold {ratio(*cold)}")


if __name__ == "__main__":
    main()
