"""From a sample to its fit, by the method that its settings name."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from reportgen.core.arrays import Floats
from reportgen.core.errors import ModelError
from reportgen.data.table import ModelInput
from reportgen.formula.prepare import prepare
from reportgen.formula.sample import Sample
from reportgen.models.covariance import covariance
from reportgen.models.estimate import Estimate, Weighted, weighted
from reportgen.models.fit import Fit
from reportgen.models.method import method_named
from reportgen.models.rules import broken_model_rules, refuse_impossible
from reportgen.results.estimates import MethodTraits


def fit_model(sample: Sample) -> Fit:
    return fit_weighted(weighted(sample))


def refitted_with(fit: Fit, keys: Mapping[str, Any], model: ModelInput) -> Fit:
    """The model with some of its keys changed, sharing whatever they leave as it is."""
    spec = fit.sample.spec.with_keys(keys)
    if problem := next(broken_model_rules(spec), None):
        raise ModelError(problem[1])
    if not keys.keys().isdisjoint(("formula", "omit", "weights", "family", "cluster")):
        data = weighted(prepare(spec, model.table, model.names, like=fit.sample), like=fit.data)
        alike = data.basis is fit.data.basis and data.family.link is fit.family.link and fit.estimate.diverging is None
        return fit_weighted(replace(data, start=fit.estimate.solution) if alike and "formula" not in keys else data)
    data = replace(fit.data, sample=replace(fit.sample, spec=spec), start=None)
    if (spec.method, spec.link, spec.components) != (
        fit.sample.spec.method,
        fit.sample.spec.link,
        fit.sample.spec.components,
    ):
        return fit_weighted(data)
    return _with_errors(data, fit.method, fit.estimate, fit.leverage)


def fit_weighted(data: Weighted) -> Fit:
    if not data.basis.rank:
        raise ModelError("Every term of the formula is zero on these rows, so there is nothing to fit.")
    if len(data.y) <= data.basis.rank and not data.family.traits.fixed_dispersion:
        raise ModelError(f"{len(data.y)} rows are too few for {data.basis.rank} coefficients. Use fewer terms.")
    refuse_impossible(data.sample, data.family)
    method = method_named(data.sample.spec.method)
    estimate = method.fit(data)
    return _with_errors(data, method.traits, estimate, estimate.leverage())


def _with_errors(data: Weighted, method: MethodTraits, estimate: Estimate, leverage: Floats) -> Fit:
    found = covariance(data.sample, estimate, leverage)
    if not data.family.uses_t and data.sample.spec.errors != "HAC_fixed_b":
        found = replace(found, df=math.inf)
    return Fit(data, method, estimate, leverage, found)
