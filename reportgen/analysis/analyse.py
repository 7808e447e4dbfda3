"""One model from its rows to its result: fit, diagnose, try the remedies, and say what it means."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from reportgen.analysis.alternatives import Way, further_ways, is_sound, remedy_way
from reportgen.analysis.answers import Answers
from reportgen.analysis.notes import cluster_notes, response_notes
from reportgen.core.errors import ModelError
from reportgen.data.table import ModelInput
from reportgen.diagnosis.consequences import with_consequences
from reportgen.diagnosis.evidence import Diagnosis
from reportgen.diagnosis.lead import Variant, leading
from reportgen.diagnosis.remedies import MOST_EFFECTS, as_remedy, best_attempts, described, pasteable
from reportgen.diagnosis.verdicts import diagnose_fit, reported_checks
from reportgen.effects.effects import effects
from reportgen.effects.levels import compared_levels
from reportgen.effects.predictions import predict
from reportgen.effects.strength import column_spread, correlations, strongest
from reportgen.faults import KINDS
from reportgen.formula.prepare import prepare
from reportgen.formula.syntax import quote
from reportgen.models.fit import Fit
from reportgen.models.fitting import fit_model
from reportgen.models.group_summary import group_effects, random_terms
from reportgen.models.predictive import expected_frequencies, quantile_residuals
from reportgen.models.sequence import dating_column
from reportgen.models.summary import coefficients, fit_summary
from reportgen.models.terms import term_tests
from reportgen.results.answers import Answer, Lead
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
    traits = fit.family.traits
    predictors, checks = list(dict.fromkeys([*sample.spec.focus, *strongest(fit)])), reported_checks(diagnosis, KINDS)
    remedies, answers, lead = _mended(diagnosis, checks)
    if remedies and remedies[0].mends:
        of_lead = diagnosis.shifts(lead.fit) if lead.keys != remedies[0].model else []
        checks = with_consequences(checks, remedies[0], of_lead, names, sample.spec.focus)
    return Analysis(
        response=sample.response.text,
        response_variable=sample.response.variables[0] if sample.undoable else None,
        transformed=sample.response.text != quote(sample.response.variables[0]),
        predictors=tuple(predictors),
        logged=sample.recipe.formula.logged,
        method=fit.method,
        family=replace(traits, ratio=traits.ratio if fit.family.link is fit.family.links[0] else ""),
        event=sample.event,
        method_note=f"{fit.estimate.description}. {fit.covariance.label}.",
        notes=(*response_notes(fit, names), *cluster_notes(fit, names), *sample.notes),
        rows_read=sample.rows_read,
        left_out=sample.left_out,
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
        observations=_observations(fit, checks),
        remedies=remedies,
        answers=answers,
        random=tuple(random_terms(fit)),
        group_effects=tuple(group_effects(fit)),
        lead=_lead(diagnosis, lead, remedies, checks, predictors) if lead.keys else None,
    )


def _mended(
    diagnosis: Diagnosis, checks: Mapping[str, Check]
) -> tuple[tuple[Remedy, ...], tuple[Answer, ...], Variant]:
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
    for way in further_ways(diagnosis, lead, checks):
        answers.add(way)
    return tuple(remedies), answers.all(), lead


def _lead(
    diagnosis: Diagnosis, lead: Variant, remedies: Sequence[Remedy], checks: Mapping[str, Check], shown: Sequence[str]
) -> Lead:
    model, description = diagnosis.model, described(lead.steps)
    sets_aside = "omit" in lead.keys or lead.fit.method.resists_outliers > diagnosis.fit.method.resists_outliers
    rows = [row for name in diagnosis.causes for row in checks[name].rows if sets_aside]
    return Lead(
        description=description,
        model=pasteable(lead.keys, model.spec),
        follows_remedy=bool(remedies) and description == remedies[0].description,
        carried_back=lead.carried_back,
        left_out=tuple(dict.fromkeys(row.label or f"row {row.row}" for row in rows)),
        effects=effects(lead.fit, model.names, shown[:MOST_EFFECTS], like=diagnosis.fit.sample),
        levels=compared_levels(lead.fit),
        predictions=predict(lead.fit, model.cases, model.names)
        if model.cases and _can_predict(lead.fit, model)
        else None,
    )


def _can_predict(fit: Fit, model: ModelInput) -> bool:
    """A remedy may need a column, such as the time, that the cases were not asked for."""
    formula = fit.sample.recipe.formula
    needed = {name for part in (*formula.factors[1:], *formula.others) for name in part.variables}
    return model.cases is not None and needed <= model.cases.values.keys()


def _observations(fit: Fit, checks: Mapping[str, Check]) -> Observations:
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
        trials=sample.trials,
        frequencies=None if fit.linear else expected_frequencies(fit),
        weights=sample.weights,
        order=sample.order,
        cluster=sample.cluster,
        fitted_without=next((each for each in cleaned if each is not None), None),
    )
