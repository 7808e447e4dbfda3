"""A starter's model, fitted once, so that what is suggested is known to run."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from reportgen.core.errors import ModelError
from reportgen.data.table import ModelInput
from reportgen.diagnosis.evidence import Diagnosis
from reportgen.faults.family import fitting_family
from reportgen.formula.prepare import prepare
from reportgen.models.fitting import fit_model, refitted_with


@dataclass(frozen=True)
class Trial:
    model: ModelInput  # with its response coded as its family needs
    keys: Mapping[str, object] = field(default_factory=dict)  # that set the family
    why_family: str = ""
    problem: str = ""  # why it cannot be fitted


@np.errstate(all="ignore")
def tried(model: ModelInput) -> Trial:
    try:
        fit = fit_model(prepare(model.spec, model.table, model.names))
    except ModelError as error:
        return Trial(model, problem=str(error))
    if fit.sample.event:
        return Trial(model, {"family": model.spec.family}, f"the chance of {fit.sample.event}")
    if fit.least_squares and (step := fitting_family(Diagnosis(fit, model, {}))):
        response = fit.sample.response.text
        formula = model.spec.formula.replace(response, step.response or response, 1)
        with suppress(ModelError):
            spec = refitted_with(fit, {**step.keys, "formula": formula}, model).sample.spec
            return Trial(replace(model, spec=spec), step.keys, step.words.removeprefix("use "))
    return Trial(model)
