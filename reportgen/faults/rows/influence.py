"""Does the fit rest on a few rows with unusual predictors?"""

import numpy as np
from scipy import special

from reportgen.core.arrays import Floats, Ints, Mask
from reportgen.core.wording import listed
from reportgen.diagnosis.evidence import Evidence
from reportgen.diagnosis.fault import FaultSet, without
from reportgen.diagnosis.finding import UNSETTLED, Finding
from reportgen.effects.conclusions import Conclusion, conclusion_changed
from reportgen.faults.rows.bad_rows import BadRows
from reportgen.faults.rows.damage import damage
from reportgen.faults.rows.masking import Masking
from reportgen.faults.rows.proposals import with_rows
from reportgen.faults.rows.words import harm, judge_rows, named, what_moves
from reportgen.formula.sample import MANY_LEVELS
from reportgen.models.estimate import EXACT_LEVERAGE
from reportgen.results.checks import Check

SOLE_LEVERAGE = 0.9  # the row supplies nine tenths of what is known in some direction
HINT_ODDS = 6.0  # how far a hint's score may fall short: odds of about 20 to 1
HINT_SHIFT = 1.3  # standard errors
MOST_SOLE_ROWS = 20


def judge_influence(evidence: Evidence) -> Finding:
    found = harm(evidence)
    finding = judge_rows(evidence, *found) if found and found[1].remote else None
    if finding and finding.check.verdict != "pass":
        return finding
    if finding := _sole_rows(evidence) or finding or (None if found else _hint(evidence)):
        return finding
    others = "other " if found else ""
    return evidence.no_sign(
        "influence",
        f"No sign that {others}rows steer the fit",
        f"There is no sign of any {others}row that pulls the fit its own way.",
    )


def _sole_rows(evidence: Evidence) -> Finding | None:
    """Rows on which a coefficient rests alone. The fit must pass through them, so their residuals show nothing."""
    working, refit = evidence.scorer.working, evidence.refit
    leverage = working.take(evidence.fit.leverage)
    rows = np.setdiff1d(np.flatnonzero(leverage > SOLE_LEVERAGE), refit.bad_rows)
    for predictor in working.predictors.values():
        if len(predictor.levels) > MANY_LEVELS:
            codes = predictor.values.astype(int)
            rows = rows[np.bincount(codes)[codes[rows]] > 1]
    rows = rows[np.argsort(-leverage[rows], kind="stable")[:MOST_SOLE_ROWS]]
    if not len(rows) or refit.df - len(rows) < 1:
        return None
    fault = BadRows(tuple(np.union1d(rows, refit.bad_rows).tolist()))
    rest = evidence.scorer.refit(without(evidence.fault_set, BadRows) | {fault})
    supported = (
        refit.standard_errors * np.sqrt(1 / (1 - SOLE_LEVERAGE)) < rest.standard_errors * refit.sigma / rest.sigma
    )
    lost = _lost(evidence, refit.t, rest.t, supported)
    if not lost:
        rows = rows[leverage[rows] > EXACT_LEVERAGE]
    if not len(rows):
        return None
    return _sole_finding(evidence, rows, lost, frozenset([fault]))


def _lost(evidence: Evidence, before: Floats, after: Floats, among: Mask) -> list[str]:
    """The terms whose clearest coefficient no longer gives the same conclusion."""

    def conclusion(t: Floats) -> Conclusion:
        clearest = float(t[np.nan_to_num(np.abs(t)).argmax()])
        return Conclusion(clearest, float(2 * special.stdtr(evidence.fit.df_resid, -abs(clearest))))

    lost = []
    for term in evidence.fit.sample.terms:
        curve = any(factor.shape in ("poly", "spline") for factor in term.factors)
        for own in [list(term.columns)] if curve else [[j] for j in term.columns]:
            shift = among[own].any() and conclusion_changed((), conclusion(before[own]), conclusion(after[own]))
            if shift and shift.decisive:
                lost.append(evidence.names.together(term.variables))
    return list(dict.fromkeys(lost))


def _sole_finding(evidence: Evidence, rows: Ints, lost: list[str], faults: FaultSet) -> Finding:
    about = f"what the model says about {listed(lost, 4)}" if lost else "a coefficient"
    decide, them = ("decide", "them") if len(rows) > 1 else ("decides", "it")
    check = Check(
        "fail" if lost and evidence.scorer.working.predictors and _numeric_only(evidence, rows) else "warn",
        "A coefficient rests on one row",
        f"{named(evidence, rows)} alone {decide} {about}: no other row is similar enough to check {them}.",
        f"A mistake in {them} would pass unseen and go straight into the result.",
        pattern="sole_row",
    )
    return Finding("influence", check, faults, rows=rows)


def _numeric_only(evidence: Evidence, rows: Ints) -> bool:
    """False if each of the rows is merely the only one of its level, which leaves the other coefficients unharmed."""
    alone = np.zeros(len(rows), bool)
    for predictor in evidence.scorer.working.predictors.values():
        if predictor.levels:
            codes = predictor.values.astype(int)
            alone |= np.bincount(codes)[codes[rows]] == 1
    return not alone.all()


def _hint(evidence: Evidence) -> Finding | None:
    """A few rows that move a coefficient out of its range, and are almost too far from the rest for chance."""
    if (
        not evidence.may_hint
        or not evidence.fit.linear
        or evidence.fit.sample.binary
        or evidence.fit.method.resists_remote_rows
    ):
        return None
    scorer, masking = evidence.scorer, Masking(evidence.refit)
    for fault_set in reversed(with_rows(masking, masking.most_influential())):
        if scorer.score(fault_set) > scorer.score(evidence.fault_set) + HINT_ODDS:
            continue
        harm = damage(scorer.refit(fault_set), evidence.refit)
        if harm.shift >= HINT_SHIFT:
            seem, them = ("seem", "them") if len(harm.rows) > 1 else ("seems", "it")
            summary = f"{named(evidence, harm.rows)} {seem} to pull the fit, {UNSETTLED} "
            summary += what_moves(evidence, fault_set - evidence.fault_set, them)
            check = Check("pass", "A few rows may steer the fit", summary, pattern="remote_rows", hint=True)
            return Finding("influence", check, fault_set - evidence.fault_set, rows=harm.rows)
    return None
