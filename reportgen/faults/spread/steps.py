"""Steps for unequal spread: robust standard errors, and weights written as an expression of the data's columns."""

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.core.wording import listed
from reportgen.data.table import Table
from reportgen.diagnosis.evidence import Evidence
from reportgen.diagnosis.fault import FaultSet
from reportgen.diagnosis.predictors import FITTED, WEIGHT
from reportgen.diagnosis.refit import SpreadPart
from reportgen.diagnosis.step import ROBUST_ERRORS, Step, sum_of, typed, written
from reportgen.faults.spread.spread import Spread, spread_levels
from reportgen.formula.syntax import literal, quote

MOST_WRITTEN_COLUMNS = 12  # of the fitted values, in a weight that a person is to read


def steps(evidence: Evidence, fault_set: FaultSet, spreads: list[Spread]) -> list[Step]:
    found, table = [ROBUST_ERRORS] if evidence.fit.method.has_errors else [], evidence.model.table
    parts = evidence.searched.refit(fault_set | frozenset(spreads)).parts
    others = [spread for spread in spreads if spread.along != WEIGHT]
    factors = [_weight(evidence, table, spread, parts[spread]) for spread in others]
    if not all(factors):
        return found
    # The power to which the model's own weights should be raised, in quarters.
    power = round(4 - 8 * sum(float(parts[each].slopes[0]) for each in spreads if each.along == WEIGHT)) / 4
    own = (
        [f"({evidence.spec.weights})" + ("" if power == 1 else f"^{typed(power, 3)}")]
        if evidence.spec.weights and power
        else []
    )
    words = f"weight the rows by their spread along {listed([evidence.called(spread.along) for spread in others])}"
    if not others:
        words = (
            f"make the weights {'stronger' if power > 1 else 'milder'}" if power else "give every row the same weight"
        )
    # Only weights mend the range for a new case, or the waste from wrong weights.
    first = evidence.spec.predict or power != 1
    found.insert(
        not first,
        Step("weights", words, {"weights": " * ".join([*own, *factors]) or "1"}, intricacy=0.5 if first else 1.5),
    )
    return found


def _weight(evidence: Evidence, table: Table, spread: Spread, part: SpreadPart) -> str:
    """Empty if it cannot be written."""
    driver, slopes = part.driver, 2 * part.slopes  # of the log variance
    if spread.form == "levels":
        tests = [_is_level(table, driver.variables[0], driver.levels[level]) for level in spread_levels(driver)]
        ratios = np.exp(np.clip(slopes, -9, 9))
        return f"1 / ({' * '.join(f'{typed(ratio)}^{test}' for ratio, test in zip(ratios, tests, strict=True))})"
    x = _fitted_values(evidence, table) if spread.along == FITTED else driver.text
    if not x:
        return ""
    if spread.form == "log":
        power = round(2 * float(slopes[0])) / 2 or float(slopes[0])
        return ("1 / " if power > 0 else "") + x + ("" if abs(power) == 1 else f"^{typed(abs(power))}")
    middle, digits = driver.quantile(0.5), _digits(driver.values)
    centre = typed(middle, digits) if spread.along == FITTED else written(evidence.fit.sample, driver, middle, digits)
    offset = f"({x} - {centre})".replace("- -", "+ ")
    return f"exp({sum_of(list(zip(-slopes, [offset, f'{offset}^2'], strict=False)))})"


def _digits(values: Floats) -> int:
    """Enough to place a value within their range."""
    return 2 + int(np.log10(1 + np.abs(values).max() / np.ptp(values)))


def _is_level(table: Table, name: str, level: str) -> str:
    return f"({quote(name)} == {level if table.values[name].kind == 'number' else literal(level)})"


def _fitted_values(evidence: Evidence, table: Table) -> str:
    sample = evidence.fit.sample
    expressions = [""] * sample.intercept
    for term in sample.terms:
        column = sample.variables[term.variables[0]] if term.variables else None
        if all(factor.shape not in ("levels", "calendar", "poly", "spline") for factor in term.factors):
            expressions.append(" * ".join(factor.text for factor in term.factors))
        elif len(term.factors) == 1 and column and column.levels:
            levels = column.levels[len(column.levels) - len(term.columns) :]
            expressions += [_is_level(table, term.variables[0], level) for level in levels]
    if len(expressions) != len(evidence.fit.beta) or len(expressions) > MOST_WRITTEN_COLUMNS:
        return ""
    return f"({sum_of(list(zip(evidence.fit.beta, expressions, strict=True)), 3)})"
