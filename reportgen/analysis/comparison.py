"""Models of one response on the same rows, ranked by how well they predict rows that they have not seen."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.analysis.nesting import Bracket, Nestable, nested_tests, untested
from reportgen.config.names import Names
from reportgen.core.wording import listed, number
from reportgen.effects.sentences import SIGNIFICANCE, difference
from reportgen.formula.terms import Formula, parse_formula
from reportgen.results.comparison import Comparison, NestedTest
from reportgen.results.estimates import TermPart
from reportgen.results.model import Analysis, ModelResult

NEGLIGIBLE_GAIN = 0.02  # in cross-validated error, as a share of the best model's
SPOIL_A_TEST = ("homoscedasticity", "independence", "dispersion")


@dataclass(frozen=True)
class Entry(Nestable):
    """As much of a model as a comparison needs, to send between processes."""

    names: Names
    response: str  # its column, or the expression if that has no inverse
    chance: bool
    scale: tuple[str, ...]  # the response's expression, its trials and its weights
    likelihood: str  # what it is of, as a density cannot be set against a probability; empty if none was maximised
    failed: bool


def entry(model: ModelResult) -> Entry | None:
    analysis, spec = model.analysis, model.spec
    if analysis is None:
        return None
    seen, variable, fit = analysis.observations, analysis.response_variable, analysis.fit
    digest = hashlib.sha256(np.ascontiguousarray(seen.rows, np.int64).data)
    digest.update(np.ascontiguousarray(seen.variables[variable].values if variable else seen.observed).data)
    formula = parse_formula(spec.formula, tuple(seen.variables))
    terms = {frozenset(each.parts) for each in analysis.coefficients}
    for each in formula.absorbed:  # which holds an intercept too
        terms |= {frozenset(), frozenset([TermPart(each.name, "", False)])}
    response, trials, weights = (
        "".join((text or "").split()) for text in (analysis.response, spec.trials, spec.weights)
    )
    offsets = frozenset(each.plain for each in formula.offsets)
    has_shape = fit.family == "negative_binomial"
    return Entry(
        name=spec.name,
        data=(model.source.name, model.source.checksum, "".join((spec.where or "").split())),
        rows=digest.digest(),
        setting={"scale": (response, fit.link), "trials": trials, "weights": weights, "offset": offsets},
        variables=frozenset(seen.variables),
        terms=frozenset(terms),
        random=frozenset(_brackets(formula)),
        parameters=fit.n - fit.df_resid + has_shape + analysis.variance_parameters,
        by_likelihood=analysis.family.fixed_dispersion or has_shape or bool(formula.random),
        fit=fit,
        fixed_part=seen.fixed_part,
        score=seen.score,
        unfit=_unfit(model, analysis),
        doubt=listed([analysis.checks[name].fault for name in analysis.causes if name in SPOIL_A_TEST]),
        names=model.names,
        response=variable or analysis.response,
        chance=analysis.family.response == "chance",
        scale=(response, trials, weights),
        likelihood=_likelihood(analysis, weighted=bool(weights)),
        failed=model.verdict == "fail",
    )


def _brackets(formula: Formula) -> Iterator[Bracket]:
    for term in formula.random:
        assert term.effects
        slopes = [frozenset(node.plain for node in each) for each in term.effects.terms]
        yield frozenset(node.plain for node in term.columns), frozenset(slopes + [frozenset()] * term.effects.intercept)


def _likelihood(analysis: Analysis, *, weighted: bool) -> str:
    if math.isnan(analysis.fit.aic) or not (analysis.method.plain or analysis.method.allows_for_serial):
        return ""
    kind = analysis.family.response
    # Weights are precisions in a line and frequencies in a family.
    return kind if weighted else "density" if kind in ("measure", "amount") else "probability"


def _unfit(model: ModelResult, analysis: Analysis) -> str:
    if not analysis.method.plain:
        return f"is fitted by {model.spec.method}, which has no such test"
    if analysis.exact or any(check.pattern == "separation" for check in analysis.checks.values()):
        return "fits some rows perfectly"
    if math.isnan(analysis.fit.deviance):
        return "could not be refitted by maximum likelihood"
    return "" if model.spec.error_kind == "classical" else "has robust errors, which the test would ignore"


def compare(entries: Sequence[Entry | None]) -> tuple[Comparison, ...]:
    responses: dict[str, list[Entry]] = {}
    for item in filter(None, entries):
        responses.setdefault(item.response, []).append(item)
    return tuple(comparison for models in responses.values() for comparison in _of_one_response(models))


def _of_one_response(models: Sequence[Entry]) -> Iterator[Comparison]:
    """One for each set of rows that several models share. The first also says why a model on its own has no test."""
    sets = [[item for item in models if item.rows == rows] for rows in dict.fromkeys(item.rows for item in models)]
    alone = [why for group in sets if len(group) == 1 for why in untested(group[0], models)]
    for group in (group for group in sets if len(group) > 1):
        yield _comparison(group, (*(why for item in group for why in untested(item, models)), *alone))
        alone = []
    if alone:
        summary = "Only models of the same rows can be ranked or tested against each other."
        yield Comparison(models[0].response, (), False, (), summary, tuple(alone))


def _comparison(group: list[Entry], reasons: tuple[str, ...]) -> Comparison:
    ranked = sorted(group, key=lambda item: math.inf if math.isnan(item.fit.cv_rmse) else item.fit.cv_rmse)
    nested = tuple(test for larger in group for test in nested_tests(larger, group))
    alike = len({(item.scale, item.chance) for item in group}) == 1
    return Comparison(
        response_variable=group[0].response,
        models=tuple(item.name for item in ranked),
        same_scale=alike and all(item.fit.centred for item in group),
        nested=nested,
        summary=" ".join(_summary(ranked, nested)),
        untested=reasons,
        same_likelihood=_with_one_likelihood(group),
        same_absorbed=len({frozenset(item.fit.absorbed or ()) for item in group}) == 1,
    )


def _with_one_likelihood(group: Sequence[Entry]) -> tuple[str, ...]:
    kinds: dict[object, list[str]] = {}
    for item in (item for item in group if item.likelihood):
        kinds.setdefault((item.scale, item.likelihood), []).append(item.name)
    most = max(kinds.values(), key=len, default=[])
    return tuple(most) if len(most) > 1 else ()


def _summary(ranked: list[Entry], nested: Sequence[NestedTest]) -> Iterator[str]:
    best, second = ranked[:2]
    if math.isnan(second.fit.cv_rmse):
        yield "The rows are too few to test how well these models predict rows that they have not seen."
        return
    label, miss = best.names.prose(best.response), _miss(best)
    tied = [item for item in ranked if item.fit.cv_rmse <= best.fit.cv_rmse * (1 + NEGLIGIBLE_GAIN)]
    if len(tied) > 1:
        yield f"{listed([f'“{item.name}”' for item in tied])} predict {label} about equally well"
        yield f"for rows left out of the fit, with a typical miss of {miss}."
        simplest, second = sorted(tied, key=lambda item: item.parameters)[:2]
        if simplest.parameters < second.parameters:
            yield f"“{simplest.name}” is the {'simplest' if tied[2:] else 'simpler'}."
        pair = {simplest.name, second.name}
    else:
        yield f"“{best.name}” predicts {label} best for rows left out of the fit,"
        yield f"with a typical miss of {miss} against {_miss(second)} for “{second.name}”."
        pair = {best.name, second.name}
    for test in (test for test in nested if {test.smaller, test.larger} == pair):
        gain = "improves the fit by more" if test.p < SIGNIFICANCE else "is no more"
        yield f"What “{test.larger}” adds to “{test.smaller}” {gain} than chance could explain."
    if best.failed:
        yield f"That is before any remedy, and “{best.name}” needs one."


def _miss(item: Entry) -> str:
    """That of a chance is in no unit of its column."""
    return difference(number(item.fit.cv_rmse), item.names, None if item.chance else item.response)
