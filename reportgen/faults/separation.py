"""Does the likelihood have a maximum, and are there events enough to find it?"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from reportgen.config.names import Names
from reportgen.core.wording import count, listed
from reportgen.data.table import Column, ModelInput
from reportgen.diagnosis.evidence import Evidence
from reportgen.diagnosis.finding import CheckSpec, Finding
from reportgen.diagnosis.kind import FaultKind
from reportgen.diagnosis.step import Step
from reportgen.formula.levels import as_factor
from reportgen.formula.sample import Sample, Term
from reportgen.formula.syntax import literal, quote
from reportgen.models.family import outcomes_of
from reportgen.models.fit import Fit
from reportgen.models.rules import broken_model_rules
from reportgen.results.checks import Check

EVENTS_PER_TERM = 4  # with fewer, Wald's ranges and the size of the effects are often far off
RARE_LEVEL = 10  # rows: a level with no more may fairly join another
MOST_WRITTEN_LEVELS = 8

SEPARATION = CheckSpec(
    "separation", "Separation", "an outcome that is certain for some rows", mending_order=5, narrows_ranges=False
)
FIRTH = Step("firth", "use Firth’s method, which keeps every estimate finite", {"method": "firth"})


class Separation(FaultKind):
    checks = (SEPARATION,)

    def applies_to(self, fit: Fit) -> bool:
        return fit.family.traits.response in ("chance", "count")

    def findings(self, evidence: Evidence) -> Iterable[Finding]:
        return self.design_findings(evidence.fit, evidence.model)

    def design_findings(self, fit: Fit, model: ModelInput) -> Iterator[Finding]:
        if fit.estimate.diverging is not None:
            yield _separated(fit, model)
        elif fit.method.always_finite:
            summary = "Firth’s method keeps every estimate finite, however few the events."
            yield Finding("separation", Check("pass", "The estimates are finite", summary))
        else:
            check = Check("pass", "No sign of separation", "No predictor makes the outcome certain.")
            yield _too_few_events(fit) or Finding("separation", check)


def _firth(fit: Fit) -> list[Step]:
    return [] if any(broken_model_rules(replace(fit.sample.spec, method="firth"))) else [FIRTH]


def _too_few_events(fit: Fit) -> Finding | None:
    outcomes, slopes = outcomes_of(fit.sample), fit.data.basis.rank - fit.sample.intercept
    events = float(np.sum(outcomes.y * outcomes.prior))
    if fit.family.traits.response == "chance":
        events = min(events, float(np.sum((1 - outcomes.y) * outcomes.prior)))
    if events >= EVENTS_PER_TERM * slopes or fit.family.uses_t:
        return None
    summary = f"The rarer outcome occurs only {count(round(events), 'time')}, for {count(slopes, 'coefficient')}."
    consequence = "The effects tend to be overstated, and their ranges are only rough."
    check = Check("warn", "There are too few events for so many terms", summary, consequence, "few_events")
    return Finding("separation", check, needs=lambda: [_firth(fit)])


def _separated(fit: Fit, model: ModelInput) -> Finding:
    sample, names = fit.sample, model.names
    infinite = ~fit.finite(np.eye(len(fit.beta)))
    involved = [term for term in sample.terms if infinite[term.columns].any()]
    alone = {term: rule for term in involved if (rule := _certain_where(fit, term, names))}
    terms = list(alone) or involved
    variables = tuple(dict.fromkeys(name for term in terms for name in term.variables))
    called = listed([names.prose(name) for name in variables], 4)
    certain = int(np.sum(np.abs(fit.residual) < 1e-6))
    summary = " ".join(list(alone.values())[:3]) or (
        f"Together, {called} tell the outcome without fail in {count(certain, 'row')}."
    )
    check = Check(
        "fail",
        f"The outcome is certain for some values of {called}",
        summary,
        f"This fit has no finite estimate or range for {called}.",
        "separation",
        variables,
        terms=tuple(term.name for term in terms),
    )
    return Finding(
        "separation",
        check,
        needs=lambda: [[*_firth(fit), *_joined(fit, terms, model)]],
        weight=math.inf,
        always_fails=True,
    )


def _groups(sample: Sample, term: Term) -> Column | None:
    """A term that is one factor, or one column of two values."""
    column = sample.variables[term.variables[0]] if len(term.variables) == 1 else None
    if column is None or column.levels:
        return column
    return as_factor(column) if np.isin(column.values, [column.values.min(), column.values.max()]).all() else None


def _certain_where(fit: Fit, term: Term, names: Names) -> str:
    """A sentence, if this term alone makes the outcome certain somewhere."""
    sample, y, chance = fit.sample, fit.sample.y, fit.family.traits.response == "chance"
    if len(term.variables) != 1:
        return ""
    name, response = names.prose(term.variables[0]), names.prose(sample.response.variables[0])
    if groups := _groups(sample, term):
        sizes = np.bincount(groups.values)
        means = np.bincount(groups.values, y) / sizes
        pure = np.flatnonzero((means == 0) | (chance & (means == 1)))
        levels = listed([names.level(term.variables[0], groups.levels[code]) for code in pure], 4).replace(
            " and ", " or "
        )
        rows = count(int(sizes[pure].sum()), "row")
        same = f"{response} {'never varies' if chance else 'is always zero'}"
        return f"In the {rows} where {name} is {levels}, {same}." if len(pure) else ""
    x = sample.variables[term.variables[0]].values
    if chance and (x[y > 0].min() >= x[y < 1].max() or x[y < 1].min() >= x[y > 0].max()):
        return f"One threshold in {name} splits the outcomes of {response} without fail."
    return ""


def _joined(fit: Fit, terms: list[Term], model: ModelInput) -> list[Step]:
    """Rare levels of certain outcome join the level that is most like them."""
    sample = fit.sample
    if len(terms) != 1 or not terms[0].is_factor or not (groups := _groups(sample, terms[0])):
        return []
    [term], [name] = terms, terms[0].variables
    sizes = np.bincount(groups.values)
    means = np.bincount(groups.values, sample.y) / sizes
    pure = (means == 0) | ((means == 1) & (fit.family.traits.response == "chance"))
    others = any(name in other.variables for other in sample.terms if other != term)
    if others or sizes[pure].max(initial=0) > RARE_LEVEL or not 2 <= (~pure).sum() <= MOST_WRITTEN_LEVELS:
        return []
    nearest = np.where(
        pure, np.abs(means[:, None] - np.where(pure, np.inf, means)).argmin(axis=1), np.arange(len(pure))
    )
    numeric = model.table.values[name].kind == "number"
    spelt = [level if numeric else literal(level) for level in groups.levels]
    members = [
        [spelt[code] for code in np.flatnonzero(nearest == own)] for own in np.unique(nearest) if own != nearest[0]
    ]
    written = tuple(f"I({quote(name)} in ({', '.join(each)}))" for each in members)
    words = f"join the rare levels of {model.names.prose(name)} to those most like them"
    return [Step("join_levels", words, terms={term.text: written})]
