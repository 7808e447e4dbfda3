"""The analyst's tables of the model as typed: its coefficients, its measures and its random terms."""

import math
from collections import Counter
from dataclasses import replace

from reportgen.analysis.judgements import has_no_variance
from reportgen.config.names import Names
from reportgen.core.wording import capitalized, count, fixed, listed, number
from reportgen.report import amounts
from reportgen.report.blocks import Row, TextTable
from reportgen.report.cells import cell, p_value, places, ratio, rounded, significant
from reportgen.report.labels import Outcome, expression, fixed_effects, labelled, term_label
from reportgen.results.estimates import Coefficient
from reportgen.results.figures import Figure
from reportgen.results.model import Analysis, ModelResult

_ROUNDING = 1e-13  # of the response: what arithmetic alone can leave, even where the residuals are zero
_MOST_REFERENCES = 12
_LINKS = {"logit": "log-odds", "probit": "probit", "cloglog": "complementary log-log", "log": "log"}


def coefficient_table(model: ModelResult, analysis: Analysis, outcome: Outcome) -> TextTable:
    names, ratios = model.names, analysis.family.ratio
    statistic = "z" if is_z(analysis) else "t"
    head = ["Term", "Estimate", "Std. error", "95% from", "95% to", statistic, "p"]
    if ratios:
        head = ["Term", "Estimate", "Std. error", statistic, "p", capitalized(ratios), "95% from", "95% to"]
    elif not math.isnan(analysis.log_slope):
        head.append("In percent")
    hidden = {
        term: factor
        for term, factor in fixed_effects(analysis.coefficients).items()
        if factor[-1] not in model.spec.focus
    }
    rows = [
        Row(term_label(each, names), _cells(each, analysis, spread, len(head) - 1))
        for each, spread in zip(analysis.coefficients, analysis.column_spread, strict=True)
        if each.term not in hidden
    ]
    blank = ("",) * (len(head) - 1)
    for factor, terms in Counter(hidden.values()).items():
        rows.append(Row(f"{' × '.join(map(names.label, factor))}: {count(terms, 'fixed effect')}", blank))
    caption = [
        _absorbed(analysis, names),
        _scale(analysis, outcome),
        _references(analysis, names),
        _without_estimate(analysis),
    ]
    return TextTable(tuple(head), tuple(rows), " ".join(filter(None, caption)))


def _absorbed(analysis: Analysis, names: Names) -> str:
    each = [f"{names.prose(name)} ({count(levels, 'level')})" for name, levels in (analysis.fit.absorbed or {}).items()]
    return f"Fixed effects are absorbed for {listed(each)}." if each else ""


def is_z(analysis: Analysis) -> bool:
    return analysis.family.fixed_dispersion or analysis.fit.family == "negative_binomial"


def _cells(c: Coefficient, analysis: Analysis, spread: float, columns: int) -> tuple[str, ...]:
    if analysis.exact or (math.isnan(c.se) and _is_separated(analysis)):
        return (_exact(c, analysis, spread) if not _is_separated(analysis) else "–", *"–" * (columns - 1))
    decimals = places(c.estimate, c.se)
    estimate, se, low, high = (cell(value, decimals) for value in (c.estimate, c.se, c.low, c.high))
    tested = cell(c.t, 2 if abs(c.t) < 100 else 0), p_value(c.p)
    told = bool(c.parts) and not any(part.own_basis for part in c.parts)
    if analysis.family.ratio:
        return estimate, se, *tested, *(ratio(c.estimate, c.low, c.high) if told else ("",) * 3)
    if math.isnan(analysis.log_slope):
        return estimate, se, low, high, *tested
    # A unit of a logged predictor is nothing that a reader knows.
    told = told and analysis.logged.isdisjoint(c.variables)
    percent = in_percent(c.estimate, c.low, c.high, analysis.log_slope)
    return estimate, se, low, high, *tested, amounts.cells(percent)[0] if told else ""


def in_percent(estimate: float, low: float, high: float, log_slope: float) -> Figure:
    middle, *ends = (100 * math.expm1(min(log_slope * value, 700)) for value in (estimate, low, high))
    return Figure(middle, min(ends), max(ends), "%")


def _exact(c: Coefficient, analysis: Analysis, spread: float) -> str:
    """Standard errors are then only rounding, as is a term that adds next to nothing to the response."""
    rows = analysis.observations
    rounding = max(_ROUNDING * abs(rows.observed).max(), abs(rows.residual).max())
    estimate = 0 if abs(c.estimate) * (spread or 1) <= rounding else c.estimate
    return min(number(estimate, 7), significant(estimate, 7), key=len)


def _is_separated(analysis: Analysis) -> bool:
    return any(check.pattern == "separation" for check in analysis.checks.values())


