"""Is the response of any row far from what the others predict?"""

from reportgen.checks.bad_rows import harm, judge_rows
from reportgen.checks.finding import Case, Finding, no_sign, skipped


def judge(case: Case) -> Finding:
    if case.fit.sample.binary:
        return skipped("A response with two values has no outliers.")
    found = harm(case)
    if found and not found[1].remote:
        return judge_rows(case, *found)
    others = "other " if found else ""
    return no_sign(case, f"No sign of {others}outliers", f"There is no sign of any {others}outlier that would matter.")
