"""Is the model's own range one that is known to run narrow, or one that its clusters cannot give at all?"""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from reportgen.config.names import Names
from reportgen.core.arrays import Floats
from reportgen.core.wording import count, listed, number, times
from reportgen.data.table import ModelInput
from reportgen.diagnosis.evidence import Evidence
from reportgen.diagnosis.finding import Finding
from reportgen.diagnosis.kind import FaultKind
from reportgen.diagnosis.step import ROBUST_ERRORS, Step, linked_errors, serial_fit
from reportgen.formula.sample import MANY_LEVELS, Term
from reportgen.models.fit import Fit
from reportgen.models.fitting import refitted_with
from reportgen.models.sequence import autocorrelation, is_short
from reportgen.results.checks import Check

TOO_NARROW = 1.2  # times as wide, by a method that covers: a 95% range then covers about 90%


class NarrowRange(FaultKind):
    def findings(self, evidence: Evidence) -> Iterable[Finding]:
        fit, names, spec = evidence.fit, evidence.names, evidence.spec
        if spec.cluster_errors:
            return filter(None, [_unmeasured(fit, names) or _few_clusters(evidence)])
        if spec.serial_errors:
            return filter(None, [_few_lags(evidence)])
        return [_of_method(fit, names)] if fit.estimate.runs_narrow and spec.error_kind == "classical" else []

    def design_findings(self, fit: Fit, model: ModelInput) -> Iterable[Finding]:
        return filter(None, [_unmeasured(fit, model.names)] if fit.sample.spec.cluster_errors else [])


def _of_interest(fit: Fit) -> list[Term]:
    """Fixed effects are there only to be allowed for."""
    spec, terms = fit.sample.spec, fit.sample.terms
    if spec.focus:
        return [term for term in terms if not set(spec.focus).isdisjoint(term.variables)]
    fixed = [
        term
        for term in terms
        if term.is_factor and (len(term.columns) >= MANY_LEVELS or term.variables == (spec.cluster,))
    ]
    return [term for term in terms if term not in fixed] or list(terms)


def _rows_of_interest(fit: Fit) -> Floats:
    return np.eye(len(fit.beta))[[j for term in _of_interest(fit) for j in term.columns if fit.kept[j]] or [0]]


def _widening(evidence: Evidence, step: Step) -> float:
    """The most that other standard errors widen the range of a term of interest."""
    fit, rows = evidence.fit, _rows_of_interest(evidence.fit)
    wider = refitted_with(fit, step.keys, evidence.model)
    return float(np.nanmax(wider.contrast(rows).half_width / fit.contrast(rows).half_width, initial=1))


def _unmeasured(fit: Fit, names: Names) -> Finding | None:
    if fit.covariance.unmeasured is None or not fit.covariance.unmeasured.size:
        return None
    picks, cluster = np.eye(len(fit.beta)), fit.sample.spec.cluster or ""
    lacking = np.isnan(fit.standard_error(picks)) & fit.kept & fit.finite(picks)
    terms = [term for term in _of_interest(fit) if lacking[term.columns].sum() >= max(fit.kept[term.columns].sum(), 1)]
    if not terms:
        return None
    called, unit = (
        listed([term.name if len(term.variables) > 1 else names.together(term.variables) for term in terms], 3),
        names.prose(cluster),
    )
    check = Check(
        "fail",
        f"The effect of {called} rests on a single {unit}",
        f"What the model says of {called} rests on a single {unit}, and nothing shows how far one {unit} can differ "
        "from the rest by chance.",
        f"The data cannot give it a range. That takes several of each kind of {unit}.",
        "clustered",
        (cluster,),
        terms=tuple(term.name for term in terms),
    )
    return Finding("independence", check, weight=math.inf, always_fails=True)


def _few_clusters(evidence: Evidence) -> Finding | None:
    fit, step = evidence.fit, linked_errors(evidence.fit, evidence.names)
    if fit.covariance.own_df or step.keys["errors"] == "cluster":
        return None
    step = replace(step, words="use the cluster jackknife, whose ranges hold however few the clusters")
    cluster = evidence.spec.cluster or ""
    summary = f"An effect rests on too few values of {evidence.names.prose(cluster)} for the usual cluster errors."
    return _narrow(
        "Too few clusters for the usual errors", summary, _widening(evidence, step), [step], "clustered", cluster
    )


def _few_lags(evidence: Evidence) -> Finding | None:
    """The usual critical values take the errors' variance as known, which on a short series it is far from being."""
    fit, refit, step = evidence.fit, evidence.refit, linked_errors(evidence.fit, evidence.names)
    assert refit.noise.time is not None
    rho = refit.noise.rho or autocorrelation(refit.errors, refit.noise.time, 1).size
    order, short = evidence.spec.order or "", is_short(len(fit.leverage), rho) and not fit.sample.cluster
    steps = [
        *(serial_fit(fit) if short and fit.least_squares else []),
        *([step] if evidence.spec.errors == "HAC" else []),
    ]
    if not refit.noise.rho or not steps:
        return Finding("independence", Check("skipped", "", ""), covering=steps)
    if short and fit.least_squares:
        summary = (
            f"With {count(len(fit.leverage), 'row')} and a correlation of about {number(rho, 1)} between one error "
            "and the next, the series is too short for HAC errors."
        )
        return _narrow("The series is too short for HAC errors", summary, math.inf, steps, "serial", order)
    summary = "The link between errors lasts longer than the HAC errors allow for."
    found = _narrow(
        "The HAC errors reach too few rows back", summary, _widening(evidence, step), steps, "serial", order
    )
    return found or Finding("independence", Check("skipped", "", ""), covering=steps)


def _of_method(fit: Fit, names: Names) -> Finding:
    serial = fit.method.allows_for_serial
    steps = [*serial_fit(fit), linked_errors(fit, names)] if serial else [ROBUST_ERRORS]
    summary = f"With only {count(len(fit.leverage), 'row')}, this method’s own standard errors are known to run small."
    found = _narrow(
        "Too few rows for this method’s ranges",
        summary,
        math.inf,
        steps,
        "serial" if serial else "tails",
        fit.sample.spec.order if serial else None,
    )
    assert found
    return found if serial else replace(found, name="outliers")


def _narrow(
    headline: str, summary: str, widening: float, steps: list[Step], pattern: str, column: str | None
) -> Finding | None:
    if widening < TOO_NARROW:
        return None
    consequence = (
        f"The ranges should be up to {times(widening)} as wide." if widening < 100 else "The ranges are too narrow."
    )
    check = Check("warn", headline, summary, consequence, pattern, (column,) if column else ())
    return Finding("independence", check, needs=lambda: [steps], covering=steps)