def _scale(analysis: Analysis, outcome: Outcome) -> str:
    if scale := _LINKS.get(analysis.fit.link):
        told = f"Estimates are for {outcome.words}, on the {scale} scale."
        odds = " An odds ratio compares odds, not chances." if outcome.chance and analysis.family.ratio else ""
        return told + odds
    return f"Estimates are on the scale of {expression(analysis)}." if analysis.transformed else ""


def _references(analysis: Analysis, names: Names) -> str:
    """Of each factor, the level that has no coefficient."""
    shown: dict[str, set[str | None]] = {}
    for part in (part for each in analysis.coefficients for part in each.parts if part.level and not part.own_basis):
        shown.setdefault(part.name, set()).add(part.level)
    levels = {name: column.levels for name, column in analysis.observations.variables.items()}
    for mean in analysis.levels.means:
        levels[mean.variable] = levels.get(mean.variable) or (mean.level,)
    references: dict[str, list[str]] = {}
    for name, seen in shown.items():
        if levels.get(name) and levels[name][0] not in seen:
            references.setdefault(names.level(name, levels[name][0]), []).append(names.prose(name))
    told = [f"“{level}” for {listed(factors, _MOST_REFERENCES)}" for level, factors in references.items()]
    return f"The reference is {'; '.join(told[:_MOST_REFERENCES])}." if told else ""


def _without_estimate(analysis: Analysis) -> str:
    if _is_separated(analysis):
        return "A dash stands where a term has no finite estimate."
    aliased = any(math.isnan(each.estimate) for each in analysis.coefficients)
    return "A term with no estimate repeats what the other terms already say." if aliased else ""


def measure_table(analysis: Analysis) -> TextTable:
    """Those that the model's kind has."""
    fit = replace(analysis.fit, sse=0, sigma=0, cv_rmse=0) if analysis.exact else analysis.fit
    units = "as a share from 0 to 1" if analysis.family.response == "chance" else "in the response’s own units"
    told = [f"CV error is the typical miss, {units}, when each row is predicted from the others."]
    if analysis.random:
        shares = {"Marginal R²": fit.r2_marginal, "Conditional R²": fit.r2_conditional, "ICC": fit.icc}
        told.insert(0, "Marginal R² counts the predictors alone, and conditional R² the groups too.")
        told.insert(1, "ICC is the groups’ share of the variation that the predictors leave.")
    elif fit.absorbed and not math.isnan(fit.within_r2):
        shares = {"Within R²": fit.within_r2, "Overall R²": fit.r2}
        told.insert(0, "Within R² is what the predictors explain once the fixed effects are taken out.")
    else:
        shares = {"R²": fit.r2, "Adj. R²": fit.adj_r2, "AUC": fit.auc, "Brier score": fit.brier}
    measures = {name: fixed(value, 3) for name, value in shares.items()}
    if analysis.family.linear:
        measures["Sigma"] = significant(fit.sigma)
    else:
        measures |= {
            "Deviance": cell(fit.deviance, 1),
            "Null dev.": cell(fit.null_deviance, 1),
            "Theta": significant(fit.theta),
        }
        measures["Dispersion"] = significant(fit.dispersion if math.isnan(fit.auc) else math.nan)
    measures |= {"CV error": rounded(fit.cv_rmse), "AIC": cell(fit.aic, 1)}
    if not math.isnan(fit.auc):
        told.insert(0, "AUC is how often a case with the event gets a higher chance than one without.")
    if analysis.family.linear and not fit.centred:
        told.append("With no intercept, R² is uncentred: do not compare it with those of other models.")
    known = {name: text for name, text in measures.items() if text != "–"}
    caption = " ".join(each for each in told if "CV error" in known or not each.startswith("CV error"))
    return TextTable(("", *known), (Row("Fit", tuple(known.values())),), caption)


def random_table(model: ModelResult, analysis: Analysis) -> TextTable | None:
    if not analysis.random:
        return None
    columns, correlated = [*model.names.columns], any(not math.isnan(each.correlation) for each in analysis.random)
    rows = [
        Row(
            f"{labelled(each.group, columns, model.names)}: {labelled(each.term, columns, model.names)}",
            (
                f"{each.levels:,}",
                "0" if has_no_variance(each, analysis) else significant(each.sd),
                "" if math.isnan(each.correlation) else fixed(each.correlation, 2),
            )[: 2 + correlated],
        )
        for each in analysis.random
    ]
    rows.append(Row("Rows within a group", ("", significant(analysis.fit.sigma), "")[: 2 + correlated]))
    caption = "SD is how far the groups typically differ in that term."
    if correlated:
        caption += " A slope’s correlation is with the first term of its group."
    return TextTable(("Random term", "Groups", "SD", "Correlation")[: 3 + correlated], tuple(rows), caption)
