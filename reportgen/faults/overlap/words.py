"""Overlap between predictors in words, and when it is no fault."""

import math
from dataclasses import replace

import numpy as np

from reportgen.config.names import Names
from reportgen.core.wording import listed, number, percent, times
from reportgen.diagnosis.evidence import MATERIAL_DEPARTURE, Evidence
from reportgen.diagnosis.finding import Finding, graded
from reportgen.diagnosis.predictors import MOST_BAD_ROWS
from reportgen.diagnosis.score import critical_gain
from reportgen.faults.overlap.steps import more_components
from reportgen.faults.overlap.tangle import VIF, Tangle, tangle, variance_inflation
from reportgen.formula.sample import Term
from reportgen.models.columns import unit_rows
from reportgen.models.fit import Fit
from reportgen.results.checks import Check

MOST_WRITTEN_OUT = 3
LOST_SHARE, LOST_LEVEL = 0.04, 0.005  # of the error variance, and its level of evidence: as for a curve
CLEAR_T = 4.0  # the 95% range is then within half of the effect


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
        return Finding("collinearity", Check("pass", "The predictors can be told apart", summary))
    else:
        return Finding(
            "collinearity", Check("pass", "Nothing to overlap", "There is no second predictor to overlap with.")
        )
    if fit.sample.spec.focus and not _touches_focus(fit, check):
        summary = f"{check.summary} That is among the controls, and does not touch the answer."
        return Finding("collinearity", Check("pass", "Only controls overlap", summary, terms=check.terms))
    if fit.method.blends_predictors and len(fit.leverage) - fit.df_resid < len(fit.kept):
        covered = (
            " Dropping components steadies the fit, but the effects are then shared out by rule and not by the data."
        )
        return Finding("collinearity", Check("pass", check.headline, check.summary + covered, terms=check.terms))
    return Finding("collinearity", check)


def _touches_focus(fit: Fit, check: Check) -> bool:
    asked = [term for term in fit.sample.terms if not set(term.variables).isdisjoint(fit.sample.spec.focus)]
    if not fit.kept.all():
        return any(term.name in check.terms for term in asked)
    inflation = variance_inflation(fit)
    return any(term.name in check.terms and inflation[term.name] ** (1 / len(term.columns)) >= VIF for term in asked)


def judge(evidence: Evidence) -> Finding:
    finding = judge_fit(evidence.fit, evidence.names)
    if finding.check.pattern != "near_dependence":
        return finding
    if excuse := _only_in_remote_rows(evidence) or _clear_anyway(evidence.fit, finding.check):
        headline, summary = "The predictors can be told apart", f"{finding.check.summary} {excuse}"
        return Finding(
            "collinearity", replace(finding.check, verdict="pass", headline=headline, summary=summary, consequence="")
        )
    return finding


def _only_in_remote_rows(evidence: Evidence) -> str:
    """Rows that are extreme in several predictors raise their correlation, and yet can only add information."""
    working = evidence.searched.working
    remote = np.unique(np.concatenate([each.detached for each in working.predictors.values()]))
    if not 0 < len(remote) <= MOST_BAD_ROWS * working.n - 1:
        return ""
    bulk = np.delete(working.take(evidence.fit.sample.x), remote, axis=0)
    near = tangle(evidence.fit, loadings=unit_rows(bulk.T).T)
    return "" if near is None or near.terms else "That is due to a few remote rows: in the others they vary freely."


def _clear_anyway(fit: Fit, check: Check) -> str:
    """With rows enough, or within a factor's levels, predictors that overlap can still show their own effects."""
    slopes = [j for term in fit.sample.terms if term.name in check.terms and not term.is_factor for j in term.columns]
    if not slopes or not (np.abs(fit.contrast(np.eye(len(fit.beta))[slopes]).t) > CLEAR_T).all():
        return ""
    return "Even so, the rows show each one’s own effect clearly."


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
    if sample.absorbs:
        return _absorbed(fit, names)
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


def _absorbed(fit: Fit, names: Names) -> Check:
    members = [term for term in fit.sample.terms if not fit.kept[term.columns].all()]
    called, (variables, terms) = _called(members, names), _located(members)
    groups = listed([names.together(each.variables) for each in fit.sample.groupings])
    return Check(
        "warn",
        "A predictor adds no information of its own",
        f"Once the effects of {groups} and the other terms are allowed for, no variation is left in {called}.",
        f"The data cannot show a separate effect of {called}. Predictions are not harmed.",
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


def lost_components(evidence: Evidence) -> Finding | None:
    """Principal components regression is biased when a component that it dropped carries part of the response."""
    dropped = evidence.fit.df_resid - evidence.refit.df - len(evidence.refit.bad_rows)
    if evidence.fit.estimate.unbiased is None or dropped <= 0:
        return None
    errors, full = evidence.fit.estimate.errors, evidence.scorer.working.layout.residual
    excess, df = float(errors @ errors / (full @ full)) - 1, evidence.fit.df_resid - dropped
    gain = df * np.log1p(excess)
    if excess < LOST_SHARE or gain < critical_gain(dropped, df, LOST_LEVEL):
        return None
    check = Check(
        graded(excess >= MATERIAL_DEPARTURE**2),
        "The dropped components matter",
        f"The components that were dropped carry part of {evidence.response}: without them the squared error is "
        f"{percent(excess)} larger.",
        "The coefficients and the predictions are biased.",
        pattern="components",
    )
    return Finding("linearity", check, needs=lambda: [more_components(evidence.fit)], weight=gain)
