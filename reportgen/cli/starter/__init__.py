"""A commented config for a data file, ready to run."""

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path

import yaml

from reportgen.analysis.inputs import load_inputs
from reportgen.cli.starter.labels import label_and_unit
from reportgen.cli.starter.roles import likely_focus, likely_predictors, likely_response, row_label
from reportgen.cli.starter.trial import Trial, tried
from reportgen.config.load import load_config
from reportgen.data.survey import Survey, survey
from reportgen.data.table import Column, ModelInput
from reportgen.formula.syntax import quote
from reportgen.formula.terms import parse_formula

_MOST_LISTED = 30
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

columns:  # how the report speaks of them; each may have a label, a unit, and a possible min and max
{labels}

models:
  - formula: {formula}
    {family}
    {focus}  # check: the predictor that your question is about; the rest are controls
    # where: {condition}  # keep only these rows
    # omit: [3, 17]  # leave rows out, by number or label
    # order: {order}  # time order, so that independence can be checked
    # errors: HC3  # classical, HC0 to HC3, HAC or cluster
    # predict: new_cases.csv

output:
  dir: out
  formats: [html, pdf, json]  # csv adds a table of each row's fit
"""


def starter_config(
    data_path: str | os.PathLike[str], formula: str | None = None, warn: Callable[[str], None] = lambda text: None
) -> str:
    """With no formula, one is guessed. `warn` hears why the model cannot be fitted, if that is so."""
    path = Path(data_path)
    found = survey(path, parse_formula(formula).variables if formula else ())
    label = row_label(found.columns)

    def trial_of(formula: str) -> Trial:
        return tried(load_inputs(load_config({"data": {"path": path, **found.keys}, "models": [formula]}))[0])

    trial = trial_of(formula) if formula else _guessed(found, path.name, trial_of)
    if trial.problem:
        warn(f"This config will not run until its model is changed. {trial.problem}")
    model = trial.model
    parsed = parse_formula(model.spec.formula, model.table.names)
    response = parsed.response.variables[0]
    focus = likely_focus([name for part in parsed.factors[1:] for name in part.variables])
    return _TEMPLATE.format(
        title=_scalar(path.name.partition(".")[0].replace("_", " ") or "Regression report"),
        data=_data(path, found.keys),
        label=f"label: {_scalar(label)}" if label else "# label: a_column",
        columns=_listing(found),
        labels="\n".join(_labelled(name, model) for name in parsed.variables[:_MOST_LISTED]),
        formula=_scalar(model.spec.formula) + ("" if formula else "  # check: a guess; the response is left of the ~"),
        family=_family(trial),
        focus=f"focus: {_scalar(focus, in_list=True)}" if focus else "# focus: a_column",
        condition=_scalar(_condition(response, model.table.values[response])),
        order=_scalar(next(iter(model.table.times), "a_column")),
    )


def _guessed(found: Survey, file: str, trial_of: Callable[[str], Trial]) -> Trial:
    """With as many of the likely predictors as can be fitted."""
    response = likely_response(found, file)
    predictors = likely_predictors(found.columns, response)
    while (trial := trial_of(f"{quote(response)} ~ {' + '.join(map(quote, predictors)) or 1}")).problem and predictors:
        predictors.pop()
    return trial


def _data(path: Path, keys: Mapping[str, object]) -> str:
    if not keys:
        return f" {_scalar(path.as_posix())}"
    lines = [f"{key}: {json.dumps(value, ensure_ascii=False)}  # check: {_ASSUMED[key]}" for key, value in keys.items()]
    return "\n  ".join(["", f"path: {_scalar(path.as_posix())}", *lines])


def _listing(found: Survey) -> str:
    lines = [f"#   {quote(name)}: {_described(column)}" for name, column in found.columns.items()]
    if len(lines) > _MOST_LISTED:
        lines[_MOST_LISTED:] = [f"#   and {len(lines) - _MOST_LISTED:,} more"]
    if found.faults:
        lines += ["# These cannot be used as they stand:", *(f"#   {fault}" for fault in found.faults[:_MOST_LISTED])]
    return "\n".join(map(_printable, lines))


def _described(column: Column) -> str:
    kind = f"text, {len(column.levels):,} different" if column.kind == "text" else f"{column.kind}s"
    return f"{kind}, {missing:,} missing" if (missing := column.missing.sum()) else kind


def _labelled(name: str, model: ModelInput) -> str:
    """A label that the file itself holds comes before its name."""
    label, unit = label_and_unit(name)
    keys = {"label": model.names.spec(name).label or label}
    if unit and model.table.values[name].kind == "number":
        keys["unit"] = unit
    return f"  {_scalar(name)}: {{{', '.join(f'{key}: {_scalar(text, in_list=True)}' for key, text in keys.items())}}}"


def _family(trial: Trial) -> str:
    if lines := [f"{key}: {value}" for key, value in trial.keys.items()]:
        return "\n    ".join([_printable(f"{lines[0]}  # check: {trial.why_family}"), *lines[1:]])
    return "# family: gaussian  # or binomial for a yes or no, poisson for counts, gamma for skewed amounts"


def _condition(name: str, column: Column) -> str:
    return f'{quote(name)} != "unknown"' if column.levels else f"{quote(name)} > 0"


def _printable(line: str) -> str:
    return "".join(filter(str.isprintable, line))


def _scalar(text: str, *, in_list: bool = False) -> str:
    """As one line of YAML, quoted if need be. Where a list may stand, a comma needs quotes too."""
    style = None if text.isprintable() else '"'
    dumped = yaml.safe_dump(
        [text] if in_list else text, allow_unicode=True, width=10**9, default_style=style, default_flow_style=True
    ).partition("\n")[0]
    return dumped[1:-1] if in_list else dumped
