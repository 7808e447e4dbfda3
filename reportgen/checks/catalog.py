"""The seven checks, and which of them reports each kind of fault."""

from collections.abc import Callable

from reportgen.checks import collinearity, homoscedasticity, independence, influence, linearity, normality, outliers
from reportgen.checks.finding import Case, Finding
from reportgen.faults.kinds import Account, BadRows, Bend, Spread, in_order
from reportgen.results import CheckName

CHECKS: dict[CheckName, Callable[[Case], Finding]] = {
    "linearity": linearity.judge,
    "outliers": outliers.judge,
    "influence": influence.judge,
    "homoscedasticity": homoscedasticity.judge,
    "independence": independence.judge,
    "normality": normality.judge,
    "collinearity": collinearity.judge,
}


def checks_showing(symptom: Account, beyond: Account) -> tuple[CheckName, ...]:
    """The checks that may report what `symptom` adds to an account."""
    fault = next(iter(in_order(symptom - beyond)), None)
    if fault is None:
        return ("normality",)
    if isinstance(fault, Bend) and not fault.over_time:
        return ("linearity",)
    if isinstance(fault, BadRows):
        return ("outliers", "influence")
    return ("homoscedasticity",) if isinstance(fault, Spread) else ("independence",)
