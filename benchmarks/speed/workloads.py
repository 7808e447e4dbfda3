"""Writes a workload's data.csv and config.yaml: python workloads.py NAME FOLDER"""

import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import yaml


class Size(NamedTuple):
    rows: int
    predictors: int
    models: int = 1
    groups: int = 1


SIZES = {
    "small": Size(50, 1),
    "typical": Size(5_000, 8, models=5),
    "batch": Size(20_000, 4, models=2, groups=40),
    "wide": Size(20_000, 200),
    "large": Size(1_000_000, 20),
    "batch-x10": Size(200_000, 4, models=2, groups=400),
    "tall": Size(1_000_000, 10),
    "tall-x10": Size(10_000_000, 10),
}


def noise(model: int, driver: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Three models in five have a fault, so that remedies are part of the work: a fan, a bend and heavy tails."""
    plain = rng.standard_normal(len(driver))
    match model % 5:
        case 0:
            return plain * driver / 4
        case 2:
            return plain + (driver - driver.mean()) ** 2 / 25
        case 3:
            return rng.standard_t(3, len(driver))
    return plain


def write(size: Size, folder: Path) -> None:
    rng = np.random.default_rng(2026)
    table = pd.DataFrame({f"input_{k}": rng.uniform(2, 20, size.rows) for k in range(size.predictors)})
    right_side = " + ".join(table)
    signal = 100 + table.to_numpy() @ rng.uniform(0.2, 1, size.predictors)
    outcomes = {f"outcome_{k}": signal + noise(k, table.input_0.to_numpy(), rng) for k in range(size.models)}
    config: dict[str, object] = {"data": "data.csv", "models": [{"formula": f"{y} ~ {right_side}"} for y in outcomes]}
    table = pd.concat([table, pd.DataFrame(outcomes)], axis=1).round(4)
    if size.groups > 1:
        table["store"] = np.char.add("store-", (rng.permutation(size.rows) % size.groups).astype(str))
        config["by"] = "store"
    folder.mkdir(parents=True, exist_ok=True)
    table.to_csv(folder / "data.csv", index=False)
    (folder / "config.yaml").write_text(yaml.safe_dump(config))


if __name__ == "__main__":
    write(SIZES[sys.argv[1]], Path(sys.argv[2]))
