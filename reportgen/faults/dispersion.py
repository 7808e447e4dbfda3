"""Is the spread what the family allows?"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import special

from reportgen.core.wording import times
from reportgen.diagnosis.evidence import Diagnosis, Evidence
from reportgen.diagnosis.fault import Fault, FaultSet, OtherFamily, every, only, without
from reportgen.diagnosis.finding import CheckSpec, Finding, Needs, skipped
from reportgen.diagnosis.generalised import GeneralisedRefit
from reportgen.diagnosis.kind import FaultKind
from reportgen.diagnosis.refit import Refit
from reportgen.diagnosis.score import Scorer, chi_squared
from reportgen.diagnosis.step import ROBUST_ERRORS, Step, linked_errors
from reportgen.models.family import Family, family_named
from reportgen.models.fit import Fit
from reportgen.results.checks import Check, Test

DISPERSION_LEVEL = 0.006  # the chance that a sound model is said to have too much or too little
OVERDISPERSION = 1.3  # times the family's variance: 95% ranges then cover 91%
UNDERDISPERSION = 0.6  # ranges are then 30% wider than they need be
UNEVEN_LEVEL, UNEVEN = 0.004, 1.5  # the same for a family that estimates its spread, in any one coefficient's variance
AS_GOOD = 6.0  # in the score, which the negative binomial may give up for having a likelihood

DISPERSION = CheckSpec(
    "dispersion",
    "Dispersion",
    "a spread that does not suit its kind of model",
    mending_order=55,
    symptom=("The spread looks too wide", "The rows seem to vary more than the family allows"),
    mended="the extra spread is allowed for",
)
STEPS = {
    "negative_binomial": "use a model that leaves room for more variation (negative binomial)",
    "quasipoisson": "estimate the spread from the data (quasi-Poisson)",
    "quasibinomial": "estimate the spread from the data (quasi-binomial)",
}


@dataclass(frozen=True)
class Dispersed(OtherFamily):
    name: str  # of the family that allows for it

    stage = -2

    @property
    def checks(self) -> tuple[str, ...]:
        return ("dispersion",)

    def family(self, family: Family) -> Family:
        return family_named(self.name, family.link.name)


class Dispersion(FaultKind):
    checks = (DISPERSION,)

    def applies_to(self, fit: Fit) -> bool:
        return not fit.linear

    def propose(self, scorer: Scorer, fault_set: FaultSet) -> list[FaultSet]:
        rest = without(fault_set, Dispersed)
        return [offer for name in _wider(scorer.working.fit) if (offer := rest | {Dispersed(name)}) != fault_set]

    def price(self, refit: Refit) -> float:
        return chi_squared(1, DISPERSION_LEVEL) * len(every(refit.fault_set, Dispersed))

    def matters(self, refit: Refit, fault: Fault) -> bool:
        return not isinstance(fault, Dispersed) or not UNDERDISPERSION < _ratio(refit) < OVERDISPERSION

    def findings(self, evidence: Evidence) -> Iterator[Finding]:
        fit, fault = evidence.fit, only(evidence.fault_set, Dispersed)
        if fit.family.traits.response == "chance" and fit.sample.binary:
            yield skipped("dispersion", "The spread of a single yes or no is fixed by its chance.", applies=False)
        elif fault and fit.family.traits.fixed_dispersion:
            yield _dispersed(evidence, fault)
        else:
            summary = "There is no sign of more or less spread than the model allows for."
            yield _uneven(evidence) or evidence.no_sign("dispersion", "No sign of extra spread", summary)

    def completed(self, name: str, check: Check, diagnosis: Diagnosis) -> Check:
        fit = diagnosis.fit
        if not (check.applies and fit.family.traits.fixed_dispersion and fit.df_resid):
            return check
        statistic = float(fit.estimate.errors @ fit.estimate.errors)
        test = Test(statistic, float(special.chdtrc(fit.df_resid, statistic)), "Pearson’s chi-squared")
        return replace(check, tests={"pearson": test})


def _wider(fit: Fit) -> list[str]:
    """The families that allow for a spread which the fit's own does not."""
    traits = fit.family.traits
    if traits.response == "chance":
        return ["quasibinomial"] if traits.fixed_dispersion and not fit.sample.binary else []
    if traits.response != "count" or fit.family.shapes:
        return []
    return ["negative_binomial", "quasipoisson"] if traits.fixed_dispersion else ["negative_binomial"]


