"""Variance inflation, and the terms that nearly determine one another."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.formula.sample import MANY_LEVELS, Term
from reportgen.models.fit import Fit
from reportgen.models.loadings import centred_loadings

VIF = 10.0  # intervals are over three times as wide as with unrelated predictors
# A term belongs to a near dependence if it has this share of the largest term's weight in it.
MEMBERSHIP = 0.25


@dataclass(frozen=True)
class Tangle:
    """Terms that nearly determine one another, the most inflated first."""

    terms: list[Term]
    inflation: float  # of a variance, for each column of the worst term


def variance_inflation(fit: Fit) -> dict[str, float]:
    """Fox and Monette's generalised VIF of each term; NaN for one that is aliased."""
    terms = list(fit.sample.terms)
    inflation, _ = _inflation(*_correlation(fit, terms, centred_loadings(fit)))
    return {term.name: value for term, value in zip(terms, inflation.tolist(), strict=True)}


def _inflation(spans: list[slice], correlation: Floats) -> tuple[Floats, Floats]:
    """For each span of columns; and the correlations' inverse."""
    variances, directions = np.linalg.eigh(correlation)
    inverse = directions / np.maximum(variances, 1e-15) @ directions.T
    inflation = np.full(len(spans), np.nan)
    for k, span in enumerate(spans):
        if span.stop == span.start + 1:
            inflation[k] = inverse[span.start, span.start]
        elif span.stop > span.start:
            inflation[k] = np.exp(min(sum(np.linalg.slogdet(m[span, span])[1] for m in (correlation, inverse)), 700))
    return np.maximum(inflation, 1), inverse


def _correlation(fit: Fit, terms: list[Term], loadings: Floats) -> tuple[list[slice], Floats]:
    columns = [[j for j in term.columns if fit.kept[j]] for term in terms]
    if not fit.sample.intercept:  # a factor that stands in for the intercept has one column too many once centred
        whole = next((k for k, term in enumerate(terms) if term.is_factor), None)
        if whole is not None:
            columns[whole] = columns[whole][1:]
    ends = np.cumsum([0, *map(len, columns)]).tolist()
    loadings = loadings[:, [j for each in columns for j in each]]
    return [slice(*pair) for pair in pairwise(ends)], loadings.T @ loadings


def _absorbs(fit: Fit, term: Term) -> bool:
    """Fixed effects are meant to take up whatever differs between their groups."""
    return term.is_factor and (term.variables == (fit.sample.spec.cluster,) or len(term.columns) >= MANY_LEVELS)


def tangle(fit: Fit, dropped: Sequence[Term] = (), loadings: Floats | None = None) -> Tangle | None:
    """The worst near dependence, leaving out a term's own powers and interactions, which cannot be varied apart."""
    seen = {name for term in fit.sample.terms if _absorbs(fit, term) for name in term.variables}
    terms = []
    for term in fit.sample.terms:
        if term.factors[0].shape == "calendar":
            continue
        if not seen.issuperset(term.variables) and fit.kept[term.columns].any() and term not in dropped:
            terms.append(term)
        seen.update(term.variables)
    if len(terms) < 2:
        return None
    spans, correlation = _correlation(fit, terms, centred_loadings(fit) if loadings is None else loadings)
    widths = np.array([max(span.stop - span.start, 1) for span in spans])
    inflation, inverse = _inflation(spans, correlation)
    inflation = np.nan_to_num(inflation) ** (1 / widths)
    worst = int(inflation.argmax())
    if inflation[worst] < VIF:
        return Tangle([], float(inflation[worst]))
    # The worst term's rows of the inverse are its regression on all the others.
    regression = inverse[spans[worst]]
    weights = np.array(
        [np.trace(regression[:, span] @ correlation[span, span] @ regression[:, span].T) for span in spans]
    )
    partners = weights >= MEMBERSHIP**2 * np.delete(weights, worst).max()
    members = np.flatnonzero(partners | (inflation >= VIF))
    return Tangle([terms[k] for k in members[np.argsort(-inflation[members], kind="stable")]], float(inflation[worst]))
