"""Times each feature at a usual size and at ten times that: python benchmarks/speed/features.py [NAME...] [--python]

Each is one cold run on 20,000 and on 200,000 rows, unless its name says what else grows. It writes HTML, PDF and JSON,
except that the readers are timed with `check`, or through Python with JSON alone.
"""

import argparse
import sqlite3
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import pandas as pd
import pyreadstat
from cost import REPORTGEN, Cost, cost
from kinds import KINDS
from shop import CHECK, FORMULA, ROWS, RUN, Feature, configure, table

JSON_ONLY, CSV_ONLY = ([*RUN, "--formats", kind] for kind in ("json", "csv"))
THROUGH_PYTHON = [(RUN, None), (CHECK, ["json"]), (JSON_ONLY, ["json"]), (CSV_ONLY, ["csv"])]


def by_rows(command: list[object] = RUN, **model: object) -> Feature:
    def feature(folder: Path, scale: int) -> list[object]:
        configure(folder, table(ROWS * scale), model)
        return command

    return feature


def reader(suffix: str, write: Callable[[pd.DataFrame, Path], object]) -> Feature:
    def feature(folder: Path, scale: int) -> list[object]:
        path = folder / f"data.{suffix}"
        write(table(ROWS * scale), path)
        query = {"url": f"sqlite:///{path}", "sql": "select * from sales"}
        configure(folder, None, data=query if suffix == "db" else path.name)
        return CHECK

    return feature


def dates(folder: Path, scale: int) -> list[object]:
    frame = table(ROWS * scale)
    frame["hour"] = pd.date_range("2001-01-01", periods=len(frame), freq="h").strftime("%d/%m/%Y %H:%M")
    configure(folder, frame, {"order": "hour"})
    return CHECK


def to_sqlite(frame: pd.DataFrame, path: Path) -> None:
    with closing(sqlite3.connect(path)) as db:
        frame.to_sql("sales", db, index=False)


def levels(folder: Path, scale: int) -> list[object]:
    configure(folder, table(ROWS, stores=50 * scale), {"formula": f"{FORMULA} + store"})
    return RUN


def clusters(folder: Path, scale: int) -> list[object]:
    configure(folder, table(ROWS * scale, stores=1_000 * scale), {"cluster": "store"})
    return RUN


def predictions(folder: Path, scale: int) -> list[object]:
    table(10_000 * scale).to_csv(folder / "cases.csv", index=False)
    configure(folder, table(ROWS), {"predict": "cases.csv"})
    return RUN


def models(folder: Path, scale: int) -> list[object]:
    each = [{"formula": FORMULA, "where": f'store != "store-{k}"'} for k in range(10 * scale)]
    configure(folder, table(2_000, stores=100), models=each)
    return RUN


def history(folder: Path, scale: int) -> list[object]:
    """One recorded run, copied 500 or 5,000 times."""
    configure(folder, table(ROWS), history="history")
    cost(RUN, folder)
    with closing(sqlite3.connect(folder / "history/history.sqlite")) as db, db:
        _, *run = db.execute("SELECT * FROM runs").fetchone()
        db.executemany(f"INSERT INTO runs VALUES (NULL{', ?' * len(run)})", [run] * 500 * scale)
    configure(folder, table(ROWS + 1), history="history")
    return RUN


def python(code: str) -> list[object]:
    return [sys.executable, "-c", f"import reportgen; {code}"]


FEATURES: dict[str, Feature] = {
    "csv": reader("csv", lambda frame, path: frame.to_csv(path, index=False)),
    "csv-comma": reader("csv", lambda frame, path: frame.to_csv(path, index=False, sep=";", decimal=",")),
    "csv-dates": dates,
    "csv-gzip": reader("csv.gz", lambda frame, path: frame.to_csv(path, index=False)),
    "excel": reader("xlsx", lambda frame, path: frame.to_excel(path, index=False)),
    "parquet": reader("parquet", pd.DataFrame.to_parquet),
    "feather": reader("feather", pd.DataFrame.to_feather),
    "json-lines": reader("jsonl", lambda frame, path: frame.to_json(path, orient="records", lines=True)),
    "json": reader("json", lambda frame, path: frame.to_json(path, orient="records")),
    "stata": reader("dta", lambda frame, path: frame.to_stata(path, write_index=False)),
    "spss": reader("sav", pyreadstat.write_sav),
    "sas": reader("xpt", pyreadstat.write_xport),
    "sqlite": reader("db", to_sqlite),
    **{method: by_rows(method=method) for method in ("ols", "huber", "mm", "ransac", "pcr")},
    "gls": by_rows(method="gls", order="hour"),
    "weights": by_rows(weights="1 / visits^2"),
    "HC3": by_rows(errors="HC3"),
    "HAC": by_rows(errors="HAC", order="hour"),
    "cluster": clusters,
    "curves": by_rows(formula="sales ~ poly(price, 3) * promotion + bs(visits, df=5)"),
    **KINDS,
    "50-levels": levels,
    "10000-cases": predictions,
    "10-models": models,
    "500-runs": history,
    "json-only": by_rows(JSON_ONLY),
    "row-table": by_rows(CSV_ONLY),
    "init": by_rows([REPORTGEN, "init", "data.csv"]),
    "help": by_rows([REPORTGEN, "--help"]),
    "diagnose": by_rows(python(f"import pandas; reportgen.diagnose({FORMULA!r}, pandas.read_csv('data.csv'))")),
}


def timed(name: str, scale: int, through_python: bool) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        command = FEATURES[name](Path(folder), scale)
        for equivalent, formats in THROUGH_PYTHON if through_python else ():
            if command == equivalent:
                command = python(f"raise SystemExit(reportgen.run('config.yaml', formats={formats}).status)")
        return cost(command, Path(folder))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(FEATURES)}; by default all")
    parser.add_argument("--python", action="store_true", help="call reportgen.run in place of the command")
    options = parser.parse_args()
    if unknown := set(options.names) - set(FEATURES):
        parser.error(f"there is no feature {', '.join(unknown)}")
    for name in options.names or FEATURES:
        first, second = (timed(name, scale, options.python) for scale in (1, 10))
        print(f"{name:18} {first}   ten times {second}   {second.seconds / first.seconds:5.2f}x the time", flush=True)


if __name__ == "__main__":
    main()
