"""Does the fit rest on a few rows with unusual predictors?"""

import numpy as np
from scipy import special

from reportgen.arrays import Floats, Ints, Mask
from reportgen.checks.bad_rows import harm, judge_rows, named, what_moves
from reportgen.checks.finding import UNSETTLED, Case, Finding, no_sign, t_statistics
from reportgen.faults import thresholds
from reportgen.faults.kinds import Account, BadRows, without
from reportgen.faults.masking import Masking
from reportgen.faults.suspects import damage, with_rows
from reportgen.fit.estimate import EXACT_LEVERAGE
from reportgen.meaning.conclusions import Conclusion, conclusion_changed
from reportgen.results import Check
from reportgen.wording import listed

HINT_ODDS = 6.0  # how far a hint's score may fall short: odds of about 20 to 1
HINT_SHIFT = 1.3  # standard errors
MOST_SOLE_ROWS = 20


def judge(case: Case) -> Finding:
    found = harm(case)
    finding = judge_rows(case, *found) if found and found[1].remote else None
    if finding and finding.check.verdict != "pass":
        return finding
    if finding := _sole_rows(case) or finding or (None if found else _hint(case)):
        return finding
    others = "other " if found else ""
    return no_sign(
        case,
        f"No sign that {others}rows steer the fit",
        f"There is no sign of any {others}row that pulls the fit its own way.",
    )


def _sole_rows(case: Case) -> Finding | None:
    """Rows on which a coefficient rests alone. The fit must pass through them, so their residuals show nothing."""
    problem, refit = case.trials.problem, case.refit
    leverage = problem.take(case.fit.leverage)
    rows = np.setdiff1d(np.flatnonzero(leverage > thresholds.SOLE_LEVERAGE), refit.bad_rows)
    for predictor in problem.predictors.values():
        if len(predictor.levels) > thresholds.MANY_LEVELS:
            codes = predictor.values.astype(int)
            rows = rows[np.bincount(codes)[codes[rows]] > 1]
    rows = rows[np.argsort(-leverage[rows], kind="stable")[:MOST_SOLE_ROWS]]
    if not len(rows) or refit.df - len(rows) < 1:
        return None
    fault = BadRows(tuple(np.union1d(rows, refit.bad_rows).tolist()))
    rest = case.trials.refit(without(case.account, BadRows) | {fault})
    supported = (
        refit.standard_errors * np.sqrt(1 / (1 - thresholds.SOLE_LEVERAGE))
        < rest.standard_errors * refit.sigma / rest.sigma
    )
    lost = _lost(case, t_statistics(refit), t_statistics(rest), supported)
    if not lost:
        rows = rows[leverage[rows] > EXACT_LEVERAGE]
    if not len(rows):
        return None
    return _sole_finding(case, rows, lost, frozenset([fault]))


def _lost(case: Case, before: Floats, after: Floats, among: Mask) -> list[str]:
    """The terms whose clearest coefficient no longer gives the same conclusion."""

    def conclusion(t: Floats) -> Conclusion:
        clearest = float(t[np.nan_to_num(np.abs(t)).argmax()])
        return Conclusion(clearest, float(2 * special.stdtr(case.fit.df_resid, -abs(clearest))))

    lost = []
    for term in case.fit.sample.terms:
        curve = any(factor.shape in ("poly", "spline") for factor in term.factors)
        for own in [list(term.columns)] if curve else [[j] for j in term.columns]:
            shift = among[own].any() and conclusion_changed((), conclusion(before[own]), conclusion(after[own]))
            if shift and shift.decisive:
                lost.append(case.names.together(term.variables))
    return list(dict.fromkeys(lost))


def _sole_finding(case: Case, rows: Ints, lost: list[str], faults: Account) -> Finding:
    about = f"what the model says about {listed(lost, 4)}" if lost else "a coefficient"
    decide, them = ("decide", "them") if len(rows) > 1 else ("decides", "it")
    check = Check(
        "fail" if lost and case.trials.problem.predictors and _numeric_only(case, rows) else "warn",
        "A coefficient rests on one row",
        f"{named(case, rows)} alone {decide} {about}: no other row is similar enough to check {them}.",
        f"A mistake in {them} would pass unseen and go straight into the result.",
        pattern="sole_row",
    )
    return Finding(check, faults, rows=rows)


def _numeric_only(case: Case, rows: Ints) -> bool:
    """False if each of the rows is merely the only one of its level, which leaves the other coefficients unharmed."""
    alone = np.zeros(len(rows), bool)
    for predictor in case.trials.problem.predictors.values():
        if predictor.levels:
            codes = predictor.values.astype(int)
            alone |= np.bincount(codes)[codes[rows]] == 1
    return not alone.all()


def _hint(case: Case) -> Finding | None:
    """A few rows that move a coefficient out of its range, and are almost too far from the rest for chance."""
    if not case.may_hint or case.fit.sample.binary or case.spec.method in ("mm", "ransac"):
        return None
    trials, masking = case.trials, Masking(case.refit)
    for account in reversed(with_rows(masking, masking.most_influential())):
        if trials.score(account) > trials.score(case.account) + HINT_ODDS:
            continue
        harm = damage(trials.refit(account), case.refit)
        if harm.shift >= HINT_SHIFT:
            seem, them = ("seem", "them") if len(harm.rows) > 1 else ("seems", "it")
            summary = f"{named(case, harm.rows)} {seem} to pull the fit, {UNSETTLED} "
            summary += what_moves(case, account - case.account, them)
            check = Check("pass", "A few rows may steer the fit", summary, pattern="remote_rows", hint=True)
            return Finding(check, account - case.account, rows=harm.rows)
    return None
