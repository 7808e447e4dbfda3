"""Small tables for the tests of formula/ and meaning/."""

import numpy as np

from reportgen.config.names import Names
from reportgen.config.settings import ColumnSpec, ModelSpec
from reportgen.data.table import Column, Source, Table
from reportgen.formula.levels import as_factor
from reportgen.formula.prepare import prepare


def column(values):
    values = np.asarray(values)
    if values.dtype.kind == "M":
        return Column("date", values.astype("datetime64[s]").astype(float) / 86400)
    if values.dtype.kind != "U":
        return Column("number", values.astype(float))
    levels = sorted(set(values.tolist()) - {""})
    codes = {level: code for code, level in enumerate(levels)}
    return Column("text", np.array([codes.get(value, -1) for value in values.tolist()]), tuple(levels))


def table(data, keys=()):
    values = {name: column(cells) for name, cells in data.items()}
    rows = np.arange(1, len(next(iter(data.values()))) + 1)
    return Table(Source("d.csv"), tuple(values), rows, values, {name: as_factor(values[name]) for name in keys})


def names(**columns):
    return Names({name: ColumnSpec(**keys) for name, keys in columns.items()})


_I = np.arange(36)
# In R: i <- 0:35, and the same arithmetic with %% and %/%.
DATA = {
    "y": 1 + (_I * _I * 7 + _I) % 23,
    "x": 1 + (_I * _I * 3 + 5 * _I) % 17 + _I / 8,
    "z": 2 + (_I * 11) % 13,
    "a": np.array(list("abc"))[_I % 3],
    "b": np.array(list("pq"))[_I // 3 % 2],
    "c": np.array(list("uvw"))[_I // 6 % 3],
    "t": np.maximum(0, _I - 17),
}


def sample(formula, data=DATA, columns=None, **keys):
    spec = ModelSpec(formula, **keys)
    return prepare(spec, table(data, filter(None, [spec.label, spec.cluster])), columns or Names())
