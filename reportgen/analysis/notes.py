"""Plain statements about data that a linear model does not suit, or explains too well."""

import math

import numpy as np

from reportgen.config.names import Names
from reportgen.core.arrays import Floats, sketch
from reportgen.core.wording import count, listed, percent
from reportgen.diagnosis.evidence import response_subject
from reportgen.faults.family import SMALL_COUNT, is_count
from reportgen.models.fit import Fit

CONTINUOUS, PILE_SHARE = 15, 0.1  # distinct values; and the share of the rows that makes a pile
REPEATED_SHARE, TOLD_APART = 0.15, 0.95
SKETCH_ROWS = 10_000
CODE_ROWS = 2000
FEWEST_BESIDE_CODE = 5  # distinct values; with fewer, a far one may be a dose in a design


def response_notes(fit: Fit, names: Names) -> list[str]:
    sample = fit.sample
    numbers = {name: column.values for name, column in sample.variables.items() if column.kind == "number"}
    codes = {name: code for name, values in numbers.items() if (code := _missing_code(values))}
    notes = [
        f"{names.subject(name)} is exactly {code:.15g} in {count(int((numbers[name] == code).sum()), 'row')}, far from "
        f"all its other values. If that is a code for a missing value, set `missing: [{code:.15g}]` under `data`."
        for name, code in codes.items()
    ]
    name = response_subject(sample, names)
    some = sample.y[sketch(len(sample.y), SKETCH_ROWS)]
    if fit.estimate.diverging is not None:
        return notes
    if fit.exact:
        notes.append(
            f"The fit is perfect. {name} may be computed from the predictors, and then there is nothing to infer."
        )
    elif not fit.linear:
        if fit.family.theta == math.inf:
            notes.append("The counts vary no more than Poisson’s do, so this is the Poisson fit.")
    elif sample.binary:
        notes.append("A logistic model suits a response with two values better.")
    elif sample.rating:
        notes.append(f"{name} looks like a rating scale. Its average holds, but single ratings need an ordinal model.")
    elif is_count(some) and np.median(some) <= SMALL_COUNT:
        notes.append(f"{name} looks like a count, so a Poisson model may suit it better.")
    elif codes.keys().isdisjoint(sample.response.variables) and (share := _share_at_a_bound(some)):
        notes.append(
            f"{name} sits at its {'lowest' if share < 0 else 'highest'} in {percent(abs(share))} of the rows. If that "
            "is a floor or a ceiling, the slopes understate the effects, and it needs a censored or two-part model."
        )
    if not fit.exact and not sample.groupings and (share := _share_repeated(fit)) >= REPEATED_SHARE:
        notes.append(
            f"About {percent(share)} of the rows repeat another row exactly. If they are copies, and not new cases, "
            "the ranges are too narrow."
        )
    return notes


def _share_repeated(fit: Fit) -> float:
    """Zero unless the predictors tell the other rows apart, since in coarse data rows repeat by chance."""
    y, x = fit.sample.y, fit.sample.x
    # Copies may lie anywhere in the file, but they share their response.
    share = min(SKETCH_ROWS / len(y), 1)
    low, high = np.quantile(y[sketch(len(y), SKETCH_ROWS)], [0.5 - share / 2, 0.5 + share / 2])
    rows = np.flatnonzero((y >= low) & (y <= high))[: 2 * SKETCH_ROWS]
    places = sum(x[rows, j] * np.sin(j + 1.0) / scale for j, scale in enumerate(fit.data.basis.scale))
    distinct = np.unique(places + 1j * y[rows])
    return 1 - len(distinct) / len(rows) if len(np.unique(distinct.real)) > TOLD_APART * len(distinct) else 0.0


def _share_at_a_bound(y: Floats) -> float:
    """Of the rows in a pile at one end of an otherwise continuous response; negative for the low end."""
    counts = np.unique(y, return_counts=True)[1]
    pile = int(max(counts[0], counts[-1]))
    if len(counts) < CONTINUOUS or pile < max(PILE_SHARE * counts.sum(), 3 * counts[1:-1].max(), 5):
        return 0.0
    return float(pile / counts.sum() * (-1 if pile == counts[0] else 1))


def _missing_code(values: Floats) -> float | None:
    """A whole number at one end that is repeated, and further from the other values than they are from one another."""
    some = values[sketch(len(values), CODE_ROWS)]
    for code in (float(some.min()), float(some.max())):
        rest = some[some != code]
        if code and code.is_integer() and len(some) - len(rest) > 1 and len(np.unique(rest)) >= FEWEST_BESIDE_CODE:
            gap = np.abs(rest - code).min()
            only_negative = code < 0 <= rest.min() and gap > np.ptp(rest) / 10
            if gap > np.ptp(rest) or only_negative:
                return code
    return None


def cluster_notes(fit: Fit, names: Names) -> list[str]:
    """Why some standard errors are missing."""
    if fit.covariance.unmeasured is None or not fit.covariance.unmeasured.size:
        return []
    lacking = np.isnan(fit.standard_error(np.eye(len(fit.beta))))
    terms = [names.together(term.variables) for term in fit.sample.terms if lacking[term.columns].any()]
    cluster = names.prose(fit.sample.spec.cluster or "")
    return [
        f"There is no range for {listed(terms or ['the intercept'], 4)} where the figure rests on a single {cluster}: "
        f"nothing then shows how much one {cluster} differs from another by chance."
    ]
