"""What a client should keep in mind, whatever the verdict: which rows count, and what the checks could not settle."""

import math
import re

from reportgen.analysis.judgements import applied_remedy, is_sure, singles_out_rows, standing, unmended
from reportgen.core.wording import capitalized, count, were_left_out
from reportgen.effects.sentences import in_words
from reportgen.report.cells import share
from reportgen.report.labels import Outcome, labelled, rows_named
from reportgen.report.verdicts import MOST_FAULTS
from reportgen.results.answers import Answer
from reportgen.results.model import Analysis, ModelResult

_MANY_LEFT_OUT = 0.05  # of the rows read
_LONGEST_FILTER = 120  # characters


def quoted(text: str) -> str:
    """With quotation marks where a message has backticks."""
    return re.sub(r"`([^`]*)`", r"“\1”", text)


def cautions(model: ModelResult, analysis: Analysis) -> list[str]:
    """Mere doubts are left to the scorecard where the model has a fault that overturns it."""
    checks = analysis.checks
    told = [
        *map(quoted, analysis.notes),
        *rows_covered(model, analysis),
        *_of_method(analysis),
        *_odd_rows(model, analysis),
    ]
    if unmended(model, analysis) == "fail":
        return told
    told += [check.summary for check in checks.values() if check.hint and not analysis.lead]
    if standing(model.verdict, analysis) == "unchecked":
        return told
    if (time := model.source.likely_order) and checks["independence"].verdict == "skipped":
        told.append(
            f"The rows are taken to be unrelated. If they form a series by {model.names.prose(time)}, "
            "the ranges may be too narrow: that was not checked."
        )
    if analysis.causes and any(check.low_power for check in checks.values()):
        told.append(f"With only {count(analysis.fit.n, 'row')}, the checks could miss a further fault.")
    return told


def rows_covered(model: ModelResult, analysis: Analysis) -> list[str]:
    """Rows left out on purpose, and rows with holes in them if they are many."""
    spec, kinds = model.spec, {left.kind for left in analysis.left_out}
    told = []
    if spec.where and "where" in kinds:
        rule = labelled(in_words(spec.where), [*model.names.columns], model.names, prose=True)
        which = f"where {rule}" if len(rule) <= _LONGEST_FILTER else "that pass a filter"
        told.append(f"The model covers only the rows {which}.")
    if "omit" in kinds:
        rows = [f"row {row}" if isinstance(row, int) else row for row in spec.omit]
        told.append(f"We chose beforehand to leave out {rows_named(rows)}.")
    lost = [left for left in analysis.left_out if left.kind not in ("where", "omit")]
    total = sum(left.count for left in lost)
    if (part := total / (total + analysis.fit.n)) >= _MANY_LEFT_OUT:
        commonest = max(lost, key=lambda left: left.count)
        why = f"{were_left_out(total)} because {commonest.reason}."
        if len(lost) > 1:
            why = f"{total:,} rows were left out, {commonest.count:,} of them because {commonest.reason}."
        told.append(f"{why} That is {share(part)} of the data, and the results may not hold for rows like them.")
    return told


def _of_method(analysis: Analysis) -> list[str]:
    told = []
    if analysis.method.blends_predictors:
        told.append("This fit shares a joint effect out among predictors that move together, so read them as a set.")
    if (
        analysis.predictors
        and not analysis.fit.centred
        and "formula" not in (analysis.lead.model if analysis.lead else ())
    ):
        told.append("The model has no intercept, and the figures rest on that assumption.")
    return told


def _odd_rows(model: ModelResult, analysis: Analysis) -> list[str]:
    """Those that a check singles out, that stay in the fit, and that no other sentence of page 1 names."""
    aside = set(analysis.lead.left_out if analysis.lead else ())
    told = () if applied_remedy(model, analysis) else analysis.causes[:MOST_FAULTS]
    checks = [check for name, check in analysis.checks.items() if singles_out_rows(check) and name not in told]
    rows = (row for check in checks if not check.hint for row in check.rows)
    named = [name for name in dict.fromkeys(row.label or f"row {row.row}" for row in rows) if name not in aside]
    if not named:
        return []
    who, several = rows_named(named), len(named) > 1
    does = "stand out and are worth checking" if several else "stands out and is worth checking"
    kept = f"{'They are' if several else 'It is'} kept in the figures"
    kept = (
        f"The robust fit gives {'them' if several else 'it'} little say" if analysis.method.resists_outliers else kept
    )
    return [f"{capitalized(who) if who.startswith(('row ', 'rows ')) else who} {does}. {kept}."]


def hidden_factor(model: ModelResult, answer: Answer, outcome: Outcome) -> str:
    """How strong a confounder would have to be, against the strongest control. Chance assignment rules one out."""
    if (
        model.spec.design == "experiment"
        or not (model.spec.focus and is_sure(answer))
        or math.isnan(answer.robustness_value)
    ):
        return ""
    name = model.names.prose(answer.variable)
    told = (
        f"To explain this away, something outside the model would have to account for {share(answer.robustness_value)} "
        f"of the remaining variation in both {outcome.words.removeprefix('the chance of ')} and {name}"
    )
    if (strongest := answer.benchmark) is None:
        return f"{told}."
    parts = f"{share(strongest.of_response)} of the first and {share(strongest.of_variable)} of the second"
    return f"{told}; the strongest factor in it, {model.names.prose(strongest.control)}, accounts for {parts}."
