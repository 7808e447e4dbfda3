"""One model from its rows to its result: fit, diagnose, try the remedies, and say what it means."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain

import numpy as np

from reportgen.analysis.alternatives import Way, further_ways, is_sound, remedy_way
from reportgen.analysis.answers import Answers, unsettled
from reportgen.analysis.leading_fit import as_lead, expected_by, log_slope, ratio_traits
from reportgen.analysis.notes import cluster_notes, response_notes
from reportgen.core.arrays import Floats
from reportgen.core.errors import ModelError
from reportgen.data.table import ModelInput
from reportgen.diagnosis.consequences import with_consequences
from reportgen.diagnosis.evidence import Diagnosis
from reportgen.diagnosis.lead import Variant, leading
from reportgen.diagnosis.remedies import MOST_EFFECTS, as_remedy, best_attempts, described
from reportgen.diagnosis.verdicts import diagnose_fit, reported_checks
from reportgen.effects.effects import effects
from reportgen.effects.levels import compared_levels
from reportgen.effects.predictions import predict
from reportgen.effects.strength import column_spread, correlations, strongest
from reportgen.faults import KINDS
from reportgen.formula.prepare import prepare
from reportgen.formula.syntax import quote
from reportgen.models.family import outcomes_of
from reportgen.models.fit import Fit
from reportgen.models.fitting import fit_model
from reportgen.models.group_summary import group_effects, random_terms
from reportgen.models.predictive import expected_frequencies, quantile_residuals
from reportgen.models.sequence import dating_column
from reportgen.models.summary import coefficients, fit_summary
from reportgen.models.terms import term_tests
from reportgen.results.checks import Check, worst
from reportgen.results.model import Analysis, ModelResult, Observations, Remedy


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
    predictors, checks = list(dict.fromkeys([*sample.spec.focus, *strongest(fit)])), reported_checks(diagnosis, KINDS)
    remedies, answers, lead = _mended(diagnosis, checks)
    found = answers.all()
    if remedies and remedies[0].mends:
        of_lead = [*(diagnosis.shifts(lead.fit) if lead.keys != remedies[0].model else []), *unsettled(found)]
        checks = with_consequences(checks, remedies[0], of_lead, names, sample.spec.focus)
    return Analysis(
        response=sample.response.text,
        response_variable=sample.response.variables[0] if sample.undoable else None,
        transformed=sample.response.text != quote(sample.response.variables[0]),
        predictors=tuple(predictors),
        logged=sample.recipe.formula.logged,
        method=fit.method,
        family=ratio_traits(fit),
        log_slope=log_slope(fit, names),
        event=sample.event,
        method_note=f"{fit.estimate.description}. {fit.covariance.label}.",
        notes=(*response_notes(fit, names, lead.fit), *cluster_notes(fit, names), *sample.notes),
        rows_read=sample.rows_read,
        left_out=sample.left_out,
        gaps={name: int(model.table.values[name].missing.sum()) for name in sample.variables},
        fit=fit_summary(fit),
        exact=fit.exact,
        coefficients=coefficients(fit),
        terms=term_tests(fit),
        levels=compared_levels(fit),
        column_spread=column_spread(fit)[sample.absorbs :],
        correlations=correlations(fit, [*checks["collinearity"].variables, *predictors]),
        checks=checks,
        causes=diagnosis.causes,
        effects=effects(fit, names, predictors[:MOST_EFFECTS]),
        predictions=predict(fit, model.cases, names) if model.cases else None,
        observations=_observations(fit, checks, lead.fit),
        remedies=remedies,
        answers=found,
        controls=answers.controls(),
        lead=as_lead(diagnosis, lead, remedies, checks, predictors) if lead.keys else None,
        random=tuple(random_terms(fit)),
        variance_parameters=fit.estimate.extra_parameters,
        group_effects=tuple(group_effects(fit)),
    )


def _mended(diagnosis: Diagnosis, checks: Mapping[str, Check]) -> tuple[tuple[Remedy, ...], Answers, Variant]:
    """The remedies, the answers, and the fit that those come from."""
    found = best_attempts(diagnosis, KINDS)
    first = next(found, None)
    advised = first if first and first.mends else None
    lead = leading(diagnosis, advised, KINDS)
    own_fit = advised.after.fit if advised and lead.carried_back else lead.fit
    answers, remedies = Answers(diagnosis, lead, own_fit, is_sound(diagnosis, KINDS)), list[Remedy]()
    for attempt in chain([first] if first else [], found):
        remedies.append(as_remedy(diagnosis, attempt, KINDS, advised=attempt is advised))
        if attempt is advised and lead.steps == tuple(attempt.steps):
            answers.add(Way("Remedy 1", lead, True))
        elif way := remedy_way(diagnosis, attempt, len(remedies), KINDS):
            answers.add(way)
    answers.add(Way(described(lead.steps), lead, True))
    for further in further_ways(diagnosis, lead, checks):
        answers.add(further)
        del further  # before the next is fitted
    return tuple(remedies), answers, lead


def _observations(fit: Fit, checks: Mapping[str, Check], lead: Fit) -> Observations:
    sample, cleaned = fit.sample, [check.fitted_without for check in checks.values()]
    return Observations(
        rows=sample.rows,
        labels=sample.labels,
        variables=sample.variables,
        observed=sample.y,
        fitted=fit.fitted,
        residual=fit.residual,
        standardized=fit.standardized if fit.linear else quantile_residuals(fit),
        studentized=fit.studentized,
        leverage=fit.leverage,
        cooks_distance=fit.cooks_distance,
        expected=expected_by(lead, fit),
        fixed_part=fit.linear_predictor - fit.group_part if sample.mixed else fit.linear_predictor,
        score=_score(fit),
        unit=(sample.unit or sample.groupings[0]).column if sample.groupings else None,
        trials=sample.trials,
        frequencies=None if fit.linear else expected_frequencies(fit),
        weights=sample.weights,
        order=sample.order,
        cluster=sample.cluster,
        fitted_without=next((each for each in cleaned if each is not None), None),
    )


def _score(fit: Fit) -> Floats:
    if fit.linear:
        return fit.residual if fit.sample.weights is None else fit.residual * fit.sample.weights
    return fit.family.pull(outcomes_of(fit.sample), fit.linear_predictor, fit.fitted).score
