"""The table and the config that the features are timed on."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from cost import REPORTGEN

ROWS = 20_000
FORMULA = "sales ~ price + log(visits) + promotion"
RUN = [REPORTGEN, "run", "config.yaml"]
CHECK = [REPORTGEN, "check", "config.yaml"]


# Writes its files in a folder, at a scale of 1 or 10, and gives the command to time there.
Feature = Callable[[Path, int], list[object]]


def table(rows: int, stores: int = 50) -> pd.DataFrame:
    """Sales whose spread grows with the visits, so that every run has a fault to trace and mend."""
    rng = np.random.default_rng(rows)
    price, visits, promotion = rng.normal(20, 3, rows), rng.lognormal(5, 0.5, rows), rng.choice(["no", "yes"], rows)
    sales = 90 - price + 8 * np.log(visits) + 4 * (promotion == "yes") + rng.normal(0, visits / 50)
    store = np.char.add("store-", (rng.permutation(rows) % stores).astype(str))
    columns = {"sales": sales, "price": price, "visits": visits, "promotion": promotion, "store": store}
    return pd.DataFrame(columns).round(3).assign(hour=range(rows))


def configure(folder: Path, frame: pd.DataFrame | None, model: dict[str, object] | None = None, **keys: object) -> None:
    if frame is not None:
        frame.to_csv(folder / "data.csv", index=False)
    config = {"data": "data.csv", "models": [{"formula": FORMULA} | (model or {})]} | keys
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
