"""Can the predictors' effects be told apart?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from reportgen.arrays import Floats
from reportgen.checks.finding import Case, Finding, percent, times
from reportgen.faults import thresholds
from reportgen.faults.problem import unit_rows
from reportgen.fit.result import Fit
from reportgen.formula.sample import Term
from reportgen.results import Check
from reportgen.wording import Names, listed, number

MOST_WRITTEN_OUT = 3
# A term belongs to a near dependence if it has this share of the largest term's weight in it.
MEMBERSHIP = 0.25
CLEAR_T = 4.0  # the 95% range is then within half of the effect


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


def centred_loadings(fit: Fit) -> Floats:
    """Unit vectors for the design's columns, about their means, whose inner products are their correlations."""
    basis = fit.data.basis
    loadings = basis.loadings
    if not fit.sample.intercept:
        constant = basis.q.T @ fit.data.weigh(np.ones(len(basis.q)))
        total = len(basis.q) if fit.sample.weights is None else fit.sample.weights.sum()
        direction = np.append(constant, np.sqrt(max(total - constant @ constant, 0))) / np.sqrt(total)
        loadings = np.vstack([loadings, np.zeros(loadings.shape[1])])
        loadings = loadings - np.outer(direction, direction @ loadings)
    lengths: Floats = np.maximum(np.linalg.norm(loadings, axis=0), 1e-300)
    return loadings / lengths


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
    return term.is_factor and (
        term.variables == (fit.sample.spec.cluster,) or len(term.columns) >= thresholds.MANY_LEVELS
    )


def tangle(fit: Fit, dropped: Sequence[Term] = (), loadings: Floats | None = None) -> Tangle | None:
    """The worst near dependence, leaving out a term's own powers and interactions, which cannot be varied apart."""
    seen = {name for term in fit.sample.terms if _absorbs(fit, term) for name in term.variables}
    terms = []
    for term in fit.sample.terms:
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
    if inflation[worst] < thresholds.VIF:
        return Tangle([], float(inflation[worst]))
    # The worst term's rows of the inverse are its regression on all the others.
    regression = inverse[spans[worst]]
    weights = np.array(
        [np.trace(regression[:, span] @ correlation[span, span] @ regression[:, span].T) for span in spans]
    )
    partners = weights >= MEMBERSHIP**2 * np.delete(weights, worst).max()
    members = np.flatnonzero(partners | (inflation >= thresholds.VIF))
    return Tangle([terms[k] for k in members[np.argsort(-inflation[members], kind="stable")]], float(inflation[worst]))


def judge_fit(fit: Fit, names: Names) -> Finding:
    """It depends on the design alone, so it can be judged when no other check can."""
    near = tangle(fit)
    if not fit.kept.all():
        check = _exact(fit, names)
    elif near and near.terms:
        check = _near(fit, names, near)
    elif near:
        wider = math.sqrt(near.inflation)
        summary = (
            f"Overlap between predictors widens no range by more than {percent(max(wider - 1, 0.01))}."
            if wider < 1.5
            else f"Overlap between predictors makes a range up to {times(wider)} as wide, which is short of a fault."
        )
        return Finding(Check("pass", "The predictors can be told apart", summary))
    else:
        return Finding(Check("pass", "Nothing to overlap", "There are no two predictors that could overlap."))
    if fit.sample.spec.method == "pcr" and len(fit.leverage) - fit.df_resid < len(fit.kept):
        covered = (
            " Dropping components steadies the fit, but the effects are then shared out by rule and not by the data."
        )
        return Finding(Check("pass", check.headline, check.summary + covered, terms=check.terms))
    return Finding(check)


def judge(case: Case) -> Finding:
    finding = judge_fit(case.fit, case.names)
    if finding.check.pattern != "near_dependence":
        return finding
    if excuse := _only_in_remote_rows(case) or _only_between_groups(case.fit, finding.check):
        headline, summary = "The predictors can be told apart", f"{finding.check.summary} {excuse}"
        return Finding(replace(finding.check, verdict="pass", headline=headline, summary=summary, consequence=""))
    return finding


