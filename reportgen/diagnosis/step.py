"""One change to a model, and the model's keys once several are made."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from reportgen.config.names import Names
from reportgen.core.arrays import Ints
from reportgen.core.wording import listed
from reportgen.data.table import Column
from reportgen.diagnosis.predictors import Predictor
from reportgen.formula.groups import Grouping
from reportgen.formula.sample import Sample
from reportgen.formula.syntax import literal, quote
from reportgen.models.clusters import many_clusters
from reportgen.models.fit import Fit
from reportgen.models.methods.mm import FEW_DF
from reportgen.models.sequence import timeline

MOST_SPELT_OUT = 12  # terms; with more, a formula keeps its dot


@dataclass(frozen=True)
class Step:
    kind: str
    words: str  # an instruction in plain words: "use robust standard errors"
    keys: Mapping[str, object] = field(default_factory=dict)
    response: str | None = None
    terms: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # a term's text to the terms in its place
    added: tuple[str, ...] = ()  # "1" is the intercept
    absorbs: tuple[str, ...] = ()
    excludes: frozenset[str] = frozenset()  # keys, or "terms", that no other step may then change
    intricacy: float = 1.0  # how hard it is to explain and defend; a squared term is 1
    keeps_question: bool = True  # not if it drops or blends a term. Such a step is only ever offered alone

    @property
    def rewrites(self) -> bool:
        return bool(self.response or self.terms or self.added or self.absorbs)

    def undoes(self, earlier: "Step") -> bool:
        made = {*earlier.added, *(term for terms in earlier.terms.values() for term in terms)}
        gone = {old for old, new in self.terms.items() if old not in "".join(new)}
        return "family" in self.keys.keys() & earlier.keys.keys() or not gone.isdisjoint(made - earlier.terms.keys())

    def may_replace(self, earlier: "Step") -> bool:
        return self.kind == earlier.kind or "family" in self.keys

    def clashes_with(self, other: "Step") -> bool:
        if (self.keys.keys() & other.keys.keys()) - {"order", "family"} or (self.response and other.response):
            return True
        return bool(self.excludes & other._changes or other.excludes & self._changes)

    @property
    def _changes(self) -> set[str]:
        return {*self.keys, "terms"} if self.terms or self.added else {*self.keys}


ROBUST_ERRORS = Step("HC3", "use standard errors that allow for unequal spread", {"errors": "HC3"}, intricacy=0.5)


def model_keys(sample: Sample, steps: Sequence[Step]) -> dict[str, object]:
    keys = {key: value for step in steps for key, value in step.keys.items()}
    if not any(step.rewrites for step in steps):
        return keys
    response = next((step.response for step in steps if step.response), sample.response.text)
    absorbed = [*(term.text for term in sample.recipe.formula.absorbed), *(each for s in steps for each in s.absorbs)]
    bar = f" | {' + '.join(absorbed)}" if absorbed else ""
    return {"formula": f"{response} ~ {_right_side(sample, steps)}{bar}", **keys}


def _right_side(sample: Sample, steps: Sequence[Step]) -> str:
    formula, replaced = sample.recipe.formula, {old: new for step in steps for old, new in step.terms.items()}
    own = [each.text for parts in (sample.terms, formula.offsets, formula.random) for each in parts]
    changed = [new for text in own for new in replaced.get(text, (text,))]
    terms = sorted(dict.fromkeys([*changed, *(term for step in steps for term in step.added)]), key=_is_random)
    if (
        len(own) > MOST_SPELT_OUT
        and not sample.groupings
        and (dot := re.search(r"~\s*(\.(\s*[-+].*)?)$", sample.spec.formula.strip()))
    ):
        gone, new = [text for text in own if text not in terms], [text for text in terms if text not in own]
        return " + ".join([" - ".join([dot[1], *gone]), *new])
    start = [] if sample.intercept or "1" in terms else ["0"]
    shown = [term for term in [*start, *terms] if term != "1"]
    return " + ".join(["1", *shown] if all(map(_is_random, shown)) else shown)


def _is_random(term: str) -> bool:
    return term.startswith("(")


def typed(value: float, digits: int = 2) -> str:
    """A number as a formula takes it."""
    return f"{float(f'{value:.{digits}g}'):.15g}"


def written(sample: Sample, predictor: Predictor, value: float, digits: int) -> str:
    """One of a predictor's values as a formula takes it."""
    name = predictor.variables[0]
    column = sample.variables.get(name, sample.order)
    if column and column.kind == "date" and predictor.text == quote(name):
        return literal(Column("date", np.array([float(f"{value:.{digits}g}")])).text(0))
    return typed(value, digits)


