"""What a client should keep in mind, whatever the verdict: which rows count, and what the checks could not settle."""

from reportgen.analysis.judgements import is_handled, standing
from reportgen.core.wording import count, listed, were_left_out
from reportgen.effects.sentences import in_words
from reportgen.report.cells import share
from reportgen.results.model import Analysis, ModelResult

_MANY_LEFT_OUT = 0.05  # of the rows read
_LONGEST_FILTER = 120  # characters
_MOST_OMITTED = 5


def cautions(model: ModelResult, analysis: Analysis) -> list[str]:
    """Mere doubts are left to the scorecard where the model has a fault that overturns it."""
    checks = analysis.checks
    told = [*analysis.notes, *rows_covered(model, analysis)]
    told += [check.summary for check in checks.values() if is_handled(check)]
    if model.verdict == "fail":
        return told
    told += [check.summary for check in checks.values() if check.hint]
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
        rule = in_words(spec.where) if len(spec.where) <= _LONGEST_FILTER else "the filter in the appendix is met"
        told.append(f"The model covers only the rows where {rule}.")
    if "omit" in kinds:
        rows = [f"row {row}" if isinstance(row, int) else row for row in spec.omit]
        told.append(f"The analyst chose to leave out {listed(rows, _MOST_OMITTED)}.")
    lost = [left for left in analysis.left_out if left.kind not in ("where", "omit")]
    total = sum(left.count for left in lost)
    if (part := total / (total + analysis.fit.n)) >= _MANY_LEFT_OUT:
        commonest = max(lost, key=lambda left: left.count)
        why = f"{were_left_out(total)} because {commonest.reason}."
        if len(lost) > 1:
            why = f"{total:,} rows were left out, {commonest.count:,} of them because {commonest.reason}."
        told.append(f"{why} That is {share(part)} of the data, and the results may not hold for rows like them.")
    return told
