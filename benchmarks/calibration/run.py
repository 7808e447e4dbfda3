"""How often the diagnosis is right on the simulated families.

usage: python -m benchmarks.calibration.run [REPEATS] [SEED] [FAMILY...]
"""

import sys
import zlib

import numpy as np
import pandas as pd

import reportgen
from benchmarks.calibration import other_kinds  # noqa: F401  it adds its families
from benchmarks.calibration.families import FAMILIES, Model

SPARE_ROWS = 3  # good rows that may be named beside the bad ones, or a twentieth of those


def models(name: str, repeats: int, seed: int, most_rows: float = np.inf):
    make, sizes = FAMILIES[name]
    for n in sizes:
        for repeat in range(repeats if n <= most_rows else 0):
            yield make(np.random.default_rng([seed, zlib.crc32(name.encode()), n, repeat]), n)


def outcome(model: Model) -> dict:
    result = reportgen.diagnose(model.formula, model.frame, **model.keys).to_dict()
    causes, faults = set(result["causes"]), [set(fault.split("|")) for fault in model.faults]
    named = {row["row"] for check in ("outliers", "influence") for row in result["checks"][check]["rows"]}
    spare = max(SPARE_ROWS, len(model.bad_rows) / 20)
    rows_right = not model.bad_rows or (named >= set(model.bad_rows) and len(named) <= len(model.bad_rows) + spare)
    # The wrong shape of errors, alone, has no honest cure. Overlap is mended only by giving up part of the question.
    curable = set().union(*faults) - {"collinearity"} if faults != [{"normality"}] else None
    left = set(result["remedies"][0]["causes_after"]) if result["remedies"] else curable
    return {
        "sound": not faults,
        "right": all(causes & fault for fault in faults) and causes <= set().union(*faults) and rows_right,
        "missed": bool(faults) and not causes,
        "hint": any(check["hint"] for check in result["checks"].values()),
        "cured": float(curable.isdisjoint(left)) if curable else np.nan,
    }


def table(names, repeats: int, seed: int, most_rows: float = np.inf) -> pd.DataFrame:
    return pd.DataFrame(
        {"family": name, **outcome(m)} for name in names for m in models(name, repeats, seed, most_rows)
    )


def main(repeats: str = "20", seed: str = "0", *names: str) -> None:
    found = table(names or FAMILIES, int(repeats), int(seed))
    by_family = found.groupby("family", sort=False)[["right", "cured"]].mean()
    print(by_family.to_string(float_format="{:.0%}".format, na_rep="-"))
    sound, faulty = found[found.sound], found[~found.sound]
    print(
        f"seed {seed}: {len(sound)} sound models, false alarms {1 - sound.right.mean():.1%}, hints "
        f"{sound.hint.mean():.0%}; {len(faulty)} faulty, exact {faulty.right.mean():.1%}, called sound "
        f"{faulty.missed.mean():.1%}, cured {faulty.cured.mean():.1%}; worst family {by_family.right.min():.0%}"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
