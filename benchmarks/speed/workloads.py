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


OTHER_KINDS = {
    "logistic": Size(1_000_000, 20),
    "counts": Size(1_000_000, 10),
    "panel": Size(2_000_000, 5),
    "mixed": Size(200_000, 5),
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


def inputs(size: Size, rng: np.random.Generator) -> pd.DataFrame:
    return pd.DataFrame({f"input_{k}": rng.uniform(2, 20, size.rows) for k in range(size.predictors)})


def save(table: pd.DataFrame, config: dict[str, object], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    table.round(4).to_csv(folder / "data.csv", index=False)
    (folder / "config.yaml").write_text(yaml.safe_dump(config, width=10_000))


def write_other_kind(name: str, folder: Path) -> None:
    """The counts vary too much for their family. The others lack a bend in the first input."""
    size, rng = OTHER_KINDS[name], np.random.default_rng(2026)
    table = inputs(size, rng)
    line = (table.to_numpy() - 11) @ rng.uniform(-0.04, 0.04, size.predictors)
    bent, formula = line + (table.input_0 - 11) ** 2 / 80, f"outcome ~ {' + '.join(table)}"
    if name == "logistic":
        table["outcome"], model = rng.binomial(1, 1 / (1 + np.exp(1 - bent))), {"family": "binomial"}
    elif name == "counts":
        table["outcome"], model = rng.negative_binomial(2, 2 / (2 + np.exp(1 + line))), {"family": "poisson"}
    else:
        people, places = size.rows // 20, size.rows // 400
        person, moved = rng.integers(people, size=size.rows), rng.random(size.rows) < 0.2
        place = np.where(moved, rng.integers(places, size=size.rows), person % places)
        outcome = (
            bent + rng.normal(size=people)[person] + rng.normal(size=places)[place] + rng.normal(0, 0.5, size.rows)
        )
        if name == "panel":
            model = {"formula": f"{formula} | person + place", "cluster": "person", "errors": "cluster"}
        else:
            outcome += rng.normal(0, 0.05, people)[person] * table.input_1
            model = {"formula": f"{formula} + (1 + input_1 | person) + (1 | place)"}
        table = table.assign(person=person, place=place, outcome=outcome)
    save(table, {"data": "data.csv", "models": [{"formula": formula} | model]}, folder)


def write(size: Size, folder: Path) -> None:
    rng = np.random.default_rng(2026)
    table = inputs(size, rng)
    right_side = " + ".join(table)
    signal = 100 + table.to_numpy() @ rng.uniform(0.2, 1, size.predictors)
    outcomes = {f"outcome_{k}": signal + noise(k, table.input_0.to_numpy(), rng) for k in range(size.models)}
    config: dict[str, object] = {"data": "data.csv", "models": [{"formula": f"{y} ~ {right_side}"} for y in outcomes]}
    table = pd.concat([table, pd.DataFrame(outcomes)], axis=1)
    if size.groups > 1:
        table["store"] = np.char.add("store-", (rng.permutation(size.rows) % size.groups).astype(str))
        config["by"] = "store"
    save(table, config, folder)


if __name__ == "__main__":
    name, folder = sys.argv[1], Path(sys.argv[2])
    if name in OTHER_KINDS:
        write_other_kind(name, folder)
    else:
        write(SIZES[name], folder)
