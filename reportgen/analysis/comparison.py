"""Models of one response on the same rows, ranked by how well they predict rows that they have not seen."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from reportgen.config.names import Names
from reportgen.core.arrays import Floats
from reportgen.core.wording import listed, number
from reportgen.effects.sentences import SIGNIFICANCE, difference
from reportgen.formula.terms import parse_formula
from reportgen.results.comparison import Comparison, NestedTest
from reportgen.results.estimates import FamilyTraits, FitSummary, TermPart
from reportgen.results.model import Analysis, ModelResult

NEGLIGIBLE_GAIN = 0.02  # in cross-validated error, as a share of the best model's
SPOIL_A_TEST = ("homoscedasticity", "independence", "dispersion")
ORTHOGONAL = 1e-10  # the cosine between two vectors that is only rounding


@dataclass(frozen=True)
class Entry:
    """As much of a model as a comparison needs, to send between processes."""

    name: str
    names: Names
    response: str  # its column, or the expression if that has no inverse
    rows: bytes  # a digest of the rows' numbers and the response's values
    scale: tuple[str, ...]  # the response's expression, its kind and the weights
    variables: frozenset[str]
    terms: frozenset[frozenset[TermPart]]  # those of its coefficients
    fixed: frozenset[object]  # what a nested model must share: its offsets and its random terms
    family: FamilyTraits
    fit: FitSummary
    failed: bool
    errors: Floats | None  # weighted residuals of least squares, which show what it contains
    unfit: str  # why no test can use it
    doubt: str  # why it cannot judge a smaller model


def entry(model: ModelResult) -> Entry | None:
    analysis, spec = model.analysis, model.spec
    if analysis is None:
        return None
    seen, variable = analysis.observations, analysis.response_variable
    digest = hashlib.sha256(np.ascontiguousarray(seen.rows, np.int64).data)
    digest.update(np.ascontiguousarray(seen.variables[variable].values if variable else seen.observed).data)
    least_squares = analysis.method.plain and analysis.family.linear and not analysis.random
    formula = parse_formula(spec.formula, tuple(seen.variables))
    terms = {frozenset(each.parts) for each in analysis.coefficients}
    for each in formula.absorbed:  # which holds an intercept too
        terms |= {frozenset(), frozenset([TermPart(each.name, "", False)])}
    return Entry(
        name=spec.name,
        names=model.names,
        response=variable or analysis.response,
        rows=digest.digest(),
        scale=("".join(analysis.response.split()), analysis.family.response, "".join((spec.weights or "").split())),
        variables=frozenset(seen.variables),
        terms=frozenset(terms),
        fixed=frozenset([*formula.offsets, *(each.text for each in formula.random)]),
        family=analysis.family,
        fit=analysis.fit,
        failed=model.verdict == "fail",
        errors=_weighted_residuals(analysis, weighted=bool(spec.weights)) if least_squares else None,
        unfit=_unfit(model, analysis),
        doubt=listed([analysis.checks[name].fault for name in analysis.causes if name in SPOIL_A_TEST]),
    )


def _unfit(model: ModelResult, analysis: Analysis) -> str:
    if not analysis.method.plain:
        return "is not fitted by least squares or maximum likelihood"
    if analysis.exact or any(check.pattern == "separation" for check in analysis.checks.values()):
        return "fits some rows perfectly"
    return "" if model.spec.error_kind == "classical" else "has robust errors, which the test would ignore"


def _weighted_residuals(analysis: Analysis, *, weighted: bool) -> Floats:
    seen = analysis.observations
    if not weighted:
        return seen.residual
    errors: Floats = seen.standardized * analysis.fit.sigma * np.sqrt(np.maximum(1 - seen.leverage, 0))
    return np.nan_to_num(errors)


def compare(entries: Sequence[Entry | None]) -> tuple[Comparison, ...]:
    groups: dict[tuple[str, bytes], list[Entry]] = {}
    for item in filter(None, entries):
        groups.setdefault((item.response, item.rows), []).append(item)
    return tuple(_comparison(group) for group in groups.values() if len(group) > 1)


def _comparison(group: list[Entry]) -> Comparison:
    ranked = sorted(group, key=lambda item: math.inf if math.isnan(item.fit.cv_rmse) else item.fit.cv_rmse)
    same_scale = len({item.scale for item in group}) == 1 and all(item.fit.centred for item in group)
    found = [_nested_test(larger, group) for larger in group]
    nested = tuple(each for each in found if isinstance(each, NestedTest))
    untested = tuple(each for each in found if isinstance(each, str))
    summary = " ".join(_summary(ranked, nested))
    return Comparison(group[0].response, tuple(item.name for item in ranked), same_scale, nested, summary, untested)


def _nested_test(larger: Entry, group: list[Entry]) -> NestedTest | str | None:
    """Against the largest of the models that it contains. If it merely has more terms than one, why there is none."""
    fewer = [item for item in group if item.fit.df_resid > larger.fit.df_resid and item.variables <= larger.variables]
    if not fewer:
        return None
    smaller = min(fewer, key=lambda item: (not _contains(larger, item), bool(item.unfit), item.fit.df_resid))
    if obstacle := _obstacle(larger, smaller):
        return f"“{larger.name}” is not tested against “{smaller.name}”, as {obstacle}."
    big, small = larger.fit, smaller.fit
    df = small.df_resid - big.df_resid, big.df_resid
    if larger.family.fixed_dispersion or big.family == "negative_binomial" or not math.isnan(big.icc):
        gain = max(2 * (big.loglik - small.loglik), 0)
        return NestedTest(smaller.name, larger.name, math.nan, df, float(special.chdtrc(df[0], gain)), gain)
    f = max(small.deviance - big.deviance, 0) / df[0] / big.dispersion
    return NestedTest(smaller.name, larger.name, f, df, float(special.fdtrc(*df, f)))


def _obstacle(larger: Entry, smaller: Entry) -> str:
    if _kind(larger) != _kind(smaller):
        return "they differ in their scale, weights, family, offset or random terms"
    if unfit := next((item for item in (larger, smaller) if item.unfit), None):
        return f"“{unfit.name}” {unfit.unfit}"
    if not _contains(larger, smaller):
        return "it does not hold all of that model’s terms"
    return f"it has {larger.doubt}, which would make the test wrong" if larger.doubt else ""


def _kind(item: Entry) -> tuple[object, ...]:
    return item.scale, item.fit.family, item.fit.link, item.fixed


def _contains(larger: Entry, smaller: Entry) -> bool:
    """Its residuals are then orthogonal to the smaller model's fitted values, however the terms are spelt."""
    if _kind(larger) != _kind(smaller):
        return False
    if larger.errors is None or smaller.errors is None:
        return smaller.terms <= larger.terms
    overlap = larger.errors @ (smaller.errors - larger.errors)
    return bool(abs(overlap) <= ORTHOGONAL * math.sqrt(larger.fit.sse * smaller.fit.sse))


