"""One model from its rows to its result: fit, diagnose, try the remedies, and say what it means."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from reportgen.analysis.notes import cluster_notes, response_notes
from reportgen.core.errors import ModelError
from reportgen.data.table import ModelInput
from reportgen.diagnosis.consequences import with_consequences
from reportgen.diagnosis.evidence import Diagnosis
from reportgen.diagnosis.remedies import MOST_EFFECTS, remedies
from reportgen.diagnosis.verdicts import diagnose_fit, reported_checks
from reportgen.effects.effects import effects
from reportgen.effects.predictions import predict
from reportgen.effects.strength import column_spread, correlations, strongest
from reportgen.faults import KINDS
from reportgen.formula.prepare import prepare
from reportgen.formula.syntax import quote
from reportgen.models.fit import Fit
from reportgen.models.fitting import fit_model
from reportgen.models.sequence import dating_column
from reportgen.models.summary import coefficients, fit_summary
from reportgen.results.checks import Check, worst
from reportgen.results.model import Analysis, ModelResult, Observations


def analyse(model: ModelInput) -> ModelResult:
    result, _ = analyse_keeping_fit(model)
    return result


@np.errstate(all="ignore")
def analyse_keeping_fit(model: ModelInput) -> tuple[ModelResult, Fit | None]:
    spec, source, names = model.spec, model.table.source, model.names
    try:
        sample = prepare(spec, model.table, names)
        if dated := dating_column(sample, model.table):
            table = replace(model.table, values={dated: model.table.times[dated], **model.table.values})
            model = replace(model, table=table)
            sample = prepare(replace(spec, order=dated), table, names, like=sample)
        fit = fit_model(sample)
        analysis = _analysis(diagnose_fit(fit, model, KINDS), model)
        verdict = worst("fail" if analysis.checks[name].verdict == "fail" else "warn" for name in analysis.causes)
        return ModelResult(sample.spec, source, names, verdict, analysis), fit
    except ModelError as error:
        return ModelResult(spec, source, names, "error", error=str(error)), None


def _analysis(diagnosis: Diagnosis, model: ModelInput) -> Analysis:
    fit, sample, names = diagnosis.fit, diagnosis.fit.sample, model.names
    predictors, checks = strongest(fit), reported_checks(diagnosis, KINDS)
    found = remedies(diagnosis, KINDS)
    advised = next((remedy for remedy in found if set(diagnosis.causes) - set(remedy.causes_after)), None)
    return Analysis(
        response=sample.response.text,
        response_variable=sample.response.variables[0] if sample.undoable else None,
        transformed=sample.response.text != quote(sample.response.variables[0]),
        predictors=tuple(predictors),
        logged=sample.recipe.formula.logged,
        method=fit.method,
        method_note=f"{fit.estimate.description}. {fit.covariance.label}.",
        notes=(*response_notes(fit, names), *cluster_notes(fit, names), *sample.notes),
        rows_read=sample.rows_read,
        left_out=sample.left_out,
        fit=fit_summary(fit),
        exact=fit.exact,
        coefficients=coefficients(fit),
        column_spread=column_spread(fit),
        correlations=correlations(fit, [*checks["collinearity"].variables, *predictors]),
        checks=with_consequences(checks, diagnosis.causes, advised, names),
        causes=diagnosis.causes,
        effects=effects(fit, names, predictors[:MOST_EFFECTS]),
        predictions=predict(fit, model.cases, names) if model.cases else None,
        observations=_observations(fit, checks),
        remedies=found,
    )


def _observations(fit: Fit, checks: Mapping[str, Check]) -> Observations:
    sample, cleaned = fit.sample, [check.fitted_without for check in checks.values()]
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
        fitted_without=next((each for each in cleaned if each is not None), None),
    )
