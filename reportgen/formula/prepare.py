"""A model's keys and a table to the rows and design that are fitted."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

import numpy as np

from reportgen.config.names import Names
from reportgen.config.settings import ModelSpec
from reportgen.core.arrays import Floats
from reportgen.core.errors import ConfigError, ModelError, did_you_mean
from reportgen.core.wording import count
from reportgen.data.table import Column, Table
from reportgen.formula import describe
from reportgen.formula.design import Design, code_terms
from reportgen.formula.evaluate import Evaluator, Learned, refuse_identifier
from reportgen.formula.levels import reference_first, with_levels
from reportgen.formula.limits import MAX_CELLS, MAX_COLUMNS
from reportgen.formula.needs import factor_only
from reportgen.formula.parser import parse_expression
from reportgen.formula.rows import Selection
from reportgen.formula.sample import Sample, Term
from reportgen.formula.terms import Formula, parse_formula
from reportgen.formula.tree import Node


@np.errstate(all="ignore")
def prepare(spec: ModelSpec, table: Table, names: Names, like: Sample | None = None) -> Sample:
    """Raises ConfigError for what the text or the columns' names show, and ModelError for what the rows show.

    `like` is another sample of this table. If it has the same terms and rows, its design is shared, not built again.
    """
    formula = parse_formula(spec.formula, table.names)
    selection = _complete_rows(spec, formula, table)
    weights_learned: Learned = {}
    weights = selection.weigh(spec.weights, weights_learned) if spec.weights else None
    if like and not np.array_equal(like.rows, selection.rows):
        like = None
    coded = like if like and like.spec.formula == spec.formula else _coded(spec, formula, selection, names, like)
    return replace(
        coded,
        spec=spec,
        weights=weights,
        weights_learned=weights_learned,
        labels=selection.take(table.keys[spec.label]) if spec.label else None,
        order=selection.take(table.values[spec.order]) if spec.order else None,
        cluster=selection.take(table.keys[spec.cluster]) if spec.cluster else None,
        left_out=tuple(selection.left_out),
    )


def _coded(spec: ModelSpec, formula: Formula, selection: Selection, names: Names, like: Sample | None) -> Sample:
    """What follows from the formula and the rows alone."""
    evaluator = selection.evaluator(formula.variables, {})
    predictors = formula.factors[1:]
    factors = _factors(predictors, evaluator, names)
    evaluator = replace(evaluator, columns=_with_factors(formula, evaluator.columns, factors))
    design = Design(formula, code_terms(formula, {node: c.levels for node, c in factors.items()}), evaluator.learned)
    _check_size(design, evaluator.size, selection)

    if like and (like.recipe.terms, like.intercept) == (design.terms, formula.intercept):
        inner = {part for node in predictors for part in node.walk()}
        evaluator.learned.update({node: state for node, state in like.recipe.learned.items() if node in inner})
    else:
        like = None
    stems = describe.stems(predictors)
    parts = {node: describe.factor_of(node, categorical=node in factors) for node in predictors}
    return Sample(
        spec=spec,
        response=describe.factor_of(formula.response, categorical=False),
        terms=tuple(
            Term(":".join(stems[node] for node in term), tuple(parts[node] for node in term), span)
            for term, span in zip(formula.terms, design.spans, strict=True)
        ),
        intercept=formula.intercept,
        column_names=design.column_names(stems),
        y=_response(formula.response, evaluator),
        x=like.x if like else design.matrix(evaluator),
        rows=selection.rows,
        variables=evaluator.columns,
        rows_read=len(selection.table.rows),
        notes=(*selection.doubts, *_notes(predictors, evaluator.columns, factors, names)),
        recipe=design,
    )


def _complete_rows(spec: ModelSpec, formula: Formula, table: Table) -> Selection:
    filtered, weighted = (parse_expression(text).variables if text else () for text in (spec.where, spec.weights))
    used = [*formula.variables, *weighted, *filter(None, [spec.order])]
    _require([*used, *filtered], table.values, table)
    _require(formula.removed, {*table.names, *table.values, *table.keys}, table)
    _require(filter(None, [spec.label, spec.cluster]), table.keys, table)
    if not len(table.rows):
        raise ModelError(f"{table.source.name} has no rows to fit.")
    selection = Selection(table)
    selection.filter(spec)
    columns = [(name, table.values[name]) for name in used]
    columns += [(spec.cluster, table.keys[spec.cluster])] if spec.cluster else []
    selection.complete(columns)
    selection.tell_of_marks({name: table.values[name] for name in filtered} | dict(columns))
    return selection


def _require(wanted: Iterable[str], columns: Collection[str], table: Table) -> None:
    for name in wanted:
        if name not in columns:
            near = did_you_mean(name, [*table.names, *columns])
            raise ConfigError(f'{table.source.name} has no column "{name}".{near}')


def _factors(predictors: Iterable[Node], evaluator: Evaluator, names: Names) -> dict[Node, Column]:
    """The parts of terms that have levels, each with its reference first."""
    factors = {}
    for node in predictors:
        inner = node.within("I")
        if inner.operator == "C" or (inner.kind == "name" and evaluator.columns[inner.word].kind == "text"):
            column, source = evaluator.column(node), node.within("I", "C")
            refuse_identifier(source, len(column.levels))
            reference = names.spec(source.word).reference if source.kind == "name" else None
            factors[node] = with_levels(column, reference_first(column.levels, reference))
    return factors


def _with_factors(formula: Formula, columns: Mapping[str, Column], factors: Mapping[Node, Column]) -> dict[str, Column]:
    """The formula's columns, with those that serve only as factors replaced by their levels."""
    only = factor_only(formula.factors) if factors else frozenset()
    coded = {inner.word: column for node, column in factors.items() if (inner := node.within("I", "C")).kind == "name"}
    return {
        name: coded.get(name, column) if column.kind == "text" or name in only else column
        for name, column in columns.items()
    }


