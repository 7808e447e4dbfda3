"""A commented config for a data file, ready to run."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import yaml

from reportgen.analysis.inputs import load_inputs
from reportgen.config.load import load_config
from reportgen.core.errors import DataError
from reportgen.data.survey import Survey, survey
from reportgen.data.table import Column
from reportgen.data.times import is_time_name
from reportgen.formula.syntax import quote
from reportgen.formula.terms import parse_formula

_MOST_PREDICTORS = 5
_MOST_LEVELS = 12
_MOST_LISTED = 30
_IDENTIFIER = re.compile(r"(?i)(.*[ _.])?(id|code|zip|no)|.*(?-i:[a-z]I[dD])")
_ASSUMED = {
    "header_row": "no line seems to name the columns",
    "missing": "these stand among numbers, and seem to mean no value",
    "tables": "a second table seems to follow; `all` reads on",
    "totals": "a row named as a total does not add up; `keep` takes it as data",
}

_TEMPLATE = """\
# Run with: reportgen run THIS_FILE. Paths are relative to this file.
title: {title}
data:{data}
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
    found = survey(path, parse_formula(formula).variables if formula else ())
    label = next((name for name, column in found.columns.items() if _names_rows(column)), None)
    keys = {"data": {"path": path, **found.keys}, "label": label}
    formula = formula or _guessed_formula(found, path)
    model = load_inputs(load_config({**keys, "models": [{"formula": formula}]}))[0]
    listing = [f"#   {quote(name)}: {_described(column)}" for name, column in found.columns.items()]
    if len(listing) > _MOST_LISTED:
        listing[_MOST_LISTED:] = [f"#   and {len(listing) - _MOST_LISTED:,} more"]
    if found.faults:
        listing += ["# These cannot be used as they stand:", *(f"#   {fault}" for fault in found.faults[:_MOST_LISTED])]
    response = parse_formula(formula).response.variables[0]
    return _TEMPLATE.format(
        title=_scalar(path.name.partition(".")[0].replace("_", " ") or "Regression report"),
        data=_data(path, found.keys),
        label=f"label: {_scalar(label)}" if label else "# label: a_column",
        columns="\n".join("".join(filter(str.isprintable, line)) for line in listing),
        response=_scalar(response),
        formula=_scalar(formula),
        condition=_scalar(f"{quote(response)} > 0"),
        order=_scalar(next(iter(model.table.times), "a_column")),
    )


def _data(path: Path, keys: Mapping[str, object]) -> str:
    if not keys:
        return f" {_scalar(path.as_posix())}"
    lines = [f"{key}: {json.dumps(value, ensure_ascii=False)}  # check: {_ASSUMED[key]}" for key, value in keys.items()]
    return "\n  ".join(["", f"path: {_scalar(path.as_posix())}", *lines])


def _guessed_formula(found: Survey, path: Path) -> str:
    columns = found.columns
    useful = [name for name, column in columns.items() if _can_explain(column) and not _IDENTIFIER.fullmatch(name)]
    numbers = [name for name in useful if columns[name].kind == "number"]
    measures = [name for name in numbers if not is_time_name(name)]
    if found.faults and not measures:
        raise DataError("\n".join(f"{path.name}, {fault}" for fault in found.faults[:_MOST_PREDICTORS]))
    if not numbers:
        raise DataError(f"{path.name} has no column of numbers that could be a response. Give one with --formula.")
    response, chosen = (measures or numbers)[-1], list[str]()
    complete = ~columns[response].missing
    room = min(_MOST_PREDICTORS, max(1, complete.sum() // 10))
    for name in sorted(useful, key=lambda name: columns[name].kind != "number"):
        left = complete & ~columns[name].missing
        enough = left.sum() > max(len(left) / 2, 2) and np.ptp(columns[response].values[left])
        if name != response and len(chosen) < room and enough:
            chosen.append(name)
            complete = left
    if not chosen and complete.sum() > 2:  # a time may do, even if it only counts the rows
        chosen = [name for name in columns if is_time_name(name) and name != response and not columns[name].levels][:1]
    return f"{quote(response)} ~ {' + '.join(map(quote, chosen)) or 1}"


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
