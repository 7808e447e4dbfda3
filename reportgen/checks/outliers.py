"""Is the response of any row far from what the others predict?"""

from dataclasses import replace

import numpy as np

from reportgen.checks.bad_rows import harm, judge_rows, worth_a_look
from reportgen.checks.finding import Case, Finding, no_sign, skipped

WORTH_A_LOOK = 2.5  # studentized residual


def judge(case: Case) -> Finding:
    if case.trials.problem.binary:
        return skipped("A response with two values has no outliers.")
    found = harm(case)
    if found and not found[1].remote:
        return judge_rows(case, *found)
    others = "other " if found else ""
    finding = no_sign(
        case, f"No sign of {others}outliers", f"There is no sign of any {others}outlier that would matter."
    )
    return (
        finding if found else replace(finding, rows=worth_a_look(case, np.abs(case.fit.studentized), WORTH_A_LOOK, 2))
    )
