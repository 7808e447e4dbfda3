"""Steps for bad rows and heavy tails: leaving rows out, and fits that resist them."""

import numpy as np

from reportgen.arrays import Ints
from reportgen.checks.bad_rows import MOST_NAMED, listed_rows
from reportgen.checks.finding import Case
from reportgen.data.table import Table
from reportgen.formula.rows import omitted
from reportgen.remedies.step import Step
from reportgen.wording import count

MOST_TO_LOOK_UP = 25  # past this nobody checks each row, and a robust fit comes first
MOST_OMITTED = 500


def steps(case: Case, table: Table, rows: Ints, *, remote: bool) -> list[Step]:
    robust = robust_fits(case, remote=remote)
    if len(rows) > MOST_OMITTED:
        return robust
    which = listed_rows(case, rows) if len(rows) <= MOST_NAMED else f"the {count(len(rows), 'row')}"
    then = (
        "correct or leave out those that are wrong" if len(rows) > 1 else "if it is wrong, correct it or leave it out"
    )
    words = f"check {which} against the source and{'' if len(rows) > 1 else ','} {then}"
    omit = Step("omit", words, {"omit": [*case.spec.omit, *_identified(case, table, rows)]})
    return [*robust[:1], omit, *robust[1:]] if len(rows) > MOST_TO_LOOK_UP else [omit, *robust]


def _identified(case: Case, table: Table, rows: Ints) -> list[int] | list[str]:
    """By label where each has its own, since row numbers shift when the file is refreshed."""
    positions = np.sort(case.trials.problem.in_sample(rows))
    numbers = case.fit.sample.rows[positions]
    if case.spec.label and table.whole:  # another group may have the same labels
        column = table.keys[case.spec.label]
        labels = [column.text(at) for at in np.searchsorted(table.rows, numbers).tolist()]
        if all(labels) and omitted(labels, table, case.spec.label).sum() == len(labels):
            return labels
    return [int(number) for number in numbers]


def robust_fits(case: Case, *, remote: bool) -> list[Step]:
    spec = case.spec
    fits = [Step("mm", "use a robust fit that ignores rows far from the rest (MM)", {"method": "mm"})]
    if not remote:
        fits.append(Step("huber", "use a robust fit that gives large misses less say (Huber)", {"method": "huber"}))
    elif spec.error_kind == "classical":
        fits.append(Step("ransac", "fit only the largest set of rows that agree (RANSAC)", {"method": "ransac"}))
    return [fit for fit in fits if spec.method in ("ols", "huber") and fit.kind != spec.method]
