"""A model's keys and a table to the rows and design that are fitted."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np

from reportgen.config.names import Names
from reportgen.config.settings import ModelSpec
from reportgen.core.arrays import Floats
from reportgen.core.errors import ConfigError, ModelError, did_you_mean
from reportgen.core.wording import count, listed
from reportgen.data.table import Column, Table
from reportgen.formula import describe
from reportgen.formula.design import Design, code_terms
from reportgen.formula.evaluate import Evaluator, Learned, refuse_identifier
from reportgen.formula.groups import Grouping, combined
from reportgen.formula.levels import as_factor, reference_first, with_levels
from reportgen.formula.limits import MAX_CELLS, MAX_COLUMNS, MAX_COVARIANCES, MAX_GROUP_LEVELS
from reportgen.formula.needs import factor_only
from reportgen.formula.parser import parse_expression
from reportgen.formula.rows import Selection
from reportgen.formula.sample import Factor, Sample, Term
from reportgen.formula.syntax import literal
from reportgen.formula.terms import Formula, GroupTerm, parse_formula
from reportgen.formula.tree import CALENDAR, Node


@np.errstate(all="ignore")
def prepare(spec: ModelSpec, table: Table, names: Names, like: Sample | None = None) -> Sample:
    """Raises ConfigError for what the text or the columns' names show, and ModelError for what the rows show.

    `like` is another sample of this table. If it has the same terms and rows, its design is shared, not built again.
    """
    formula = parse_formula(spec.formula, table.names)
    # A remedy may give a random effect to one that was read only as a cluster.
    table = replace(
        table, values={name: table.keys[name] for name in spec.clusters if name in table.keys} | {**table.values}
    )
    selection = _complete_rows(spec, formula, table)
    if spec.trials:
        selection.check_trials(spec.trials, formula.response)
    weights_learned: Learned = {}
    weights = selection.weigh(spec.weights, weights_learned) if spec.weights else None
    if formula.absorbed:
        before = selection.kept.copy()
        selection.drop_uninformative(formula, counts=spec.family == "poisson")
        weights = None if weights is None else weights[selection.kept[before]]
    trials = selection.take(table.values[spec.trials]).values if spec.trials else None
    if like and not np.array_equal(like.rows, selection.rows):
        like = None
    coded = like if like and like.spec.formula == spec.formula else _coded(spec, formula, selection, names, like)
    if trials is not None and coded.trials is None:
        coded = replace(coded, y=coded.y / trials, trials=trials)
    cluster, second_cluster, *_ = *(selection.take(_as_groups(name, table)) for name in spec.clusters), None, None
    timeless = [each for each in coded.groupings if {spec.order, *table.times}.isdisjoint(each.variables)]
    return replace(
        coded,
        spec=spec,
        weights=weights,
        weights_learned=weights_learned,
        labels=selection.take(table.keys[spec.label]) if spec.label else None,
        order=selection.take(table.values[spec.order]) if spec.order else None,
        cluster=cluster,
        second_cluster=second_cluster,
        unit=next(iter(timeless), None),
        left_out=tuple(selection.left_out),
    )


def _coded(spec: ModelSpec, formula: Formula, selection: Selection, names: Names, like: Sample | None) -> Sample:
    """What follows from the formula and the rows alone."""
    evaluator = selection.evaluator(formula.variables, {})
    groupings = like.groupings if like and _same_groups(formula, like) else _groupings(formula, evaluator, names)
    predictors = formula.factors[1:]
    factors = _factors(predictors, evaluator, names)
    evaluator = replace(evaluator, columns=_with_factors(formula, evaluator.columns, factors))
    design = Design(formula, code_terms(formula, {node: c.levels for node, c in factors.items()}), evaluator.learned)
    _check_size(design, evaluator.size, selection, spare_row=spec.family in (None, "gaussian"))

    if like and (like.recipe.terms, like.intercept) == (design.terms, formula.intercept):
        inner = {part for node in predictors for part in node.walk()}
        evaluator.learned.update({node: state for node, state in like.recipe.learned.items() if node in inner})
    else:
        like = None
    stems = describe.stems(predictors)
    y, event = _response(formula.response, evaluator, names, counted=bool(spec.trials))
    parts = {node: describe.factor_of(node, categorical=node in factors) for node in predictors}
    plain = {node.word: node for node in predictors if node.kind == "name"}
    squares = describe.stored_squares({name: evaluator.columns[name] for name in plain})
    parts |= {plain[name]: Factor(plain[name].text, square.variables, "power") for name, square in squares.items()}
    return Sample(
        spec=spec,
        response=describe.factor_of(formula.response, categorical=False),
        terms=tuple(
            Term(":".join(stems[node] for node in term), tuple(parts[node] for node in term), span)
            for term, span in zip(formula.terms, design.spans, strict=True)
        ),
        intercept=formula.intercept,
        column_names=design.column_names(stems),
        y=y,
        x=like.x if like else design.matrix(evaluator),
        rows=selection.rows,
        variables=evaluator.columns,
        rows_read=len(selection.table.rows),
        notes=(*selection.doubts, *_notes(predictors, evaluator.columns, factors, names)),
        recipe=design,
        offset=sum(map(evaluator.defined, formula.offsets), np.zeros(len(y))) if formula.offsets else None,
        event=event,
        groupings=groupings,
        squares=squares,
    )


def _same_groups(formula: Formula, other: Sample) -> bool:
    return formula.absorbed == other.recipe.formula.absorbed and not (formula.random or other.mixed)


def _groupings(formula: Formula, evaluator: Evaluator, names: Names) -> tuple[Grouping, ...]:
    """Absorbed ones in the formula's order, and random ones from the most levels down, as lme4 has them."""
    by_group: dict[frozenset[Node], list[GroupTerm]] = {}
    for term in (*formula.absorbed, *formula.random):
        by_group.setdefault(frozenset(term.columns), []).append(term)
    found = [_grouping(terms, evaluator, names) for terms in by_group.values()]
    if (levels := sum(each.size for each in found)) > MAX_GROUP_LEVELS:
        raise ModelError(f"The groups have {levels:,} levels in all, and the limit is {MAX_GROUP_LEVELS:,}.")
    if formula.random and any(first.size < second.size for first, second in pairwise(found)):
        found = sorted(found, key=lambda each: each.size)[::-1]
    return tuple(found)


