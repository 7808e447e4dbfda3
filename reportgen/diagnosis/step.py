"""One change to a model, and the model's keys once several are made."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from reportgen.data.table import Column
from reportgen.diagnosis.predictors import Predictor
from reportgen.formula.sample import Sample
from reportgen.formula.syntax import literal, quote
from reportgen.models.fit import Fit

MOST_SPELT_OUT = 12  # terms; with more, a formula keeps its dot


@dataclass(frozen=True)
class Step:
    kind: str
    words: str  # an instruction in plain words: "use robust standard errors"
    keys: Mapping[str, object] = field(default_factory=dict)
    response: str | None = None
    terms: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # a term's text to the terms in its place
    added: tuple[str, ...] = ()  # "1" is the intercept
    excludes: frozenset[str] = frozenset()  # keys, or "terms", that no other step may then change

    @property
    def rewrites(self) -> bool:
        return bool(self.response or self.terms or self.added)

    def undoes(self, earlier: "Step") -> bool:
        made = {*earlier.added, *(term for terms in earlier.terms.values() for term in terms)}
        gone = {old for old, new in self.terms.items() if old not in "".join(new)}
        return not gone.isdisjoint(made - earlier.terms.keys())

    def clashes_with(self, other: "Step") -> bool:
        if (self.keys.keys() & other.keys.keys()) - {"order"} or (self.response and other.response):
            return True
        return bool(self.excludes & other._changes or other.excludes & self._changes)

    @property
    def _changes(self) -> set[str]:
        return {*self.keys, "terms"} if self.terms or self.added else {*self.keys}


def model_keys(sample: Sample, steps: Sequence[Step]) -> dict[str, object]:
    keys = {key: value for step in steps for key, value in step.keys.items()}
    if not any(step.rewrites for step in steps):
        return keys
    response = next((step.response for step in steps if step.response), sample.response.text)
    return {"formula": f"{response} ~ {_right_side(sample, steps)}", **keys}


def _right_side(sample: Sample, steps: Sequence[Step]) -> str:
    own, replaced = (
        [term.text for term in sample.terms],
        {old: new for step in steps for old, new in step.terms.items()},
    )
    changed = [new for text in own for new in replaced.get(text, (text,))]
    terms = dict.fromkeys([*changed, *(term for step in steps for term in step.added)])
    if len(own) > MOST_SPELT_OUT and (dot := re.search(r"~\s*(\.(\s*[-+].*)?)$", sample.spec.formula.strip())):
        gone, new = [text for text in own if text not in terms], [text for text in terms if text not in own]
        return " + ".join([" - ".join([dot[1], *gone]), *new])
    start = [] if sample.intercept or "1" in terms else ["0"]
    return " + ".join(term for term in [*start, *terms] if term != "1") or "1"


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
    if not (fit.method.plain or fit.method.resists_outliers) or fit.method.resists_remote_rows:
        return []
    words = "use a robust fit that ignores rows far from the rest (MM)"
    fits = [Step("mm", words, {"method": "mm"}, excludes=frozenset(["omit"]))]
    if not remote and fit.method.plain:
        fits.append(Step("huber", "use a robust fit that gives large misses less say (Huber)", {"method": "huber"}))
    elif remote and fit.sample.spec.error_kind == "classical":
        words = "fit only the largest set of rows that agree (RANSAC)"
        fits.append(Step("ransac", words, {"method": "ransac"}, excludes=frozenset(["omit", "errors"])))
    return fits
