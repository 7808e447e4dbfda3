"""What the outlier and influence checks share: the words and the grade for a set of bad rows."""

from dataclasses import replace

import numpy as np

from reportgen.arrays import Ints
from reportgen.checks.finding import Case, Finding, graded, percent, t_statistics, times
from reportgen.faults import thresholds
from reportgen.faults.kinds import NO_FAULT, Account, BadRows, every
from reportgen.faults.suspects import Damage, damage
from reportgen.results import Check
from reportgen.wording import capitalized, count, listed

MOST_NAMED = 6  # in a sentence
A_GROUP, A_GROUP_SHARE = 10, 0.1
NOTICEABLE = 0.02  # as a share


def harm(case: Case) -> tuple[Account, Damage] | None:
    faults = frozenset(every(case.account, BadRows))
    if not faults:
        return None
    return faults, case.trials.once(("damage", case.account), lambda: damage(case.refit, case.lacking(faults)))


def listed_rows(case: Case, rows: Ints) -> str:
    """By their labels, or as "rows 3 and 9"."""
    sample, shown = case.fit.sample, case.trials.problem.in_sample(rows)
    labels = [sample.labels.text(position) if sample.labels else "" for position in shown]
    if all(labels) and len(set(labels)) == len(labels):
        return listed(labels)
    return ("rows " if len(rows) > 1 else "row ") + listed([str(row) for row in sorted(sample.rows[shown])])


def named(case: Case, rows: Ints) -> str:
    """As the subject that opens a sentence."""
    if len(rows) > MOST_NAMED:
        return f"{count(len(rows), 'row')}, among them {listed_rows(case, rows[:3])},"
    text = listed_rows(case, rows)
    return capitalized(text) if text.startswith(("row ", "rows ")) else text


def judge_rows(case: Case, faults: Account, harm: Damage) -> Finding:
    several = len(harm.rows) > 1
    lie, them, their = ("lie", "them", "their") if several else ("lies", "it", "its")
    have = f"{'have' if several else 'has'} unusual predictor values and " if harm.all_remote else ""
    summary = (
        f"{named(case, harm.rows)} {have}{lie} far from the pattern of the other rows: "
        f"{'up to ' if several else ''}{times(harm.miss)} as far as is typical."
    )
    if len(harm.rows) >= max(A_GROUP, A_GROUP_SHARE * case.trials.problem.n):
        summary += " So many may be a different kind of case, and not mistakes."
    who = named(case, harm.rows) if len(harm.rows) <= 2 else count(len(harm.rows), "row")
    does = f"{'pull' if several else 'pulls'} the fit" if harm.remote else f"{lie} far from the rest"
    headline = f"{who} {does}"
    check = Check("pass", headline, summary, pattern="remote_rows" if harm.remote else "rows")
    if not harm.matters:
        return Finding(replace(check, summary=f"{summary} Among so many rows that changes nothing."), rows=harm.rows)
    if _resisted(case, harm):
        covered = f" The robust fit is not swayed by {them}, but cannot say whether {their} values are mistakes."
        return Finding(replace(check, summary=summary + covered), rows=harm.rows)

    moves = harm.shift >= thresholds.MATERIAL_SHIFT or harm.drift >= thresholds.MATERIAL_DEPARTURE
    material = (moves or harm.inflation >= thresholds.MATERIAL_INFLATION) and case.visible(case.lacking(faults))
    consequence = what_moves(case, faults, them)
    verdict = graded(material)
    return Finding(replace(check, verdict=verdict, consequence=consequence), faults, rows=harm.rows)


def what_moves(case: Case, faults: Account, them: str) -> str:
    """In the model as it stands, since that is what the reader sees."""
    spoilt, clean = case.trials.refit(NO_FAULT), case.trials.refit(faults)
    moved = np.nan_to_num(np.abs(clean.beta - spoilt.beta) / spoilt.standard_errors)
    moved *= (np.abs(t_statistics(spoilt)) > 2) & (clean.beta * spoilt.beta > 0)
    changes = []
    if term := max(case.fit.sample.terms, key=lambda term: float(moved[term.columns].max(initial=0)), default=None):
        column = max(term.columns, key=lambda j: float(moved[j]), default=0)
        growth = float(clean.beta[column] / spoilt.beta[column]) - 1 if moved[column] else 0
        if abs(growth) >= NOTICEABLE:
            about = case.names.together(term.variables)
            changes.append(f"the effect of {about} is {percent(abs(growth))} {'larger' if growth > 0 else 'smaller'}")
    if (shrinkage := 1 - clean.sigma / spoilt.sigma) >= NOTICEABLE:
        changes.append(f"the typical miss is {percent(min(shrinkage, 0.99))} smaller")
    return f"Without {them}, {' and '.join(changes) or 'the fit barely changes'}."


def _resisted(case: Case, harm: Damage) -> bool:
    """Whether the method is meant to resist such rows, and in fact did: its fit is near that of the good rows alone."""
    if case.spec.method not in (("mm", "ransac") if harm.remote else ("huber", "mm", "ransac")):
        return False
    problem, clean = case.trials.problem, case.trials.refit(frozenset(every(case.account, BadRows)))
    gaps = ((problem.take(case.fit.fitted) - clean.expected) * problem.root_weights)[clean.kept]
    allowed = thresholds.MATERIAL_DEPARTURE + np.sqrt(len(clean.gram) / len(gaps))
    return bool(np.sqrt(np.mean(gaps**2)) < allowed * clean.sigma)