def _only_in_remote_rows(case: Case) -> str:
    """Rows that are extreme in several predictors raise their correlation, and yet can only add information."""
    problem = case.searched.problem
    remote = np.unique(np.concatenate([each.detached for each in problem.predictors.values()]))
    if not 0 < len(remote) <= thresholds.MOST_BAD_ROWS * problem.n - 1:
        return ""
    bulk = np.delete(problem.take(case.fit.sample.x), remote, axis=0)
    near = tangle(case.fit, loadings=unit_rows(bulk.T).T)
    return "" if near is None or near.terms else "That is due to a few remote rows: in the others they vary freely."


def _only_between_groups(fit: Fit, check: Check) -> str:
    """A predictor that differs mostly between a factor's levels may still show its effect clearly within them."""
    terms = [term for term in fit.sample.terms if term.name in check.terms]
    slopes = [j for term in terms if not term.is_factor for j in term.columns]
    if len(slopes) != 1 or not abs(fit.beta[slopes]) > CLEAR_T * fit.standard_error(np.eye(len(fit.beta))[slopes]):
        return ""
    return "Even so, the rows within each group show the effect clearly."


def _called(terms: list[Term], names: Names) -> str:
    return listed(list(dict.fromkeys(names.prose(name) for term in terms for name in term.variables)), 5)


def _located(terms: list[Term]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    return tuple(dict.fromkeys(name for term in terms for name in term.variables)), tuple(term.name for term in terms)


def _near(fit: Fit, names: Names, near: Tangle) -> Check:
    columns = [j for term in near.terms for j in term.columns]
    picks = np.eye(len(fit.beta))[columns]
    # Together they clearly matter, and yet none shows an effect of its own: a reader would conclude the opposite.
    hidden = fit.joint_test(picks).p < 0.01 and bool((fit.contrast(picks).p > 0.05).all())
    called, (variables, terms) = _called(near.terms, names), _located(near.terms)
    wider = f"up to {times(np.sqrt(near.inflation))}" if near.inflation < 1e6 else "over a thousand times"
    return Check(
        "fail" if hidden else "warn",
        f"The predictors {called} carry nearly the same information"
        if len(near.terms) == 2
        else "Several predictors carry nearly the same information",
        f"The values of {called} move together so closely that the range for a separate effect is {wider} as wide as "
        "it would otherwise be.",
        "Each looks unimportant on its own although together they clearly matter. Predictions are not harmed."
        if hidden
        else "Their separate effects are unstable. Their joint effect and the predictions are not harmed.",
        "near_dependence",
        variables,
        terms=terms,
    )


def _exact(fit: Fit, names: Names) -> Check:
    basis, sample = fit.data.basis, fit.sample
    null, involved, equations = basis.null_space(), ~fit.kept, []
    for aliased, combination in zip(np.flatnonzero(~fit.kept), -null.T, strict=True):
        size = basis.scale[aliased]
        parts = np.flatnonzero((np.abs(combination) * basis.scale > 1e-7 * size) & fit.kept)
        parts = parts[parts >= sample.intercept] if np.ptp(sample.x[:, aliased]) or not sample.intercept else parts[:0]
        involved[parts] = True
        constant = basis.shift[aliased] - combination[parts] @ basis.shift[parts]
        pieces = [(combination[j], sample.column_names[j]) for j in parts]
        if not pieces or abs(constant) > 1e-7 * (abs(basis.shift[aliased]) + size / np.sqrt(len(basis.q))):
            pieces.append((constant, ""))
        equations.append(f"{sample.column_names[aliased]} = {_written_out(pieces)}")
    members = [term for term in sample.terms if involved[term.columns].any()]
    variables, terms = _located(members)
    more = f"; and {len(equations) - MOST_WRITTEN_OUT:,} more" if len(equations) > MOST_WRITTEN_OUT else ""
    return Check(
        "warn",
        "A predictor adds no information of its own",
        f"On every row, {'; '.join(equations[:MOST_WRITTEN_OUT])}{more}.",
        f"The data cannot show a separate effect of {_called(members, names)}. Predictions are not harmed.",
        "exact_dependence",
        variables,
        terms=terms,
    )


def _written_out(pieces: list[tuple[float, str]]) -> str:
    text = ""
    for factor, name in pieces[:8]:
        size = number(abs(factor), 4)
        piece = size if not name else name if size == "1" else f"{size} × {name}"
        text += (" − " if factor < 0 else " + ") + piece
    return (text[3:] if text[1] == "+" else f"−{text[3:]}") + (" + …" if len(pieces) > 8 else "")
