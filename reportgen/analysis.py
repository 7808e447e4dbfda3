"""One model from its rows to its result: fit, diagnose, try the remedies, and say what it means."""

from dataclasses import replace

import numpy as np

from reportgen.checks.classical import classical_tests
from reportgen.checks.collinearity import variance_inflation
from reportgen.checks.response import cluster_notes, response_notes
from reportgen.data.table import ModelInput
from reportgen.diagnosis.lookup import fitted_without, with_rows
from reportgen.diagnosis.symptoms import with_symptoms
from reportgen.diagnosis.verdicts import Diagnosis, diagnose_fit
from reportgen.errors import ModelError
from reportgen.fit.methods import fit_model
from reportgen.fit.sequence import dating_column
from reportgen.fit.summary import coefficients, fit_summary
from reportgen.formula.prepare import prepare
from reportgen.formula.syntax import quote
from reportgen.meaning.effects import effects
from reportgen.meaning.predictions import predict
from reportgen.meaning.strength import column_spread, correlations, strongest
from reportgen.remedies.consequences import with_consequences
from reportgen.remedies.trial import MOST_EFFECTS, remedies
from reportgen.results import Analysis, Check, CheckName, ModelResult, Observations, worst


@np.errstate(all="ignore")
def analyse(model: ModelInput) -> ModelResult:
    spec, source, names = model.spec, model.table.source, model.names
    try:
        sample = prepare(spec, model.table, names)
        if dated := dating_column(sample, model.table):
            table = replace(model.table, values={dated: model.table.times[dated], **model.table.values})
            model = replace(model, table=table)
            sample = prepare(replace(spec, order=dated), table, names, like=sample)
        analysis = _analysis(diagnose_fit(fit_model(sample), names), model)
        verdict = worst("fail" if analysis.checks[name].verdict == "fail" else "warn" for name in analysis.causes)
        return ModelResult(sample.spec, source, names, verdict, analysis)
    except ModelError as error:
        return ModelResult(spec, source, names, "error", error=str(error))


def _analysis(diagnosis: Diagnosis, model: ModelInput) -> Analysis:
    fit, sample, names = diagnosis.fit, diagnosis.fit.sample, model.names
    predictors, checks = strongest(fit), _checks(diagnosis, model)
    found = remedies(diagnosis, model)
    advised = next((remedy for remedy in found if set(diagnosis.causes) - set(remedy.causes_after)), None)
    return Analysis(
        response=sample.response.text,
        response_variable=sample.response.variables[0] if sample.undoable else None,
        transformed=sample.response.text != quote(sample.response.variables[0]),
        predictors=tuple(predictors),
        method_note=f"{fit.estimate.description}. {fit.covariance.label}.",
        notes=(*response_notes(fit, names), *cluster_notes(fit, names), *sample.notes),
        rows_read=sample.rows_read,
        left_out=sample.left_out,
        fit=fit_summary(fit),
        coefficients=coefficients(fit),
        column_spread=column_spread(fit),
        correlations=correlations(fit, [*checks["collinearity"].variables, *predictors]),
        checks=with_consequences(checks, diagnosis.causes, advised, names),
        causes=diagnosis.causes,
        effects=effects(fit, names, predictors[:MOST_EFFECTS]),
        predictions=predict(fit, model.cases, names) if model.cases else None,
        observations=_observations(diagnosis),
        remedies=found,
    )


def _checks(diagnosis: Diagnosis, model: ModelInput) -> dict[CheckName, Check]:
    checks, case = with_symptoms(diagnosis), diagnosis.case
    for name, tests in classical_tests(diagnosis.fit).items():
        checks[name] = replace(checks[name], tests=tests)
    checks = {name: with_rows(name, check, diagnosis) for name, check in checks.items()}
    checks["collinearity"] = replace(checks["collinearity"], vif=variance_inflation(diagnosis.fit))
    if (order := diagnosis.fit.sample.spec.order) and not model.spec.order:
        summary = f"The rows were taken in order of {model.names.prose(order)}. {checks['independence'].summary}"
        checks["independence"] = replace(checks["independence"], summary=summary)
    elif (likely := _likely_order(diagnosis, model)) and case and checks["independence"].verdict == "skipped":
        summary = f"{checks['independence'].summary} If the rows follow one another in time, set `order: {likely}`."
        checks["independence"] = replace(checks["independence"], summary=summary)
    return checks


def _likely_order(diagnosis: Diagnosis, model: ModelInput) -> str | None:
    """Not a column that a filter has left with one value."""
    name, table = model.table.source.likely_order, model.table
    if name is None or name not in table.values:
        return name
    used = table.values[name].values[np.searchsorted(table.rows, diagnosis.fit.sample.rows)]
    return None if (used == used[0]).all() else name


def _observations(diagnosis: Diagnosis) -> Observations:
    fit, sample = diagnosis.fit, diagnosis.fit.sample
    return Observations(
        rows=sample.rows,
        labels=sample.labels,
        variables=sample.variables,
        observed=sample.y,
        fitted=fit.fitted,
        residual=fit.residual,
        standardized=fit.standardized,
        studentized=fit.studentized,
        leverage=fit.leverage,
        cooks_distance=fit.cooks_distance,
        weights=sample.weights,
        order=sample.order,
        cluster=sample.cluster,
        fitted_without=fitted_without(diagnosis),
    )
