"""The figures that go with each row that a check names, and the fit without the rows at fault."""

from dataclasses import replace

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.checks.bad_rows import named
from reportgen.checks.finding import Case
from reportgen.diagnosis.verdicts import Diagnosis
from reportgen.faults.kinds import BadRows, every
from reportgen.fit.basis import row_squares
from reportgen.fit.result import Fit
from reportgen.results import Check, CheckName, NamedRow

MOST_LISTED = 1000
WORTH_A_LOOK, IN_LINE = 2.5, 2.0  # studentized residuals
REMOTE, TIMES_MEAN = 0.2, 4  # a leverage worth a remark is above both


def with_rows(name: CheckName, check: Check, diagnosis: Diagnosis) -> Check:
    """The rows that the check blames or, where no row is to blame, the few that are worth looking up."""
    case, rows = diagnosis.case, diagnosis.findings[name].rows
    if case is None:
        return check
    fit = case.fit
    if not len(rows) and not len(case.refit.bad_rows) and check.verdict != "skipped":
        if name == "outliers":
            rows = _largest(case, np.abs(fit.studentized), WORTH_A_LOOK, 2)
        elif name == "influence":
            rows = _largest(case, fit.cooks_distance, 4 / len(fit.leverage), 3)
            in_line = fit.leverage * (np.abs(fit.studentized) < IN_LINE)
            if len(remote := _largest(case, in_line, max(REMOTE, TIMES_MEAN * float(fit.leverage.mean())), 1)):
                note = f" {named(case, remote)} has unusual predictor values, but is in line with the other rows."
                check, rows = replace(check, summary=check.summary + note), np.r_[rows, np.setdiff1d(remote, rows)]
    return replace(check, rows=_described(case, rows))


def _largest(case: Case, size: Floats, least: float, most: int) -> Ints:
    size = case.trials.problem.take(size)
    above = np.flatnonzero(size > least)
    return above[np.argsort(-size[above], kind="stable")[:most]]


def _described(case: Case, rows: Ints) -> tuple[NamedRow, ...]:
    fit, sample, rows = case.fit, case.fit.sample, rows[:MOST_LISTED]
    if not len(rows):
        return ()
    positions = case.trials.problem.in_sample(rows)
    expected = sample.y[positions] - fit.residual[positions] / fit.freedom[positions]
    distance = fit.studentized[positions] / np.sqrt(fit.freedom[positions])
    # Rows at fault may hide one another, so they are measured against the fit without any of them.
    bad = np.isin(rows, case.refit.bad_rows)
    if bad.any():
        expected[bad], distance[bad] = case.refit.expected[rows[bad]], case.refit.miss_of(rows[bad])
    figures = np.column_stack([sample.undo(expected), distance, _shifts(fit, positions)]).tolist()
    return tuple(
        NamedRow(
            int(sample.rows[at]),
            (sample.labels.text(at) or None) if sample.labels else None,
            at,
            {name: column.text(at) for name, column in sample.variables.items()},
            *own,
        )
        for at, own in zip(positions.tolist(), figures, strict=True)
    )


def _shifts(fit: Fit, positions: Ints) -> Floats:
    """The largest DFBETAS of each row, over the slopes."""
    to_beta = fit.data.basis.coefficients(fit.estimate.to_basis)[fit.kept]
    to_slopes = to_beta[int(fit.sample.intercept and len(to_beta) > 1) :]
    directions = to_slopes / (np.sqrt(row_squares(to_slopes))[:, None] + 1e-300)
    reach = np.abs(fit.estimate.q[positions] @ directions.T).max(axis=1)
    shifts: Floats = reach * np.abs(fit.studentized[positions]) / np.sqrt(fit.freedom[positions])
    return shifts


def fitted_without(diagnosis: Diagnosis) -> Floats | None:
    case = diagnosis.case
    blamed = [diagnosis.findings[name] for name in ("influence", "outliers")]
    faults = [rows for each in blamed if each.check.pattern != "sole_row" for rows in every(each.faults, BadRows)]
    if case is None or not faults:
        return None
    problem = case.trials.problem
    return case.trials.refit(frozenset(faults[:1])).expected[problem.place_of(np.arange(problem.n))]
