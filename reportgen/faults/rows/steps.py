"""Steps for bad rows: leaving them out, and fits that resist them."""

import numpy as np

from reportgen.core.arrays import Ints
from reportgen.core.wording import count
from reportgen.data.table import Table
from reportgen.diagnosis.evidence import Evidence
from reportgen.diagnosis.step import Step, resistant_fits
from reportgen.faults.rows.words import MOST_IN_SENTENCE, listed_rows
from reportgen.formula.rows import omitted

MOST_TO_LOOK_UP = 25  # past this nobody checks each row, and a robust fit comes first
MOST_OMITTED = 500


def steps(evidence: Evidence, rows: Ints, *, remote: bool) -> list[Step]:
    robust = resistant_fits(evidence.fit, remote=remote)
    if len(rows) > MOST_OMITTED:
        return robust
    which = listed_rows(evidence, rows) if len(rows) <= MOST_IN_SENTENCE else f"the {count(len(rows), 'row')}"
    then = (
        "correct or leave out those that are wrong" if len(rows) > 1 else "if it is wrong, correct it or leave it out"
    )
    words = f"check {which} against the source and{'' if len(rows) > 1 else ','} {then}"
    omit = Step(
        "omit",
        words,
        {"omit": [*evidence.spec.omit, *_identified(evidence, evidence.model.table, rows)]},
        intricacy=1.2 + min(len(rows) / MOST_TO_LOOK_UP, 1) + 2 * len(rows) / evidence.scorer.working.n,
    )
    return [*robust[:1], omit, *robust[1:]] if len(rows) > MOST_TO_LOOK_UP else [omit, *robust]


def _identified(evidence: Evidence, table: Table, rows: Ints) -> list[int] | list[str]:
    """By label where each has its own, since row numbers shift when the file is refreshed."""
    positions = np.sort(evidence.scorer.working.in_sample(rows))
    numbers = evidence.fit.sample.rows[positions]
    if evidence.spec.label and table.whole:  # another group may have the same labels
        column = table.keys[evidence.spec.label]
        labels = [column.text(at) for at in np.searchsorted(table.rows, numbers).tolist()]
        if all(labels) and omitted(labels, table, evidence.spec.label).sum() == len(labels):
            return labels
    return [int(number) for number in numbers]
