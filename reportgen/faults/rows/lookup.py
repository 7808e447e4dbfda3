"""The figures that go with each row that a check names."""

from dataclasses import replace

import numpy as np
from scipy import special

from reportgen.core.arrays import Floats, Ints
from reportgen.diagnosis.evidence import Diagnosis, Evidence
from reportgen.diagnosis.fault import only
from reportgen.diagnosis.finding import Finding
from reportgen.faults.rows.price import BadRows
from reportgen.faults.rows.words import named
from reportgen.models.basis import row_squares
from reportgen.models.fit import Fit
from reportgen.results.checks import Check, NamedRow, Test

MOST_LISTED = 1000
WORTH_A_LOOK, IN_LINE = 2.5, 2.0  # studentized residuals
REMOTE, TIMES_MEAN = 0.2, 4  # a leverage worth a remark is above both


def with_lookups(name: str, check: Check, diagnosis: Diagnosis) -> Check:
    """The rows that the check blames or, where no row is to blame, the few that are worth looking up."""
    evidence, rows = diagnosis.evidence, diagnosis.findings[name].rows
    if evidence is None:
        return check
    fit = evidence.fit
    if not len(rows) and not len(evidence.refit.bad_rows) and check.verdict != "skipped":
        if name == "outliers":
            rows = _largest(evidence, np.abs(fit.studentized), WORTH_A_LOOK, 2)
        elif name == "influence":
            rows = _largest(evidence, fit.cooks_distance, 4 / len(fit.leverage), 3)
            in_line = fit.leverage * (np.abs(fit.studentized) < IN_LINE)
            if len(remote := _largest(evidence, in_line, max(REMOTE, TIMES_MEAN * float(fit.leverage.mean())), 1)):
                note = f" {named(evidence, remote)} has unusual predictor values, but is in line with the other rows."
                check, rows = replace(check, summary=check.summary + note), np.r_[rows, np.setdiff1d(remote, rows)]
    return replace(
        check, rows=_described(evidence, rows), fitted_without=_fitted_without(evidence, diagnosis.findings[name])
    )


def _largest(evidence: Evidence, size: Floats, least: float, most: int) -> Ints:
    size = evidence.scorer.working.take(size)
    above = np.flatnonzero(size > least)
    return above[np.argsort(-size[above], kind="stable")[:most]]


def _described(evidence: Evidence, rows: Ints) -> tuple[NamedRow, ...]:
    fit, sample, rows = evidence.fit, evidence.fit.sample, rows[:MOST_LISTED]
    if not len(rows):
        return ()
    positions = evidence.scorer.working.in_sample(rows)
    expected = sample.y[positions] - fit.residual[positions] / fit.freedom[positions]
    distance = fit.studentized[positions] / np.sqrt(fit.freedom[positions])
    # Rows at fault may hide one another, so they are measured against the fit without any of them.
    bad = np.isin(rows, evidence.refit.bad_rows)
    if bad.any():
        expected[bad], distance[bad] = evidence.refit.expected[rows[bad]], evidence.refit.miss_of(rows[bad])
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


def _fitted_without(evidence: Evidence, finding: Finding) -> Floats | None:
    if finding.check.pattern == "sole_row" or not (rows := only(finding.faults, BadRows)):
        return None
    working = evidence.scorer.working
    return evidence.scorer.refit(frozenset([rows])).expected[working.place_of(np.arange(working.n))]


def bonferroni(fit: Fit) -> Test:
    sizes = np.abs(fit.studentized[~np.isnan(fit.studentized)])
    if not len(sizes):
        return Test()
    return Test(float(sizes.max()), min(1.0, 2 * len(sizes) * float(special.stdtr(fit.df_resid - 1, -sizes.max()))))
