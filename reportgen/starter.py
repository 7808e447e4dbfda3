"""A commented config for a data file, ready to run."""

import os
import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import yaml

from reportgen.config.load import load_config
from reportgen.config.settings import DataSource
from reportgen.data.columns import to_column
from reportgen.data.opened import BadCell
from reportgen.data.reading import header_of, open_source, read_cells
from reportgen.data.table import Column
from reportgen.errors import DataError
from reportgen.formula.syntax import quote
from reportgen.formula.terms import parse_formula
from reportgen.inputs import load_inputs

_MOST_PREDICTORS = 5
_MOST_LEVELS = 12
_MOST_LISTED = 30
_IDENTIFIER = re.compile(r"(?i)(.*[ _.])?(id|code|zip|no)|.*(?-i:[a-z]I[dD])")

_TEMPLATE = """\
# Run with: reportgen run THIS_FILE. Paths are relative to this file.
title: {title}
data: {data}
{label}  # names the rows in plots and sentences

# The columns:
{columns}

# columns:  # how the report speaks of them
#   {response}: {{label: A name for readers, unit: kg, min: 0}}

models:
  - formula: {formula}
    # where: {condition}  # keep only these rows
    # omit: [3, 17]  # leave rows out, by number or label
    # order: {order}  # time order, so that independence can be checked
    # errors: HC3  # classical, HC0 to HC3, HAC or cluster
    # predict: new_cases.csv

output:
  dir: out
  formats: [html, pdf, json]  # csv adds a table of each row's fit
"""


def starter_config(data_path: str | os.PathLike[str], formula: str | None = None) -> str:
    """With no formula, the last column of numbers is explained by a few of the others."""
    path = Path(data_path)
    columns = _usable_columns(path, parse_formula(formula).variables if formula else ())
    formula = formula or _guessed_formula(columns, path)
    parsed = parse_formula(formula)
    label = next((name for name, column in columns.items() if _names_rows(column)), None)
    model = load_inputs(load_config({"data": path, "label": label, "models": [{"formula": formula}]}))[0]
    listing = [f"#   {quote(name)}: {_described(column)}" for name, column in list(columns.items())[:_MOST_LISTED]]
    response = parsed.response.variables[0]
    return _TEMPLATE.format(
        title=_scalar(path.name.partition(".")[0].replace("_", " ") or "Regression report"),
        data=_scalar(path.as_posix()),
        label=f"label: {_scalar(label)}" if label else "# label: a_column",
        columns="\n".join(listing + [f"#   and {len(columns) - _MOST_LISTED:,} more"] * (len(columns) > _MOST_LISTED)),
        response=_scalar(response),
        formula=_scalar(formula),
        condition=_scalar(f"{quote(response)} > 0"),
        order=_scalar(model.table.source.likely_order or "a_column"),
    )


def _usable_columns(path: Path, hints: tuple[str, ...]) -> dict[str, Column]:
    source = DataSource(path)
    opened = open_source(source, hints, Path.cwd())
    header = header_of(opened)
    wanted = {
        k: False for k in header.named if header.names[k].isprintable() and len(header.find(header.names[k])) == 1
    }
    columns = {}
    for k, cells in read_cells(opened, source, wanted or {0: False}).items():
        with suppress(BadCell):
            columns[header.names[k]] = to_column(cells, "any", source, opened, k)[0]
    return columns


def _guessed_formula(columns: dict[str, Column], path: Path) -> str:
    useful = [name for name, column in columns.items() if _can_explain(column) and not _IDENTIFIER.fullmatch(name)]
    numbers = [name for name in useful if columns[name].kind == "number"]
    if not numbers:
        raise DataError(f"{path.name} has no column of numbers that could be a response. Give one with --formula.")
    predictors = [name for name in useful if name != numbers[-1]]
    room = min(_MOST_PREDICTORS, max(1, len(columns[numbers[-1]].values) // 10))
    chosen = sorted(predictors, key=lambda name: columns[name].kind != "number")[:room]
    return f"{quote(numbers[-1])} ~ {' + '.join(map(quote, chosen)) or 1}"


def _can_explain(column: Column) -> bool:
    """Not a constant, a row counter, an identifier or a column that is mostly empty."""
    values = column.values[~column.missing]
    if 2 * len(values) <= len(column.values) or not np.ptp(values):
        return False
    if column.kind == "text":
        return len(column.levels) <= min(_MOST_LEVELS, len(values) // 3)
    return not (values[0] in (0, 1) and (np.diff(values) == 1).all())


def _names_rows(column: Column) -> bool:
    return column.kind == "text" and len(column.levels) == len(column.values)


def _described(column: Column) -> str:
    kind = f"text, {len(column.levels):,} different" if column.kind == "text" else f"{column.kind}s"
    return f"{kind}, {missing:,} missing" if (missing := column.missing.sum()) else kind


def _scalar(text: str) -> str:
    """As one line of YAML, quoted if need be."""
    style = None if text.isprintable() else '"'
    return yaml.safe_dump(text, allow_unicode=True, width=10**9, default_style=style).partition("\n")[0]
