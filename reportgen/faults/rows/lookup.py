"""The figures that go with each row that a check names."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from reportgen.core.arrays import Floats, Ints
from reportgen.diagnosis.evidence import Diagnosis, Evidence
from reportgen.diagnosis.fault import every, only
from reportgen.diagnosis.finding import Finding
from reportgen.faults.rows.bad_rows import BadRows
from reportgen.faults.rows.damage import ROWS_SHIFT
from reportgen.faults.rows.words import named
from reportgen.models.basis import row_squares
from reportgen.models.fit import Fit
from reportgen.results.checks import Check, NamedRow, Test

MOST_LISTED = 1000
WORTH_A_LOOK, IN_LINE = 2.5, 2.0  # studentized residuals
FAR_OUT, FAR_LEVEL = 4.0, 0.01  # standard deviations, and the chance that any row of a sound model lies further
MOST_NOTABLE = 3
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


def with_notable_rows(checks: Mapping[str, Check], diagnosis: Diagnosis) -> dict[str, Check]:
    """A row that is far out in the model as typed, or that moves an effect, is named whatever is to blame."""
    fit, evidence = diagnosis.fit, diagnosis.evidence
    if evidence is None or fit.method.resists_outliers:
        return {}
    blamed = [row.position for each in checks.values() if each.pattern for row in each.rows]
    moving, far = (rows[~np.isin(evidence.scorer.working.in_sample(rows), blamed)] for rows in _notable(evidence))
    far = far[~np.isin(far, moving)]
    remarks = [
        f"{named(evidence, rows)} {several if len(rows) > 1 else one} worth checking."
        for rows, one, several in [
            (moving, "alone has a marked pull on the result, and is", "each have a marked pull on the result, and are"),
            (far, "lies far from the fit, and is", "lie far from the fit, and are"),
        ]
        if len(rows)
    ]
    if not remarks:
        return {}
    name = next(iter(diagnosis.causes), "influence" if len(moving) else "outliers")
    check = checks[name]
    if not check.pattern and not diagnosis.causes:
        check = replace(check, headline="No row is plainly at fault", summary="No row is plainly at fault.", rows=())
    rows = (*(check.rows if check.pattern else ()), *_described(evidence, np.r_[moving, far]))
    return {name: replace(check, summary=" ".join([check.summary, *remarks]), rows=rows, names_rows=True)}


def _notable(evidence: Evidence) -> tuple[Ints, Ints]:
    """The rows that move a coefficient by more than its standard error, and those that are far out."""
    fit = evidence.fit
    reach = max(FAR_OUT, -float(special.ndtri(FAR_LEVEL / 2 / len(fit.leverage))))
    # No coefficient moves by more than the root of Cook's distance times the rank, or hardly.
    pulling = _largest(evidence, fit.cooks_distance, 0.3 / fit.data.basis.rank, MOST_LISTED)
    shifts = _shifts(fit, evidence.scorer.working.in_sample(pulling), fit.sample.spec.focus)
    moving = pulling[np.argsort(-shifts, kind="stable")][: min(int(np.sum(shifts > ROWS_SHIFT)), MOST_NOTABLE)]
    return moving, _largest(evidence, np.abs(fit.studentized), reach, MOST_NOTABLE)


def _largest(evidence: Evidence, size: Floats, least: float, most: int) -> Ints:
    size = evidence.scorer.working.take(size)
    above = np.flatnonzero(size > least)
    return above[np.argsort(-size[above], kind="stable")[:most]]


def _described(evidence: Evidence, rows: Ints) -> tuple[NamedRow, ...]:
    fit, sample, rows = evidence.fit, evidence.fit.sample, rows[:MOST_LISTED]
    if not len(rows):
        return ()
    positions = evidence.scorer.working.in_sample(rows)
    expected = fit.held_out[positions]
    distance = fit.studentized[positions] / np.sqrt(fit.freedom[positions])
    # Rows at fault may hide one another, so they are measured against the fit without any of them.
    bad = np.isin(rows, evidence.refit.bad_rows)
    if bad.any():
        others = evidence.scorer.refit(frozenset(every(evidence.fault_set, BadRows)))
        expected[bad], distance[bad] = others.expected[rows[bad]], others.miss_of(rows[bad])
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


def _shifts(fit: Fit, positions: Ints, focus: Sequence[str] = ()) -> Floats:
    """The largest DFBETAS of each row, over the slopes or those of the focus."""
    slopes = [j for term in fit.sample.terms if not focus or set(focus) & set(term.variables) for j in term.columns]
    to_beta = fit.data.basis.coefficients(fit.estimate.to_basis)
    to_slopes = to_beta[[j for j in slopes if fit.kept[j]] or fit.kept]
    directions = to_slopes / (np.sqrt(row_squares(to_slopes))[:, None] + 1e-300)
    reach = np.abs(fit.estimate.rows_of_q(positions) @ directions.T).max(axis=1)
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
