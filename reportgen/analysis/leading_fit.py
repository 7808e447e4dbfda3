"""What the pages need of the fit that gives the answers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from reportgen.config.names import Names
from reportgen.core.arrays import Floats
from reportgen.data.table import ModelInput
from reportgen.diagnosis.evidence import Diagnosis
from reportgen.diagnosis.lead import Variant
from reportgen.diagnosis.remedies import MOST_EFFECTS, described, pasteable
from reportgen.effects.effects import effects
from reportgen.effects.levels import compared_levels
from reportgen.effects.predictions import predict
from reportgen.effects.response import describe_response
from reportgen.models.fit import Fit
from reportgen.results.answers import Lead
from reportgen.results.checks import Check
from reportgen.results.estimates import FamilyTraits
from reportgen.results.model import Remedy
from reportgen.results.terms import Levels


def as_lead(
    diagnosis: Diagnosis, lead: Variant, remedies: Sequence[Remedy], checks: Mapping[str, Check], shown: Sequence[str]
) -> Lead:
    model, typed, fit, description = diagnosis.model, diagnosis.fit, lead.fit, described(lead.steps)
    alike, rows = _in_the_same_units(fit, typed), _set_aside(diagnosis, fit, checks)
    return Lead(
        description=description,
        done=_done(lead, len(rows)),
        model=pasteable(lead.keys, model.spec),
        follows_remedy=bool(remedies) and description == remedies[0].description,
        carried_back=lead.carried_back,
        left_out=rows,
        family=ratio_traits(fit),
        log_slope=log_slope(fit, model.names),
        effects=effects(fit, model.names, shown[:MOST_EFFECTS], like=typed.sample) if alike else (),
        levels=compared_levels(fit) if alike else Levels((), ()),
        predictions=predict(fit, model.cases, model.names)
        if model.cases and alike and _can_predict(fit, model)
        else None,
    )


def ratio_traits(fit: Fit) -> FamilyTraits:
    """Only the family's usual link gives a ratio."""
    traits = fit.family.traits
    return traits if fit.family.link is fit.family.links[0] else replace(traits, ratio="")


def log_slope(fit: Fit, names: Names) -> float:
    return describe_response(fit, names).slope_on("log_ratio") or math.nan


def expected_by(lead: Fit, typed: Fit) -> Floats:
    """For each of the typed model's rows."""
    rows, own = typed.sample.rows, lead.sample.undo(lead.fitted)
    if len(own) == len(rows):
        return own
    expected = np.full(len(rows), np.nan)
    expected[np.isin(rows, lead.sample.rows)] = own[np.isin(lead.sample.rows, rows)]
    return expected


def _in_the_same_units(fit: Fit, typed: Fit) -> bool:
    return fit.sample.response == typed.sample.response or (fit.sample.undoable and typed.sample.undoable)


def _done(lead: Variant, rows: int) -> str:
    """Carrying a remedy back undoes its weights and method, and an omission is no longer a mere request to check."""
    steps = [
        replace(step, words=f"leave out the row{'s' * (rows > 1)} at fault") if "omit" in step.keys else step
        for step in lead.steps
        if all(lead.keys.get(key) == step.keys[key] for key in step.keys.keys() & {"weights", "method"})
        and not (step.response and lead.carried_back and lead.fit.linear)
    ]
    words = described(steps)
    return words[:1].lower() + words[1:]


def _set_aside(diagnosis: Diagnosis, fit: Fit, checks: Mapping[str, Check]) -> tuple[str, ...]:
    """A check may also name rows that it does not blame, and those stay in."""
    sample = diagnosis.fit.sample
    if fit.sample.spec.omit != sample.spec.omit:
        positions = np.flatnonzero(~np.isin(sample.rows, fit.sample.rows)).tolist()
    elif fit.method.resists_outliers > diagnosis.fit.method.resists_outliers:
        blaming = [name for name in diagnosis.causes if len(diagnosis.findings[name].rows)]
        positions = list(dict.fromkeys(row.position for name in blaming for row in checks[name].rows))
    else:
        return ()
    return tuple((sample.labels.text(at) if sample.labels else "") or f"row {sample.rows[at]}" for at in positions)


def _can_predict(fit: Fit, model: ModelInput) -> bool:
    """A remedy may need a column, such as the time, that the cases were not asked for."""
    formula = fit.sample.recipe.formula
    needed = {name for part in (*formula.factors[1:], *formula.others) for name in part.variables}
    return model.cases is not None and needed <= model.cases.values.keys()