def _ratio(refit: Refit) -> float:
    """The variance over that of the plain binomial or Poisson, with every other fault allowed for."""
    assert isinstance(refit, GeneralisedRefit)
    mean = refit.mean[refit.kept]
    plain = mean * (1 - mean) if refit.family.traits.response == "chance" else mean
    return refit.family.dispersion * refit.outcomes.average(refit.family.variance(mean) / plain)


def _dispersed(evidence: Evidence, fault: Dispersed) -> Finding:
    fit = evidence.fit
    # The figure is the model's own, as its table of measures gives it.
    working = evidence.scorer.working
    ratio = fit.family.pearson(working.outcomes, working.take(fit.fitted), len(fit.leverage) - fit.df_resid)
    wide, what = _ratio(evidence.refit) > 1, "counts" if fit.family.traits.response == "count" else "shares"
    summary = f"The {what} vary {'more' if wide else 'less'} than this kind of model assumes"
    summary += f": their variance is {times(ratio)} what it allows." if wide == (ratio > 1) else "."
    check = Check("warn", f"The {what} vary {'more' if wide else 'less'} than the model allows", summary)
    check = replace(check, pattern="dispersion")
    if evidence.spec.error_kind != "classical":
        return _covered(check)
    consequence = f"The ranges are too {'narrow' if wide else 'wide'}."
    return Finding("dispersion", replace(check, consequence=consequence), frozenset([fault]), partial(_needs, evidence))


def _covered(check: Check) -> Finding:
    summary = f"{check.summary} The standard errors allow for this, but the range for a single new case does not."
    return Finding("dispersion", replace(check, verdict="pass", summary=summary))


def _needs(evidence: Evidence) -> Needs:
    if evidence.fit.sample.absorbs:
        unit = evidence.fit.sample.unit
        return [[linked_errors(evidence.fit, evidence.names)] * bool(unit and not unit.variables[1:]) + [ROBUST_ERRORS]]
    rest, scorer = without(evidence.search.best, Dispersed), evidence.searched
    scores = {name: scorer.score(rest | {Dispersed(name)}) for name in _wider(evidence.fit)}
    ranked = sorted(scores, key=lambda name: scores[name] - AS_GOOD * (name == "negative_binomial"))
    useful = [name for name in ranked if name != "negative_binomial" or _ratio(evidence.refit) > 1]
    families = [Step(name, STEPS[name], {"family": name}) for name in useful if evidence.fit.method.plain]
    return [[*families, ROBUST_ERRORS]]


def _uneven(evidence: Evidence) -> Finding | None:
    """Where the spread is estimated, it may still follow the predictors in a way that the family's does not."""
    refit = evidence.searched.refit(evidence.search.best)
    if evidence.fit.family.traits.fixed_dispersion or refit.noise.correlated:
        return None
    own = evidence.searched.refit(without(evidence.search.best, OtherFamily))
    to_beta = (own.layout.to_beta @ own.inverse_root)[int(evidence.fit.sample.intercept) :]
    shares = (own.white @ own.inverse_root @ to_beta[to_beta.any(axis=1)].T) ** 2
    if not shares.size:
        return None
    shares, squares = shares / shares.sum(axis=0), own.errors**2 / np.mean(own.errors**2)
    parts = (shares - 1 / len(squares)) * (squares - 1)[:, None]
    excess, noise = parts.sum(axis=0), np.sqrt((parts**2).sum(axis=0))
    real = excess > -special.ndtri(UNEVEN_LEVEL / len(excess)) * noise
    if (ratio := 1 + excess[real].max(initial=0)) < UNEVEN:
        return None
    summary = "The rows that bear most on an effect vary more than this family assumes, and the others less."
    consequence = f"The ranges should be up to {times(math.sqrt(ratio))} as wide."
    check = Check("warn", "The spread does not follow the family’s rule", summary, pattern="dispersion")
    if evidence.spec.error_kind != "classical":
        return _covered(check)
    return Finding("dispersion", replace(check, consequence=consequence), needs=lambda: [[ROBUST_ERRORS]])
