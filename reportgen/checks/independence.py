"""Does each row bring its own information, or do errors move together?"""

from dataclasses import replace

import numpy as np

from reportgen.checks.finding import UNSETTLED, Case, Finding, graded, no_sign, skipped
from reportgen.faults import correlation, thresholds
from reportgen.faults.bends import departure
from reportgen.faults.kinds import ORDER, Account, Bend, Clustered, Serial, every
from reportgen.faults.noise import autocorrelation
from reportgen.faults.score import chi_squared
from reportgen.results import Check
from reportgen.wording import count, number

FEW_CLUSTERS = 20  # below this, cluster errors are themselves too small
PERSISTENT = 0.8  # above this correlation, HAC errors are


def judge(case: Case) -> Finding:
    spec = case.spec
    if spec.order is None and spec.cluster is None:
        return skipped("No `order` or `cluster` column is set, so it is not known which rows are neighbours.")
    found = [each for each in (_trend(case), _serial(case), _clustered(case), _echo(case)) if each]
    open_faults = [each for each in found if each.check.verdict != "pass"]
    if open_faults:
        return _graded(case, open_faults)
    if found:
        summary = " ".join([*(each.check.summary for each in found), _what_is_covered(case)])
        return Finding(replace(found[0].check, summary=summary))
    return _hint(case) or no_sign(
        case, "No sign of correlated errors", "There is no sign of a link between neighbouring rows that would matter."
    )


def _finding(
    case: Case, handled: bool, column: str | None, pattern: str, words: tuple[str, str], faults: Account
) -> Finding:
    assert column is not None
    check = Check("pass" if handled else "warn", *words, pattern=pattern, variables=(column,))
    return Finding(check, faults)


def _robust_errors(case: Case) -> bool:
    return case.spec.error_kind in ("HAC", "cluster", "cluster_jackknife")


def _order(case: Case) -> str:
    return case.names.prose(case.spec.order or "")


def _trend(case: Case) -> Finding | None:
    trends = [bend for bend in every(case.account, Bend) if bend.over_time]
    if not trends:
        return None
    faults, before = frozenset(trends), case.lacking(frozenset(trends))
    gap = case.typical_gap(before.expected, case.refit.expected)
    what, does = f"a trend over {_order(case)}", f"drifts with {_order(case)}"
    if trends[0].form == "step":
        when = f"once {_order(case)} passes {case.value_of(ORDER, trends[0].at)}"
        what, does = f"a lasting shift {when}", f"moves to a new level {when}"
    words = (
        f"The model misses {what}",
        f"{case.subject} {does}, which the model leaves out. That puts a typical row out by about {gap}.",
    )
    # Robust errors widen the ranges, but cannot undo the bias from a trend that the predictors share.
    return _finding(case, False, case.spec.order, "trend", words, faults)


def _serial(case: Case) -> Finding | None:
    if Serial() not in case.account:
        return None
    rho = case.refit.noise.rho
    size = number(rho, 1 if abs(rho) < 0.9 else 2)
    within = f" within each {case.names.prose(case.spec.cluster)}" if case.spec.cluster else ""
    words = (
        f"Errors {'carry over' if rho > 0 else 'alternate'} from one row to the next",
        f"Taken in order of {_order(case)}{within}, a row where the model is too high tends to be followed by one "
        f"where it is too {'high' if rho > 0 else 'low'} (a correlation of about {size}).",
    )
    handled = _robust_errors(case) or case.spec.method == "gls"
    return _finding(case, handled, case.spec.order, "serial", words, frozenset([Serial()]))


def _clustered(case: Case) -> Finding | None:
    if Clustered() not in case.account:
        return None
    name, refit = case.names.prose(case.spec.cluster or ""), case.refit
    worth = count(round(len(refit.errors) / correlation.design_effect(refit)), "independent row")
    words = (
        f"Errors are shared within each {name}",
        f"Rows of the same {name} miss in the same direction (a correlation of "
        f"{number(correlation.within_cluster_correlation(refit), 2)}), so the data can be worth as little as {worth}.",
    )
    return _finding(case, _robust_errors(case), case.spec.cluster, "clustered", words, frozenset([Clustered()]))


def _echo(case: Case) -> Finding | None:
    if not (echo := correlation.echo(case.refit)):
        return None
    lag, size = echo
    words = (
        f"Errors echo after {count(lag, 'step')} of {_order(case)}",
        f"The model’s misses are linked to those {count(lag, 'step')} earlier (a correlation of {number(size, 2)}), "
        "as a season or a cycle would make them.",
    )
    finding = _finding(case, _robust_errors(case), case.spec.order, "serial", words, frozenset())
    return replace(finding, weight=len(case.refit.errors) * size**2)


def _graded(case: Case, found: list[Finding]) -> Finding:
    found = sorted(found, key=case.weight, reverse=True) if len(found) > 1 else found
    faults = frozenset(fault for each in found for fault in each.faults)
    trends = every(faults, Bend)
    large = bool(trends) and departure(case.refit, trends) >= thresholds.MATERIAL_DEPARTURE
    material = large and case.visible(case.lacking(frozenset(trends)))
    consequence = (
        "Its predictions are too high in some periods and too low in others."
        if material
        else "The ranges cannot be taken as printed."
    )
    summary = " ".join(each.check.summary for each in found)
    check = replace(found[0].check, verdict=graded(material), summary=summary, consequence=consequence)
    return Finding(check, faults, sum(each.weight for each in found))


def _what_is_covered(case: Case) -> str:
    kind, clusters = case.spec.error_kind, case.trials.problem.clusters
    who = "The standard errors allow" if _robust_errors(case) else "The fit allows"
    caveat = "predictions do not use it"
    if case.spec.errors == "cluster" and clusters is not None and clusters[-1] + 1 < FEW_CLUSTERS:
        caveat = f"with only {count(int(clusters[-1]) + 1, 'cluster')} the ranges may still be too narrow"
    elif kind == "HAC" and (case.refit.noise.rho > PERSISTENT or Clustered() in case.account):
        caveat = "with a link that lasts this long the ranges may still be too narrow"
    return f"{who} for this, but {caveat}."


def _hint(case: Case) -> Finding | None:
    refit = case.refit
    if refit.noise.time is None or _robust_errors(case) or case.spec.method == "gls":
        return None
    rho, pairs = autocorrelation(refit.errors, refit.noise.time, 1)
    if rho < thresholds.SERIAL_CORRELATION or pairs * np.square(rho) < chi_squared(1, thresholds.HINT_LEVEL):
        return None
    summary = f"Errors seem to carry over from one row to the next (a correlation of {number(rho, 2)}), {UNSETTLED}"
    variables = (case.spec.order or "",)
    check = Check("pass", "Errors may carry over", summary, pattern="serial", variables=variables, hint=True)
    return Finding(check, frozenset([Serial()]))
