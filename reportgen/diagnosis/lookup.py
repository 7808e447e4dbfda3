"""The figures that go with each row that a check names, and the fit without the rows at fault."""

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.checks.finding import Case
from reportgen.diagnosis.verdicts import Diagnosis
from reportgen.faults.kinds import BadRows, every
from reportgen.fit.basis import row_squares
from reportgen.fit.result import Fit
from reportgen.results import NamedRow

MOST_LISTED = 1000


def named_rows(case: Case, rows: Ints) -> tuple[NamedRow, ...]:
    fit, sample, rows = case.fit, case.fit.sample, rows[:MOST_LISTED]
    if not len(rows):
        return ()
    positions = case.trials.problem.in_sample(rows)
    expected = sample.y[positions] - fit.residual[positions] / fit.freedom[positions]
    distance = fit.studentized[positions]
    # Rows at fault may hide one another, so they are measured against the fit without any of them.
    bad = np.isin(rows, case.refit.bad_rows)
    if bad.any():
        expected[bad], distance[bad] = case.refit.expected[rows[bad]], case.refit.distance_of(rows[bad])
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
