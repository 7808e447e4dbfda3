"""A design's coding as plain JSON, so that a later run's rows can be coded in the same way."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.core.errors import ModelError
from reportgen.data.table import Column, without_unused
from reportgen.formula.describe import stems
from reportgen.formula.design import Design, code_terms
from reportgen.formula.evaluate import Evaluator
from reportgen.formula.sample import Sample


def remember(sample: Sample) -> dict[str, Any]:
    design = sample.recipe
    return {
        "columns": list(sample.column_names),
        "levels": {coding.node.text: list(coding.levels) for term in design.terms for coding in term if coding.levels},
        "learned": {node.text: values.tolist() for node, values in design.learned.items()},
    }


@np.errstate(all="ignore")
def replay(state: Mapping[str, Any], sample: Sample) -> Sample:
    """The sample coded as the remembered one was, less the rows with a level that it had not seen."""
    design = _remembered(state, sample.recipe)
    evaluator = Evaluator(sample.variables, len(sample.y), design.learned)
    x = design.matrix(evaluator)
    y = sample.y if sample.event or sample.trials is not None else evaluator.numbers(design.formula.response)
    known = np.isfinite(x).all(axis=1) & np.isfinite(y)
    if known.sum() <= design.width:
        raise ModelError("Too few of the rows can be coded as the earlier model's were.")

    def take(column: Column) -> Column:
        return without_unused(column.take(known))

    terms = tuple(replace(term, columns=span) for term, span in zip(sample.terms, design.spans, strict=True))
    sample = replace(sample, terms=terms, column_names=tuple(state["columns"]), x=x, y=y, recipe=design)
    if known.all():
        return sample
    return replace(
        sample,
        x=np.asfortranarray(x[known]),
        y=y[known],
        weights=None if sample.weights is None else sample.weights[known],
        offset=None if sample.offset is None else sample.offset[known],
        trials=None if sample.trials is None else sample.trials[known],
        rows=sample.rows[known],
        labels=sample.labels and take(sample.labels),
        variables={name: column.take(known) for name, column in sample.variables.items()},
        order=sample.order and take(sample.order),
        cluster=sample.cluster and take(sample.cluster),
        second_cluster=sample.second_cluster and take(sample.second_cluster),
        groupings=tuple(each.take(known) for each in sample.groupings),
        unit=sample.unit and sample.unit.take(known),
    )


def _remembered(state: Mapping[str, Any], today: Design) -> Design:
    formula = today.formula
    factors = {coding.node for term in today.terms for coding in term if coding.levels}
    if state["levels"].keys() == {node.text for node in factors} and (
        state["learned"].keys() == {node.text for node in today.learned}
    ):
        terms = code_terms(formula, {node: tuple(state["levels"][node.text]) for node in factors})
        design = Design(formula, terms, {node: np.array(state["learned"][node.text]) for node in today.learned})
        if list(design.column_names(stems(formula.factors[1:]))) == state["columns"]:
            return design
    raise ModelError("The model's terms are not those of the earlier model.")
