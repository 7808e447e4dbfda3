"""Features that are timed on other kinds of model than a line, on many terms, or with a question to answer."""

from pathlib import Path

import numpy as np
import pandas as pd
from shop import FORMULA, ROWS, RUN, Feature, configure, table

RIGHT_SIDE = FORMULA.partition("~")[2]


def outcomes(rows: int, stores: int = 50, controls: int = 0) -> pd.DataFrame:
    """With a response for each family, each bent in the price, and with groups that are nested, crossed or chained."""
    frame, rng, place = table(rows, stores), np.random.default_rng(stores), np.arange(rows)
    groups = {"buyer": place // 8, "town": place // 200, "item": rng.integers(rows // 100, size=rows)}
    effects = sum(rng.normal(0, 0.3, rows)[codes] for codes in groups.values())
    linear = (frame.price - 20) ** 2 / 60 - frame.price / 20 + np.log(frame.visits) / 4 + (frame.promotion == "yes") / 3
    mean = np.exp(linear + effects)
    others = pd.DataFrame(rng.normal(size=(rows, controls))).add_prefix("control_")
    frame = frame.assign(
        **groups,
        courier=(place + 4) // 8,
        week=rng.integers(52, size=rows),
        margin=linear + effects + rng.normal(0, 0.5, rows),
        bought=rng.binomial(1, mean / (1 + mean)),
        offers=10,
        taken=rng.binomial(10, mean / (1 + mean)),
        orders=rng.poisson(mean),
        spent=rng.gamma(4, 10 * mean),
    )
    return pd.concat([frame, others], axis=1).round(3)


def model(response: str, more: str = "", stores: int = 50, controls: int = 0, **keys: object) -> Feature:
    def feature(folder: Path, scale: int) -> list[object]:
        others = "".join(f" + control_{k}" for k in range(controls))
        formula = f"{response} ~ {RIGHT_SIDE}{others} {more}"
        configure(folder, outcomes(ROWS * scale, stores, controls), {"formula": formula, **keys})
        return RUN

    return feature


def many_clusters(folder: Path, scale: int) -> list[object]:
    configure(folder, table(ROWS * scale, 10_000 * scale), {"cluster": "store", "errors": "cluster_jackknife"})
    return RUN


def pairs(folder: Path, scale: int) -> list[object]:
    configure(folder, table(ROWS, 6 * scale), {"formula": f"{FORMULA} + store", "focus": "store"})
    return RUN


def many_terms(kind: str) -> Feature:
    def feature(folder: Path, scale: int) -> list[object]:
        formula = FORMULA + "".join(f" + control_{k}" for k in range(20 * scale - 3))
        configure(folder, outcomes(ROWS, controls=20 * scale), {"formula": formula}, output={"formats": [kind]})
        return RUN

    return feature


def batch(folder: Path, scale: int) -> list[object]:
    keys = {"formula": f"bought ~ {RIGHT_SIDE}", "family": "binomial"}
    configure(folder, outcomes(5_000 * scale, 10 * scale), keys, by="store")
    return RUN


KINDS: dict[str, Feature] = {
    "binomial": model("bought", family="binomial"),
    "probit": model("bought", family="binomial", link="probit"),
    "quasibinomial": model("taken", family="quasibinomial", trials="offers"),
    **{family: model("orders", family=family) for family in ("poisson", "quasipoisson", "negative_binomial")},
    "gamma": model("spent", family="gamma"),
    "firth": model("bought", family="binomial", method="firth"),
    "binomial-HC3": model("bought", family="binomial", errors="HC3"),
    "poisson-HAC": model("orders", family="poisson", errors="HAC", order="hour"),
    "binomial-cluster": model("bought", family="binomial", cluster="town"),
    "10-clusters": model("margin", stores=10, cluster="store"),
    "10000-clusters": many_clusters,
    "50-controls": model("margin", controls=47, focus="promotion"),
    "binomial-controls": model("bought", controls=47, family="binomial", focus="promotion"),
    "6-levels-paired": pairs,
    "absorbed": model("margin", "| buyer + item + week", cluster="buyer"),
    "chained": model("margin", "| buyer + courier"),
    "poisson-absorbed": model("orders", "| buyer + item", family="poisson"),
    "nested": model("margin", "+ (1 | town/buyer)"),
    "crossed": model("margin", "+ (1 + price | buyer) + (1 | week)"),
    "docx-20-terms": many_terms("docx"),
    "xlsx-20-terms": many_terms("xlsx"),
    "10-logistic": batch,
}