def sum_of(parts: Sequence[tuple[float, str]], digits: int = 2) -> str:
    """Multiples of expressions, added up. An empty expression stands for a constant."""
    text = "".join(
        f" {'-' if factor < 0 else '+'} {typed(abs(factor), digits)}{f' * {expression}' if expression else ''}"
        for factor, expression in parts
    )
    return text[3:] if text.startswith(" +") else f"-{text[3:]}"


def resistant_fits(fit: Fit, *, remote: bool) -> list[Step]:
    """The methods that resist more than the fit's own. With `remote`, those that resist rows of high leverage."""
    if not (fit.least_squares or fit.method.resists_outliers) or fit.method.resists_remote_rows or fit.sample.groupings:
        return []
    few = fit.df_resid < FEW_DF and fit.sample.spec.error_kind == "classical"
    keys, words = (
        {"method": "mm", "errors": "HC3"} if few else {"method": "mm"},
        "use a robust fit that ignores rows far from the rest (MM)",
    )
    fits = [Step("mm", words, keys, excludes=frozenset(["omit"]), intricacy=1.5)]
    if not remote and fit.method.plain:
        words = "use a robust fit that gives large misses less say (Huber)"
        fits.append(Step("huber", words, {"method": "huber"}, intricacy=1.5))
    elif remote and fit.sample.spec.error_kind == "classical":
        words = "fit only the largest set of rows that agree (RANSAC)"
        fits.append(Step("ransac", words, {"method": "ransac"}, excludes=frozenset(["omit", "errors"]), intricacy=3))
    return fits


def linked_errors(fit: Fit, names: Names) -> Step:
    """The standard errors that cover when rows are linked within clusters, or else along the order."""
    spec = fit.sample.spec
    lags = {} if spec.lags is None else {"lags": None}
    if fit.sample.cluster is None and (unit := fit.sample.unit) and len(unit.variables) == 1:
        return clustered_errors(fit, unit, names)
    if fit.sample.cluster is None:
        words = "use standard errors that allow for linked errors (HAC)"
        return Step("HAC", words, {"order": spec.order, "errors": "HAC_fixed_b", **lags}, intricacy=0.7)
    ways = [each.values for each in (fit.sample.cluster, fit.sample.second_cluster) if each]
    return _clustered(fit, ways, listed([*map(names.prose, spec.clusters)]), {})


def clustered_errors(fit: Fit, grouping: Grouping, names: Names) -> Step:
    return _clustered(fit, [grouping.codes], names.prose(grouping.name), {"cluster": grouping.name})


def _clustered(fit: Fit, ways: Sequence[Ints], called: str, keys: Mapping[str, object]) -> Step:
    errors = "cluster" if all(many_clusters(way, fit.leverage) for way in ways) else "cluster_jackknife"
    keys = {**keys, "errors": errors} | ({} if fit.sample.spec.lags is None else {"lags": None})
    return Step("cluster", f"use standard errors that allow for links within each {called}", keys, intricacy=0.5)


def serial_fit(fit: Fit) -> list[Step]:
    """Generalised least squares, if the model allows it."""
    spec = fit.sample.spec
    if (
        not (fit.least_squares or fit.method.allows_for_serial)
        or fit.sample.groupings
        or timeline(fit.sample).tied.any()
    ):
        return []
    keys: dict[str, object] = {"order": spec.order, "method": "gls_reml"}
    keys |= {"errors": "classical", "lags": None} if spec.serial_errors else {}
    return [Step("gls", "use a fit that allows for errors carrying over (GLS)", keys, intricacy=0.7)]