def _grouping(terms: list[GroupTerm], evaluator: Evaluator, names: Names) -> Grouping:
    grouping = Grouping(tuple(terms), combined([evaluator.columns[node.word] for node in terms[0].columns]))
    designs, called = [], list[str]()
    for effects in filter(None, (term.effects for term in terms)):
        levels = {node: column.levels for node, column in _factors(effects.factors[1:], evaluator, names).items()}
        designs.append(Design(effects, code_terms(effects, levels), evaluator.learned))
        called += designs[-1].column_names(describe.stems(effects.factors[1:]))
    if not designs:
        return grouping
    if (total := sum(math.comb(design.width + 1, 2) for design in designs)) > MAX_COVARIANCES:
        raise ModelError(
            f"The random effects of {grouping.name} have {total:,} variances and correlations, and the limit is "
            f"{MAX_COVARIANCES}. Keep only the slopes that the question needs."
        )
    z = np.hstack([design.matrix(evaluator) for design in designs])
    return replace(grouping, designs=tuple(designs), effect_names=tuple(called), z=z)


def _as_groups(name: str, table: Table) -> Column:
    """A remedy may cluster by a column that the model read only for its formula."""
    return table.keys[name] if name in table.keys else as_factor(table.values[name])


def _complete_rows(spec: ModelSpec, formula: Formula, table: Table) -> Selection:
    filtered, weighted = (parse_expression(text).variables if text else () for text in (spec.where, spec.weights))
    used = [*formula.variables, *weighted, *filter(None, [spec.order, spec.trials])]
    _require([*used, *filtered], table.values, table)
    _require(formula.removed, {*table.names, *table.values, *table.keys}, table)
    _require(filter(None, [spec.label]), table.keys, table)
    _require(spec.clusters, {*table.keys, *table.values}, table)
    if not len(table.rows):
        raise ModelError(f"{table.source.name} has no rows to fit.")
    selection = Selection(table)
    selection.filter(spec)
    columns = [(name, table.values[name]) for name in used]
    columns += [(name, table.keys[name]) for name in spec.clusters if name in table.keys]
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
        if inner.operator in ("C", *CALENDAR) or (
            inner.kind == "name" and evaluator.columns[inner.word].kind == "text"
        ):
            column, source = evaluator.column(node), node.within("I", "C")
            refuse_identifier(source, len(column.levels))
            reference = names.spec(source.word).reference if source.kind == "name" else None
            factors[node] = with_levels(column, reference_first(column.levels, reference))
    return factors


def _with_factors(formula: Formula, columns: Mapping[str, Column], factors: Mapping[Node, Column]) -> dict[str, Column]:
    """The formula's columns, with those that serve only as factors replaced by their levels."""
    only = factor_only((*formula.factors, *formula.others)) if factors else frozenset()
    coded = {inner.word: column for node, column in factors.items() if (inner := node.within("I", "C")).kind == "name"}
    return {
        name: coded.get(name, column) if column.kind == "text" or name in only else column
        for name, column in columns.items()
    }


def _check_size(design: Design, rows: int, selection: Selection, *, spare_row: bool) -> None:
    width = design.width
    if width > MAX_COLUMNS:
        cause = f"The model has {width:,} coefficients, and the limit is {MAX_COLUMNS:,}."
    elif rows * width > MAX_CELLS:
        cause = f"The model has {width:,} coefficients and {rows:,} rows, past the limit of {MAX_CELLS:,} cells."
    elif rows < width + spare_row:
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


def _response(node: Node, evaluator: Evaluator, names: Names, *, counted: bool) -> tuple[Floats, str | None]:
    """Its numbers, and for text the level that is coded as 1."""
    column, source = evaluator.column(node), node.within("I", "C")
    if column.kind == "text":
        levels = reference_first(column.levels, names.spec(source.word).reference)
        if len(levels) > 2:
            raise ModelError(
                f"The response {node.plain} is text with {len(levels):,} different values ({listed(levels, 4)}). A "
                f"model takes numbers, or two levels. For one level against the rest, write "
                f"I({source.text} == {literal(levels[-1])})."
            )
        if len(levels) == 2:
            return with_levels(column, levels).values.astype(float), levels[1]
    elif column.kind == "date" and source.kind == "name":
        raise ModelError(f'The response {node.plain} holds dates. Put a column of numbers on the left of "~".')
    elif np.ptp(y := evaluator.defined(node)) or counted:
        return y, None
    raise ModelError(
        f"The response {node.plain} is {column.text(0)} in every row used, so there is nothing to explain."
    )


def _notes(
    predictors: Iterable[Node], columns: Mapping[str, Column], factors: Mapping[Node, Column], names: Names
) -> tuple[str, ...]:
    notes = list(describe.constant_notes({name: columns[name] for n in predictors for name in n.variables}, names))
    for node, column in factors.items():
        notes += describe.level_notes(node.within("I", "C").plain, column, names)
    return tuple(dict.fromkeys(notes))
