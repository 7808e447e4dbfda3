"""Errors that carry over from one row to the next, or echo at a later one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import special

from reportgen.core.arrays import Floats, Mask
from reportgen.core.wording import count, number
from reportgen.diagnosis.evidence import Evidence
from reportgen.diagnosis.fault import FaultSet, LinkedErrors, every
from reportgen.diagnosis.finding import UNSETTLED, Finding
from reportgen.diagnosis.noise import Noise
from reportgen.diagnosis.refit import Refit
from reportgen.diagnosis.score import HINT_LEVEL, chi_squared
from reportgen.diagnosis.working import Working
from reportgen.models.columns import added_share
from reportgen.models.fit import Fit
from reportgen.models.sequence import autocorrelation, timeline
from reportgen.results.checks import Check, Test

SERIAL_LEVEL = 0.007  # one-sided: correlation is nearly always positive
ECHO_LEVEL = 0.003  # shared among the lags
SERIAL_CORRELATION = 0.2  # standard errors of smooth predictors are 18% too small
ECHO_CORRELATION = 0.25  # a little higher, as several lags are tried
LARGEST_CORRELATION = 0.98  # nearer 1, the decorrelated intercept is only rounding
# The first few, and the usual seasons: quarters, weeks of five to seven days, months, hours and weeks of the year.
LAGS = (1, 2, 3, 4, 5, 6, 7, 12, 24, 52)


@dataclass(frozen=True)
class Serial(LinkedErrors):
    @property
    def checks(self) -> tuple[str, ...]:
        return ("independence",)

    def estimated(self, noise: Noise, errors: Floats, faults: FaultSet, working: Working, kept: Mask | slice) -> Noise:
        assert noise.time is not None
        absorbed = bool(working.spent and working.sample.unit)
        if len(every(faults, LinkedErrors)) == 1 and not absorbed:
            rho = autocorrelation(errors, noise.time, 1).size
            return replace(noise, rho=float(np.clip(rho, -LARGEST_CORRELATION, LARGEST_CORRELATION)))
        # Differences are free of a cluster's common part, and their own correlation is (rho - 1) / 2.
        adjacent = np.diff(noise.time) == 1
        of_differences = autocorrelation(np.diff(errors)[adjacent], noise.time[1:][adjacent], 1).size
        noise = replace(noise, rho=float(np.clip(1 + 2 * of_differences, 0, LARGEST_CORRELATION)))
        if absorbed and working.sample.unit and noise.rho:
            units = np.unique(working.take(working.sample.unit.codes)[kept], return_inverse=True)[1]
            return replace(noise, clusters=units, along=noise.levelled(working.root_weights[kept]), absorbed=True)
        return noise


def serial_price(refit: Refit) -> float:
    return chi_squared(1, 2 * SERIAL_LEVEL if refit.noise.rho > 0 else ECHO_LEVEL)


def serial_matters(refit: Refit) -> bool:
    # Fixed effects for short series make the residuals of a panel alternate, so there only positive correlation counts.
    rho = refit.noise.rho if refit.working.is_panel else abs(refit.noise.rho)
    return rho >= SERIAL_CORRELATION


class Echo(NamedTuple):
    lag: int
    size: float


def echo(refit: Refit) -> Echo | None:
    """The lag and the size of any correlation that is left once the refit's own is allowed for."""
    time = refit.noise.time
    if time is None:
        return None
    lags = [lag for lag in LAGS if lag <= len(time) // 4]
    found = []
    for lag in lags:
        correlation, pairs = autocorrelation(refit.errors, time, lag)
        size = correlation if refit.working.is_panel else abs(correlation)
        if size >= ECHO_CORRELATION and pairs * size**2 > chi_squared(1, ECHO_LEVEL / len(lags)):
            found.append(Echo(lag, correlation))
    return max(found, key=lambda each: abs(each.size), default=None)


def serial_findings(evidence: Evidence, *, handled: bool) -> Iterator[Finding]:
    """`handled` says that the standard errors allow for links."""
    order, variables = evidence.names.prose(evidence.spec.order or ""), (evidence.spec.order or "",)
    if Serial() in evidence.fault_set:
        rho = evidence.refit.noise.rho
        series = unit.name if (unit := evidence.fit.sample.unit) else evidence.spec.cluster
        within = f" within each {evidence.names.prose(series)}" if series else ""
        check = Check(
            "pass" if handled or evidence.fit.method.allows_for_serial else "warn",
            f"Errors {'carry over' if rho > 0 else 'alternate'} from one row to the next",
            f"Taken in order of {order}{within}, a row where the model is too high tends to be followed by one where "
            f"it is too {'high' if rho > 0 else 'low'} (a correlation of about "
            f"{number(rho, 2)}{evidence.once_mended(frozenset([Serial()]))}).",
            pattern="serial",
            variables=variables,
        )
        yield Finding("independence", check, frozenset([Serial()]))
    if found := echo(evidence.refit):
        steps = count(found.lag, "step")
        check = Check(
            "pass" if handled else "warn",
            f"Errors echo after {steps} of {order}",
            f"The model’s misses are linked to those {steps} earlier (a correlation of {number(found.size, 2)}), "
            "as a season or a cycle would make them.",
            pattern="serial",
            variables=variables,
        )
        yield Finding("independence", check, weight=len(evidence.refit.errors) * found.size**2)


def serial_hint(evidence: Evidence) -> Finding | None:
    refit = evidence.refit
    if refit.noise.time is None or evidence.fit.method.allows_for_serial:
        return None
    rho, pairs = autocorrelation(refit.errors, refit.noise.time, 1)
    if rho < SERIAL_CORRELATION or pairs * np.square(rho) < chi_squared(1, HINT_LEVEL):
        return None
    summary = f"Errors seem to carry over from one row to the next (a correlation of {number(rho, 2)}), {UNSETTLED}"
    variables = (evidence.spec.order or "",)
    check = Check("pass", "Errors may carry over", summary, pattern="serial", variables=variables, hint=True)
    return Finding("independence", check, frozenset([Serial()]))


def serial_tests(fit: Fit) -> dict[str, Test]:
    if fit.sample.order is None:
        return {}
    time, errors = timeline(fit.sample, by_unit=True), fit.estimate.errors
    watson, godfrey = Test(), Test()
    if not fit.exact and not time.tied.any():  # among ties, the tests would follow the file's order
        previous = time.previous(errors)
        watson = Test(float(np.sum((errors - previous)[time.continues()] ** 2) / (errors @ errors or np.nan)))
        statistic = len(errors) * added_share(fit.estimate.q, errors, previous[:, None])[0]
        godfrey = Test(statistic, float(special.chdtrc(1, statistic)))
    return {"durbin_watson": watson.named("Durbin–Watson"), "breusch_godfrey": godfrey.named("Breusch–Godfrey")}
