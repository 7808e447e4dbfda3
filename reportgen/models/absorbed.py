"""Least squares and Poisson regression with absorbed effects, as fixest fits them."""

from dataclasses import replace

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.core.errors import ModelError
from reportgen.core.wording import listed
from reportgen.formula.sample import Sample
from reportgen.models.estimate import Estimate, Weighted
from reportgen.models.family import outcomes_of
from reportgen.models.generalised import diverging_directions, refuse_unconverged, restated, tolerance_for
from reportgen.models.groups.absorber import Absorber
from reportgen.models.groups.sweep import GroupFit
from reportgen.models.irls import maximise


def absorbed(data: Weighted) -> Estimate:
    sample = data.sample
    assert data.absorber
    if (df := len(sample.y) - data.basis.rank - data.absorber.spent) < 1:
        levels = f"{data.absorber.spent + 1:,} levels and {data.basis.rank - 1:,} coefficients"
        raise ModelError(f"{len(sample.y):,} rows are too few for {levels}. Absorb fewer factors.")
    names = listed([each.name for each in sample.groupings])
    if data.family.traits.linear and np.ptp(data.unweigh(data.y)) <= 1e-12 * np.abs(sample.target).max():
        raise ModelError(
            f"{sample.response.text} follows from {names} alone, so nothing is left to explain. Absorb fewer factors."
        )
    estimate = _line(data, data.absorber, df) if data.family.traits.linear else _counts(data, df)
    return replace(estimate, description=f"{estimate.description}, absorbing {names}")


def _line(data: Weighted, absorber: Absorber, df: int) -> Estimate:
    basis, identity = data.basis, np.eye(data.basis.rank)
    coordinates = basis.q.T @ data.y
    errors, beta = data.y - basis.q @ coordinates, basis.coefficients(coordinates)
    sigma = float(np.sqrt(errors @ errors / df))
    groups = _groups(absorber, data.sample.target - data.sample.x @ beta)
    residual, covariance = data.unweigh(errors), sigma**2 * identity
    return Estimate(
        beta, residual, errors, sigma, basis.q, identity, errors, covariance, "Least squares", groups=groups
    )


def _counts(data: Weighted, df: int) -> Estimate:
    sample, family, basis = data.sample, data.family, data.basis
    outcomes, offset = outcomes_of(sample), 0.0 if sample.offset is None else sample.offset
    start = _start(sample) + offset
    solution = maximise(
        family, outcomes, basis.q, start, np.zeros(basis.rank), tolerance_for(outcomes), sample.groupings
    )
    refuse_unconverged(solution)
    absorber = Absorber(sample.groupings, np.sqrt(family.information(outcomes, solution.linear, solution.mean)))
    within = replace(data, basis=replace(basis, q=absorber.within(basis.q)))
    estimate = restated(within, solution, "Poisson regression", diverging_directions(within, solution))
    rest = solution.linear - offset - sample.x[:, 1:] @ estimate.beta[1:]
    estimate.beta[0] = np.average(rest, weights=absorber.root**2 if absorber.root is not None else None)
    # fixest corrects even this variance for the coefficients fitted.
    return replace(estimate, covariance=estimate.covariance * (len(rest) - 1) / df, groups=_groups(absorber, rest))


def _start(sample: Sample) -> Floats:
    """The log of each row's rate under the levels alone, by a round of scaling each factor's totals."""
    weights = np.ones(len(sample.y)) if sample.weights is None else sample.weights
    exposure = weights if sample.offset is None else weights * np.exp(sample.offset - sample.offset.max())
    rate = np.ones(len(weights))
    for each in sample.groupings:
        rate *= (np.bincount(each.codes, weights * sample.y) / np.bincount(each.codes, exposure * rate))[each.codes]
    return np.log(rate) - (0 if sample.offset is None else sample.offset.max())


def _groups(absorber: Absorber, rest: Floats) -> GroupFit:
    weighted = rest if absorber.root is None else rest * absorber.root
    return GroupFit(absorber, [own[:, :, 0] for own in absorber.effects(weighted[:, None])])
