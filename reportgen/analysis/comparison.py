"""Models of one response on the same rows, ranked by how well they predict rows that they have not seen."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from reportgen.config.names import Names
from reportgen.core.arrays import Floats
from reportgen.core.wording import number
from reportgen.effects.sentences import SIGNIFICANCE, difference
from reportgen.results.comparison import Comparison, NestedTest
from reportgen.results.estimates import FitSummary
from reportgen.results.model import Analysis, ModelResult

NEGLIGIBLE_GAIN = 0.02  # in cross-validated error, as a share of the best model's
ORTHOGONAL = 1e-10  # the cosine between two vectors that is only rounding


@dataclass(frozen=True)
class Entry:
    """As much of a model as a comparison needs, to send between processes."""

    name: str
    names: Names
    response: str  # its column, or the expression if that has no inverse
    rows: bytes  # a digest of the rows' numbers and the response's values
    scale: tuple[str, str]  # the response's expression and the weights
    variables: frozenset[str]
    fit: FitSummary
    failed: bool
    errors: Floats | None  # weighted residuals, if an F test can rest on them
    testable: bool  # the errors are even and independent enough for it to judge a smaller model


def entry(model: ModelResult) -> Entry | None:
    analysis, spec = model.analysis, model.spec
    if analysis is None:
        return None
    seen, variable = analysis.observations, analysis.response_variable
    digest = hashlib.sha256(np.ascontiguousarray(seen.rows, np.int64).data)
    digest.update(np.ascontiguousarray(seen.variables[variable].values if variable else seen.observed).data)
    classical = analysis.method.plain and analysis.family.linear and spec.error_kind == "classical"
    return Entry(
        name=spec.name,
        names=model.names,
        response=variable or analysis.response,
        rows=digest.digest(),
        scale=("".join(analysis.response.split()), "".join((spec.weights or "").split())),
        variables=frozenset(seen.variables),
        fit=analysis.fit,
        failed=model.verdict == "fail",
        errors=_weighted_residuals(analysis, weighted=bool(spec.weights)) if classical else None,
        testable=all(analysis.checks[check].verdict != "fail" for check in ("homoscedasticity", "independence")),
    )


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
    nested = tuple(test for larger in group if (test := _nested_test(larger, group)))
    summary = " ".join(_summary(ranked, nested))
    return Comparison(group[0].response, tuple(item.name for item in ranked), same_scale, nested, summary)


def _nested_test(larger: Entry, group: list[Entry]) -> NestedTest | None:
    """Against the largest of the models that it contains."""
    if not larger.testable or math.isnan(larger.fit.loglik):  # a perfect fit has no likelihood
        return None
    by_size = sorted(group, key=lambda item: item.fit.df_resid)
    smaller = next((item for item in by_size if _contains(larger, item)), None)
    if smaller is None:
        return None
    df = smaller.fit.df_resid - larger.fit.df_resid, larger.fit.df_resid
    f = max(smaller.fit.sse - larger.fit.sse, 0) / df[0] / (larger.fit.sse / df[1])
    return NestedTest(smaller.name, larger.name, f, df, float(special.fdtrc(df[0], df[1], f)))


def _contains(larger: Entry, smaller: Entry) -> bool:
    """Its residuals are then orthogonal to the smaller model's fitted values, however the terms are spelt."""
    if larger.errors is None or smaller.errors is None or larger.scale != smaller.scale:
        return False
    if smaller.fit.df_resid <= larger.fit.df_resid or not smaller.variables <= larger.variables:
        return False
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
        yield f"Even so, “{best.name}” has a fault to mend before it can be relied on."
