"""Type II tests of whole terms, as car::Anova makes them."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from reportgen.core.arrays import Floats
from reportgen.formula.sample import Term
from reportgen.models.fit import Fit
from reportgen.models.restricted import deviance_rises
from reportgen.results.terms import TermTest

Columns = tuple[int, ...]


def term_tests(fit: Fit) -> tuple[TermTest, ...]:
    by_likelihood = not fit.linear and fit.method.plain and fit.sample.spec.error_kind == "classical"
    columns = [(_kept(fit, [term]), _kept(fit, _containing(term, fit.sample.terms))) for term in fit.sample.terms]
    rise: dict[Columns, float] = {(): 0}
    if by_likelihood:
        dropped = [*{each: None for own, relatives in columns for each in (own + relatives, relatives) if own and each}]
        rise |= zip(dropped, deviance_rises(fit, dropped), strict=True)
    tests = []
    for term, (own, relatives) in zip(fit.sample.terms, columns, strict=True):
        test = TermTest(term.name, term.variables, len(own), math.nan, math.nan, "F")
        if own and by_likelihood:
            test = _by_likelihood(fit, test, max(rise[own + relatives] - rise[relatives], 0))
        elif own:
            test = _by_covariance(fit, test, _hypothesis(fit, own, relatives))
        tests.append(test)
    return tuple(tests)


def _containing(term: Term, terms: Sequence[Term]) -> list[Term]:
    return [other for other in terms if other.factors[1:] and set(term.factors) < set(other.factors)]


def _kept(fit: Fit, terms: Sequence[Term]) -> Columns:
    return tuple(j for term in terms for j in term.columns if fit.kept[j])


def _hypothesis(fit: Fit, own: Columns, relatives: Columns) -> Floats:
    """The term's coefficients, less what they share with those of the terms that contain it."""
    picks = np.zeros((len(own + relatives), len(fit.beta)))
    picks[np.arange(len(picks)), own + relatives] = 1
    rows, others = picks[: len(own)], picks[len(own) :]
    if not relatives:
        return rows
    plain = fit.data.basis.coordinates(picks)  # lmerTest goes by the design alone
    shared = plain @ plain.T if fit.sample.mixed else fit.covariance_of(picks)
    if not np.isfinite(shared).all():
        return rows
    return rows - np.linalg.lstsq(shared[len(own) :, len(own) :], shared[len(own) :, : len(own)])[0].T @ others


def _by_covariance(fit: Fit, test: TermTest, rows: Floats) -> TermTest:
    if len(rows) == 1 and fit.estimate.profile:
        p = float(fit.profiled(rows).p[0])
        return replace(test, statistic=float(special.chdtri(1, p)), p=p, test="likelihood ratio")
    joint = fit.joint_test(rows)
    if math.isinf(fit.df):
        return replace(test, statistic=joint.f * test.df, p=joint.p, test="Wald")
    test = replace(test, statistic=joint.f, p=joint.p, df_error=joint.df_error)
    if not fit.least_squares or fit.sample.spec.error_kind != "classical":
        return test
    explained = joint.f * test.df
    share = explained / (explained + fit.df_resid)
    return replace(test, sum_of_squares=explained * fit.sigma**2, partial_eta_squared=share)


def _by_likelihood(fit: Fit, test: TermTest, rise: float) -> TermTest:
    if not fit.family.uses_t:
        return replace(test, statistic=rise, p=float(special.chdtrc(test.df, rise)), test="likelihood ratio")
    f = math.nan if fit.exact else rise / test.df / fit.sigma**2
    return replace(test, statistic=f, p=float(special.fdtrc(test.df, fit.df_resid, f)), df_error=fit.df_resid)