def _check_size(design: Design, rows: int, selection: Selection) -> None:
    width = design.width
    if width > MAX_COLUMNS:
        cause = f"The model has {width:,} coefficients, and the limit is {MAX_COLUMNS:,}."
    elif rows * width > MAX_CELLS:
        cause = f"The model has {width:,} coefficients and {rows:,} rows, past the limit of {MAX_CELLS:,} cells."
    elif rows <= width:
        cause = f"The model has {count(width, 'coefficient')} and only {count(rows, 'row')}; it needs more rows than "
        cause += f"coefficients. {selection.explanation()}"
    else:
        return
    fix = "Use fewer terms."
    for term, span in zip(design.formula.terms, design.spans, strict=True):
        if len(span) > max(width / 2, 2):
            name = ":".join(node.plain for node in term)
            fix = f"The term {name} takes {len(span):,} of them: simplify it, or remove it if it identifies rows."
    raise ModelError(f"{cause.strip()} {fix}")


def _response(node: Node, evaluator: Evaluator) -> Floats:
    inner = node.within("I")
    kind = evaluator.columns[inner.word].kind if inner.kind == "name" else "text" if inner.operator == "C" else "number"
    if kind != "number":
        raise ModelError(
            f"The response {node.plain} holds {'dates' if kind == 'date' else 'text'}, and a linear model needs "
            'numbers. Put a numeric column on the left of "~".'
        )
    y = evaluator.defined(node)
    if y.min() == y.max():
        raise ModelError(f"The response {node.plain} is {y[0]:.15g} in every row used, so there is nothing to explain.")
    return y


def _notes(
    predictors: Iterable[Node], columns: Mapping[str, Column], factors: Mapping[Node, Column], names: Names
) -> tuple[str, ...]:
    notes = list(describe.constant_notes({name: columns[name] for n in predictors for name in n.variables}, names))
    for node, column in factors.items():
        notes += describe.level_notes(node.within("I", "C").plain, column, names)
    return tuple(dict.fromkeys(notes))