def _summary(ranked: list[Entry], nested: Sequence[NestedTest]) -> Iterator[str]:
    best, second = ranked[:2]
    if math.isnan(second.fit.cv_rmse):
        yield "The rows are too few to test how well these models predict rows that they have not seen."
        return
    label = best.names.prose(best.response)
    miss, next_miss = (difference(number(item.fit.cv_rmse), best.names, best.response) for item in (best, second))
    if second.fit.cv_rmse <= best.fit.cv_rmse * (1 + NEGLIGIBLE_GAIN):
        yield f"“{best.name}” and “{second.name}” predict {label} about equally well"
        yield f"for rows left out of the fit, with a typical miss of {miss}."
        if best.fit.df_resid != second.fit.df_resid:
            yield f"“{max(best, second, key=lambda item: item.fit.df_resid).name}” is the simpler."
    else:
        yield f"“{best.name}” predicts {label} best for rows left out of the fit,"
        yield f"with a typical miss of {miss} against {next_miss} for “{second.name}”."
    for test in nested:
        if {test.smaller, test.larger} == {best.name, second.name}:
            gain = "improve the fit by more than" if test.p < SIGNIFICANCE else "add no more than"
            yield f"The extra terms of “{test.larger}” {gain} chance could explain."
    if best.failed:
        yield f"That is before any remedy, and “{best.name}” needs one."
