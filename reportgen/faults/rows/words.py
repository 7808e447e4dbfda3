"""The words and the grade for a set of bad rows."""

from dataclasses import replace

import numpy as np

from reportgen.core.arrays import Ints
from reportgen.core.wording import capitalized, count, listed, percent, times
from reportgen.diagnosis.evidence import MATERIAL_DEPARTURE, Evidence
from reportgen.diagnosis.fault import NO_FAULT, FaultSet, every
from reportgen.diagnosis.finding import Finding, graded
from reportgen.faults.rows.bad_rows import BadRows
from reportgen.faults.rows.damage import MATERIAL_INFLATION, MATERIAL_SHIFT, ROWS_SHIFT, Damage, damage
from reportgen.faults.rows.wild import wild_rows
from reportgen.results.checks import Check

MOST_IN_SENTENCE = 6  # rows
A_GROUP, A_GROUP_SHARE = 10, 0.1
PLAIN_MISTAKE = 4.5  # standard deviations: chance alone puts under one row in 100,000 so far out
STANDS_OUT = 3.0  # standard deviations, in a plot
NOTICEABLE = 0.02  # as a share


def harm(evidence: Evidence) -> tuple[FaultSet, Damage] | None:
    faults = frozenset(every(evidence.fault_set, BadRows))
    if not faults:
        return None
    return faults, evidence.scorer.memory.once(
        ("damage", evidence.fault_set), lambda: damage(evidence.refit, evidence.lacking(faults))
    )


def listed_rows(evidence: Evidence, rows: Ints) -> str:
    """By their labels, or as "rows 3 and 9"."""
    sample, shown = evidence.fit.sample, evidence.scorer.working.in_sample(rows)
    labels = [sample.labels.text(position) if sample.labels else "" for position in shown]
    if all(labels) and len(set(labels)) == len(labels):
        return listed(labels)
    return ("rows " if len(rows) > 1 else "row ") + listed([str(row) for row in sorted(sample.rows[shown])])


def named(evidence: Evidence, rows: Ints) -> str:
    """As the subject that opens a sentence."""
    if len(rows) > MOST_IN_SENTENCE:
        return f"{count(len(rows), 'row')}, among them {listed_rows(evidence, rows[:3])},"
    text = listed_rows(evidence, rows)
    return capitalized(text) if text.startswith(("row ", "rows ")) else text


def judge_rows(evidence: Evidence, faults: FaultSet, harm: Damage) -> Finding:
    name, several = "influence" if harm.remote else "outliers", len(harm.rows) > 1
    lie, them, their = ("lie", "them", "their") if several else ("lies", "it", "its")
    have = f"{'have' if several else 'has'} unusual predictor values and " if harm.all_remote else ""
    plotted = float(np.abs(evidence.scorer.refit(faults).miss_of(harm.rows)).max())
    miss, when = (plotted, "") if plotted >= STANDS_OUT else (harm.miss, evidence.once_mended(faults))
    summary = (
        f"{named(evidence, harm.rows)} {have}{lie} far from the pattern of the other rows{when}: "
        f"{'up to ' if several else ''}{times(miss)} as far as is typical."
    )
    if len(harm.rows) >= max(A_GROUP, A_GROUP_SHARE * evidence.scorer.working.n):
        summary += " So many may be a different kind of case, and not mistakes."
    who = named(evidence, harm.rows) if len(harm.rows) <= 2 else count(len(harm.rows), "row")
    does = f"{'pull' if several else 'pulls'} the fit" if harm.remote else f"{lie} far from the rest"
    headline = f"{who} {does}"
    check = Check("pass", headline, summary, pattern="remote_rows" if harm.remote else "rows")
    if when and not several and harm.shift < ROWS_SHIFT:
        return Finding(name, replace(check, summary=f"{summary} It moves no effect."), rows=harm.rows)
    if not harm.matters:
        return Finding(
            name, replace(check, summary=f"{summary} Among so many rows that changes nothing."), rows=harm.rows
        )
    if _resisted(evidence, harm):
        covered = f" The robust fit is not swayed by {them}, but cannot say whether {their} values are mistakes."
        return Finding(name, replace(check, summary=summary + covered), rows=harm.rows)

    moves = harm.shift >= MATERIAL_SHIFT or harm.drift >= MATERIAL_DEPARTURE
    material = (moves or harm.inflation >= MATERIAL_INFLATION) and evidence.visible(evidence.lacking(faults))
    consequence = what_moves(evidence, faults, them)
    verdict = graded(material)
    return Finding(
        name,
        replace(check, verdict=verdict, consequence=consequence),
        faults,
        rows=harm.rows,
        gross=harm.distance >= PLAIN_MISTAKE and (harm.nearest >= PLAIN_MISTAKE or len(harm.rows) <= MOST_IN_SENTENCE),
        wild=bool(len(wild_rows(evidence.searched))),
    )


def what_moves(evidence: Evidence, faults: FaultSet, them: str) -> str:
    """In the model as it stands, since that is what the reader sees."""
    spoilt, clean = evidence.scorer.refit(NO_FAULT), evidence.scorer.refit(faults)
    moved = np.nan_to_num(np.abs(clean.beta - spoilt.beta) / spoilt.standard_errors)
    moved *= (np.abs(spoilt.t) > 2) & (clean.beta * spoilt.beta > 0)
    changes = []
    if term := max(evidence.fit.sample.terms, key=lambda term: float(moved[term.columns].max(initial=0)), default=None):
        column = max(term.columns, key=lambda j: float(moved[j]), default=0)
        growth = float(clean.beta[column] / spoilt.beta[column]) - 1 if moved[column] else 0
        if abs(growth) >= NOTICEABLE:
            about = evidence.names.together(term.variables)
            changes.append(f"the effect of {about} is {percent(abs(growth))} {'larger' if growth > 0 else 'smaller'}")
    if (shrinkage := 1 - clean.scatter / spoilt.scatter) >= NOTICEABLE:
        changes.append(f"the typical miss is {percent(min(shrinkage, 0.99))} smaller")
    return f"Without {them}, {' and '.join(changes) or 'the fit barely changes'}."


def _resisted(evidence: Evidence, harm: Damage) -> bool:
    """Whether the method is meant to resist such rows, and in fact did: its fit is near that of the good rows alone."""
    if not (evidence.fit.method.resists_remote_rows if harm.remote else evidence.fit.method.resists_outliers):
        return False
    working, clean = evidence.scorer.working, evidence.scorer.refit(frozenset(every(evidence.fault_set, BadRows)))
    gaps = ((working.take(evidence.fit.fitted) - clean.expected) * working.root_weights)[clean.kept]
    allowed = MATERIAL_DEPARTURE + np.sqrt(len(clean.gram) / len(gaps))
    return bool(np.sqrt(np.mean(gaps**2)) < allowed * clean.sigma)
