"""Steps that give the formula the curve, interaction or trend that it lacks."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reportgen.diagnosis.evidence import Evidence
from reportgen.diagnosis.fault import FaultSet, every
from reportgen.diagnosis.predictors import Predictor
from reportgen.diagnosis.refit import Refit
from reportgen.diagnosis.score import DECISIVE
from reportgen.diagnosis.step import Step, written
from reportgen.faults.curve.bend import CURVE_DEPARTURE, INTERCEPT, Bend, BendForm, swings
from reportgen.faults.curve.proposals import SPLINE_DFS
from reportgen.formula.limits import MAX_SPLINE_DF

# From what an analyst would most willingly publish. A function of x comes in its place, or else beside it.
INTRICACY = {
    "log": 0.5,
    "sqrt": 0.9,
    "square": 1,
    "reciprocal": 1.2,
    "shift": 1.0,  # a step in time
    "beside": 1.4,
    "levels": 1.5,
    "cubic": 1.8,
    "spline": 2.0,
    "step": 2.5,
}
# A form serves as well as the best if it scores within this, plus so much for each row: a gap too small to report.
AS_GOOD, AS_GOOD_PER_ROW = 2.0, 0.02
MOST_OF_THE_GOOD = 0.7  # a plainer form that gains this share of what the best does is tried too
WAVY = 0.25  # of the error variance: what a spline of six degrees of freedom must leave before a suppler one is fair
WAVES_SEEN = 0.12  # and of the fitted values' spread, since a tight fit makes any ripple real
WAVE_CROSSINGS = 4  # a curve that crosses its line so often is a wave, whatever is left
SUPPLEST_PLAIN_SPLINE = 6
IN_PLACE_BONUS = 4.0  # for the coefficient saved
RIVAL_REACH = 40.0  # a form that scores this much worse is not worth showing
FUNCTIONS = {"log": ("log({})", "log"), "sqrt": ("sqrt({})", "square root"), "reciprocal": ("I(1 / {})", "reciprocal")}


class Offer(NamedTuple):
    cost: float
    form: str
    step: Step


def steps(evidence: Evidence, searched: FaultSet, bend: Bend) -> list[Step]:
    """The forms that would serve, the most publishable first."""
    if bend == INTERCEPT:
        return [Step("intercept", "let the line start from its own level, and not from zero", added=("1",))]
    drivers = evidence.searched.working.drivers
    first, *other = map(evidence.called, bend.predictors)
    if bend.form == "interaction":
        term = ":".join(drivers[name].text for name in bend.predictors)
        return [Step("interaction", f"let the effect of {first} depend on {other[0]}", added=(term,), intricacy=1.1)]
    predictor = drivers[bend.predictors[0]]
    if bend.form == "bows":
        x, factor = predictor.text, drivers[bend.predictors[1]].text
        terms = f"I({x}^2)", f"{x}:{factor}", f"I({x}^2):{factor}"
        return [
            Step(
                "interaction",
                f"let the effect of {first} follow a curve that depends on {other[0]}",
                added=terms,
                intricacy=2.5,
            )
        ]
    if bend.over_time and bend.form == "step":
        return [_jump(evidence, bend, predictor)]
    if bend.over_time:
        term, trend = (f"poly({predictor.text}, 2)", "curved trend") if bend.df > 1 else (predictor.text, "trend")
        return [Step("trend", f"add a {trend} over {first}", added=(term,), intricacy=0.5 * bend.df)]

    base = searched - {each for each in every(searched, Bend) if each.predictors == bend.predictors}
    if _columns_of(evidence, predictor) <= 3:  # the search adds its spline to any that the formula has
        bend = _no_suppler_than_needed(evidence, base, bend)
    elif bend.form == "spline" and not _shows(*map(evidence.searched.refit, (base, base | {bend}))):
        return []
    offers = [
        offer for rival in _rivals(evidence, bend, predictor) for offer in _offers(evidence, base, rival, predictor)
    ]
    if not offers:
        return []
    least, straight = min(offer.cost for offer in offers), evidence.searched.score(base)
    slight = min(AS_GOOD_PER_ROW * evidence.searched.working.n, (1 - MOST_OF_THE_GOOD) * max(straight - least, 0))
    good = least + AS_GOOD + slight
    offers.sort(key=lambda offer: (max(offer.cost, good), INTRICACY[offer.form]))
    enough = max(straight - MOST_OF_THE_GOOD * (straight - good), good + RIVAL_REACH)
    best_of_kind: dict[str, Step] = {}
    for offer in offers:
        # A form that is neither plainer than the first nor plainly better tells nothing, but to test a focus's answer.
        outdone = offer.cost > offers[0].cost - DECISIVE and INTRICACY[offer.form] > INTRICACY[offers[0].form]
        if offer.cost <= enough and (not outdone or (offer.form == "spline" and evidence.spec.focus)):
            best_of_kind.setdefault(offer.step.kind, replace(offer.step, intricacy=INTRICACY[offer.form]))
    best, *others = best_of_kind.values()
    return [best, *sorted(others, key=lambda step: step.intricacy)]


def _columns_of(evidence: Evidence, predictor: Predictor) -> int:
    return sum(len(term.columns) for term in evidence.fit.sample.terms if term.variables == predictor.variables)


def _no_suppler_than_needed(evidence: Evidence, base: FaultSet, bend: Bend) -> Bend:
    if bend.form != "spline" or bend.df <= SUPPLEST_PLAIN_SPLINE:
        return bend
    plain = replace(bend, df=SUPPLEST_PLAIN_SPLINE)
    straight, stiff, supple = map(evidence.searched.refit, (base, base | {plain}, base | {bend}))
    gain = (stiff.deviance - supple.deviance) / evidence.searched.working.n
    waves = _crossings(supple, bend) >= WAVE_CROSSINGS and _shows(straight, supple)
    return bend if (gain > CURVE_DEPARTURE**2 and waves) or (gain > WAVY and _shows(stiff, supple)) else plain


def _crossings(bent: Refit, bend: Bend) -> int:
    """How often the curve passes from well above its own best line to well below it, or back."""
    x = bent.working.drivers[bend.predictors[0]].values
    curve = bend.columns(bent.working) @ (bent.layout.to_added[bend] @ bent.coordinates)
    gaps = (curve - np.polynomial.Polynomial.fit(x, curve, 1)(x))[np.argsort(x)]
    return int(np.count_nonzero(np.diff(np.sign(gaps[np.abs(gaps) > 0.7 * gaps.std()]))))


def _shows(stiff: Refit, supple: Refit) -> bool:
    return bool(
        np.std((supple.expected - stiff.expected)[supple.kept]) > WAVES_SEEN * np.std(supple.expected[supple.kept])
    )


def _rivals(evidence: Evidence, bend: Bend, predictor: Predictor) -> list[Bend]:
    forms: list[BendForm] = ["square"]
    if predictor.plain and predictor.smallest > 0:
        forms += ["log", "sqrt"]
    if predictor.like_codes:
        forms.append("levels")
    rivals = [bend, *(Bend(form, bend.predictors) for form in forms)]
    spline, room = Bend("spline", bend.predictors, 5), predictor.distinct > 8 and not evidence.few_rows
    if bend.form != "spline" and room and not swings(spline, evidence.searched.working):
        rivals.append(spline)
    return list(dict.fromkeys(rivals))


def _offers(evidence: Evidence, base: FaultSet, bend: Bend, predictor: Predictor) -> list[Offer]:
    cost, name, x = evidence.searched.score(base | {bend}), evidence.called(bend.predictors[0]), predictor.text
    if bend.form == "step":
        form = "shift" if predictor.variables == (evidence.spec.order,) else "step"
        return [Offer(cost, form, _jump(evidence, bend, predictor))]
    if bend.form == "spline" and bend.df <= SUPPLEST_PLAIN_SPLINE <= _columns_of(evidence, predictor):
        return []
    if bend.form not in FUNCTIONS:
        return [Offer(cost, bend.form, _flexible(evidence, bend, predictor))]
    pattern, called = FUNCTIONS[bend.form]
    kind, term = f"{bend.form}_predictor", pattern.format(x)
    offers = [Offer(cost, "beside", Step(kind, f"add the {called} of {name}", added=(term,)))]
    if predictor.column is not None:
        refit = evidence.searched.refit(base | {bend})
        loss = refit.df * math.log1p(float(refit.t[predictor.column]) ** 2 / max(refit.df, 1))
        if not math.isnan(loss):
            in_place = Step(kind, f"use the {called} of {name}", terms={x: (term,)})
            offers.append(Offer(cost + loss - IN_PLACE_BONUS, bend.form, in_place))
    return offers


def _jump(evidence: Evidence, bend: Bend, predictor: Predictor) -> Step:
    [driver] = bend.predictors
    words = f"allow for a jump once {evidence.called(driver)} passes {evidence.value_of(driver, bend.at)}"
    return Step("step", words, added=(f"I({predictor.text} > {written(evidence.fit.sample, predictor, bend.at, 15)})",))


def _flexible(evidence: Evidence, bend: Bend, predictor: Predictor) -> Step:
    name, x = evidence.called(bend.predictors[0]), predictor.text
    terms = [term for term in evidence.fit.sample.terms if set(predictor.variables) & set(term.variables)]
    own = [term.text for term in terms if term.variables == predictor.variables]
    if bend.form == "levels":
        return Step("factor", f"treat each value of {name} as a category of its own", terms={x: (f"C({x})",)})
    if bend.form == "spline":
        # A curve that the formula already has must give way to a suppler one.
        present = _columns_of(evidence, predictor)
        df = next(
            (df for df in (bend.df, *SPLINE_DFS) if df >= bend.df and df > present), min(2 * present, MAX_SPLINE_DF)
        )
        basis, words = f"bs({x}, df={df})", f"let the effect of {name} follow a flexible curve"
        # A slope left inside an interaction would repeat part of the curve.
        crossed = {
            term.text: (term.with_parts({x: basis}),)
            for term in terms
            if any(factor.shape == "levels" for factor in term.factors)
        }
        return Step("spline", words, terms=crossed | dict.fromkeys(own, (basis,)), added=(basis,))
    degree = 2 if bend.form == "square" else 3
    words = f"let the effect of {name} curve, with a {'squared' if degree == 2 else 'cubic'} term"
    if own == [x] and (degree == 2 or len(terms) > 1 or not evidence.fit.data.has_constant):
        powers = (x, *(f"I({x}^{power})" for power in range(2, degree + 1)))
        return Step("polynomial", words, terms={x: powers})
    if len(terms) > len(own):
        return Step("polynomial", words, added=(f"I({x}^{degree})",))
    return Step("polynomial", words, terms=dict.fromkeys(own, (f"poly({x}, {degree})",)))
