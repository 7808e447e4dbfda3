"""A guess at which column is the response and which explain it, from their names and kinds.

It never looks at how strongly two columns go together: a question that is picked for its answer has no honest range.
"""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from reportgen.core.errors import DataError
from reportgen.data.survey import Survey
from reportgen.data.table import Column
from reportgen.data.times import is_time_name

_MOST_PREDICTORS = 5
_MOST_LEVELS = 12
_ROWS_FOR_A_PREDICTOR = 10
_IDENTIFIER = re.compile(r"(?i)(.*[ _.])?(id|code|zip|no|rownames|subject)|.*(?-i:[a-z]I[dD])")
_OUTCOME = re.compile(r"(?i)y|(.*[ _.])?(outcome|response|result|target|success|survived|died|churn(ed)?|converted)")
_TREATMENT = re.compile(r"(?i)(.*[ _.])?(treat(ed|ment)?|trt|arm|dose|drug|condition|intervention|variant)")
_TRAIT = re.compile(r"(?i)(.*[ _.])?(sex|gender|male|female|age|race|group|type|region|area|site|location|season)")


def row_label(columns: Mapping[str, Column]) -> str | None:
    unique = (name for name, column in columns.items() if len(column.levels) == len(column.values))
    return next(unique, None)


def likely_response(found: Survey, file: str) -> str:
    """One that is named as an outcome. Or else the last of numbers or two levels that is not plainly a predictor."""
    columns = found.columns
    possible = [name for name in _useful(columns) if columns[name].kind == "number" or len(columns[name].levels) == 2]
    measures = [name for name in possible if not is_time_name(name)]
    if found.faults and not any(columns[name].kind == "number" for name in measures):
        raise DataError("\n".join(f"{file}, {fault}" for fault in found.faults[:_MOST_PREDICTORS]))
    if not possible:
        raise DataError(f"{file} has no column of numbers or two levels to be the response. Give one with --formula.")
    named = [name for name in measures if _OUTCOME.fullmatch(name)]
    others = [name for name in measures if not (_TREATMENT.fullmatch(name) or _TRAIT.fullmatch(name))]
    return (named or others or measures or possible)[-1]


def likely_predictors(columns: Mapping[str, Column], response: str) -> list[str]:
    """A treatment first, then numbers, as far as the complete rows allow."""
    chosen, complete = list[str](), ~columns[response].missing
    room = min(_MOST_PREDICTORS, max(1, complete.sum() // _ROWS_FOR_A_PREDICTOR))
    for name in sorted(
        _useful(columns), key=lambda name: (not _TREATMENT.fullmatch(name), columns[name].kind != "number")
    ):
        left = complete & ~columns[name].missing
        enough = left.sum() > max(len(left) / 2, 2) and np.ptp(columns[response].values[left])
        if name != response and len(chosen) < room and enough:
            chosen.append(name)
            complete = left
    if not chosen and complete.sum() > 2:  # a time may do, even if it only counts the rows
        return [name for name in columns if is_time_name(name) and name != response and not columns[name].levels][:1]
    return chosen


def likely_focus(predictors: Sequence[str]) -> str | None:
    """A treatment, or else the first that is not the time."""
    return min(predictors, key=lambda name: (not _TREATMENT.fullmatch(name), is_time_name(name)), default=None)


def _useful(columns: Mapping[str, Column]) -> list[str]:
    return [name for name, column in columns.items() if _can_explain(column) and not _IDENTIFIER.fullmatch(name)]


def _can_explain(column: Column) -> bool:
    """Not a constant, a row counter, an identifier or a column that is mostly empty."""
    values = column.values[~column.missing]
    if 2 * len(values) <= len(column.values) or not np.ptp(values):
        return False
    if column.kind == "text":
        return len(column.levels) <= min(_MOST_LEVELS, len(values) // 3)
    return not (values[0] in (0, 1) and (np.diff(values) == 1).all())
