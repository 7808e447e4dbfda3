"""The step that each effect is told for, chosen once for all the groups and models of a run."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from reportgen.config.names import Names
from reportgen.core.arrays import sketch
from reportgen.core.errors import ModelError
from reportgen.data.table import ModelInput
from reportgen.effects.axis import QUANTILE_ROWS, usual_ratio, usual_step
from reportgen.formula.evaluate import Evaluator
from reportgen.formula.terms import parse_formula


def with_shared_steps(model: ModelInput) -> ModelInput:
    """From every row of the data, whatever the model's own filter or group."""
    table, columns = model.table, dict(model.names.columns)
    some = sketch(len(table.rows), QUANTILE_ROWS)
    formula = parse_formula(model.spec.formula, table.names)
    parts = {node for part in formula.factors[1:] for node in part.walk() if node.kind in ("name", "chain")}
    for node in (node for node in parts if node.variables):
        with suppress(ModelError), np.errstate(all="ignore"):
            column = Evaluator({name: table.values[name].take(some) for name in node.variables}, len(some)).column(node)
            values, name = column.values[np.isfinite(column.values)], node.word or node.plain
            if column.kind != "text" and len(np.unique(values)) > 2 and not model.names.spec(name).step:
                step, ratio = (
                    usual_step(column.kind, values),
                    usual_ratio(values[values > 0]) if values.max() > 0 else None,
                )
                columns[name] = replace(model.names.spec(name), step=step, ratio=ratio)
    return replace(model, names=Names(columns))
