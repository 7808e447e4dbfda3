"""For each cause, the plot that shows it best, and what a sound model would look like there."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reportgen.core.arrays import Mask
from reportgen.core.wording import listed, number
from reportgen.report.charts import generalised, grouped, residuals
from reportgen.report.charts.chart import LARGE, Axis, Chart, Plot
from reportgen.report.charts.intervals import of_groups
from reportgen.report.charts.marks import DARK, GUIDE, SERIES, Line, Mark, Points, floats, straight_line
from reportgen.report.charts.scatter import MOST_POINTS, cloud, jittered, level_means, point_pen, scatter, with_marks
from reportgen.report.charts.sequence import ResidualSeries
from reportgen.report.charts.summaries import smooth
from reportgen.report.charts.view import Variable, View
from reportgen.results.checks import Check
from reportgen.results.groups import GroupEffects

_MOST_GROUPS = 4
_SUPPLE = 0.6  # the usual smoother is stiff so as not to invent a pattern; here one is known
_SOUND = "In a sound model, "
_LEVEL = _SOUND + "the points scatter evenly about zero, and the dark line, their running average, stays near it."
_EVEN = _SOUND + "the dark limits, which hold about 95% of the rows, stay equally far apart from side to side."
_FLAT = _SOUND + "the lines are all about flat, and tilt only as far as chance would make them."
_BINNED = _SOUND + "about 95% of the points lie in the grey, and they follow no pattern."
_NO_ROWS_APART = "Diamonds mark the rows to look up. " + _SOUND


def cause_charts(view: View, series: ResidualSeries | None) -> Iterator[Chart]:
    checks = view.analysis.checks
    for name in view.analysis.causes:
        check, key = checks[name], f"cause-{name}"
        if found := _evidence(view, check, series):
            yield Chart(key, name, check.headline, found[0], LARGE, check.summary, found[1])
        elif effects := _effects_of(view, check):
            yield replace(of_groups(view, effects, key), section=name, finding=check.summary)


def _effects_of(view: View, check: Check) -> GroupEffects | None:
    """Those of the grouping that the check is about."""
    named = [set(check.variables), set(check.variables) - set(view.analysis.predictors)]
    return next((each for each in view.group_effects if set(each.group.split(":")) in named), None)


def _evidence(view: View, check: Check, series: ResidualSeries | None) -> tuple[Plot, str] | None:
    """With its caption. None where the groups' own effects show it best."""
    chance, expected = view.analysis.family.response == "chance", generalised.shows_counts(view)
    match check.pattern:
        case "separation":
            plot = generalised.outcomes(view, _separating(view, check), LARGE)
            return plot, _SOUND + "no stretch of the plot has only one outcome."
        case "few_groups" | "singular" | "far_group":
            if _effects_of(view, check) is None and (groups := view.variable(check.variables[0])).axis.levels:
                return residuals.by_cluster(
                    view, groups
                ), "Groups that really differ would have means outside the grey band."
            return None
        case "between_groups":
            effects = _effects_of(view, check)
            between = grouped.against_means(view, _along(view, check), effects) if effects else None
            return (between, _SOUND + "the dots have no tilt, and the dark line lies flat.") if between else None
        case "own_slopes":
            by = check.variables[-1]
            codes = np.unique(view.analysis.observations.variables[by].values, return_inverse=True)[1]
            return grouped.own_lines(view, _along(view, check), codes, view.names.prose(by)), _FLAT
        case "within_levels" if (unit := view.analysis.observations.unit) and view.analysis.predictors:
            x = view.variable(view.analysis.predictors[0])
            return grouped.own_lines(view, x, unit.values, "group"), _FLAT
        case "few_events":
            return generalised.outcomes(
                view, view.fitted, LARGE
            ), _SOUND + "each outcome has several rows for every term."
        case "zeros" if expected is not None:
            return generalised.rootogram(
                view, expected
            ), _SOUND + "every bar ends near zero. One that hangs below it is a count that is too common."
        case "dispersion" | "zeros":
            return _spread_of_family(
                view
            ), _SOUND + "about 95% of the rows lie between the dashes, and the dark limits keep close to them."
        case "codes" if chance:
            return generalised.binned_residuals(view, _as_levels(_along(view, check))), _BINNED
        case "interaction" | "bows" if len(check.variables) == 2:
            plot = _interaction(view, *check.variables, curved=check.pattern == "bows")
            return plot, _SOUND + "every group stays near zero from side to side."
        case "codes":
            plot = residuals.residuals_along(view, "Residuals, and their means", _as_levels(_along(view, check)), LARGE)
            return plot, _SOUND + "the mean at every value lies near zero."
        case "rows":
            return _odd_rows(view, view.fitted), _NO_ROWS_APART + "no row stands far above or below the others."
        case "remote_rows":
            return _remote_rows(view), _NO_ROWS_APART + "a row that lies far out to the side still lies near zero."
        case "sole_row":
            return _own_weight(view), _NO_ROWS_APART + "no row comes near 1, where it alone sets its fitted value."
        case "fan" | "bulge" | "group_spread":
            return residuals.spread_along(view, _along(view, check), LARGE), _EVEN
        case "weights" if (weights := view.analysis.observations.weights) is not None:
            return residuals.spread_along(view, Variable(Axis("Weight", "log"), np.log10(weights)), LARGE), _EVEN
        case "serial" if series and series.readable:
            return series.sequence(LARGE), _SOUND + "the line crosses zero at random, in neither runs nor a zigzag."
        case "serial" if series:
            return series.against_previous(LARGE), _SOUND + "the cloud has no tilt, and the dark line lies flat."
        case "clustered":
            return residuals.by_cluster(
                view, view.cluster
            ), _SOUND + "nearly every cluster’s mean lies within the grey band."
        case "skew" | "bands" | "binary":
            return residuals.histogram(view), _SOUND + "the bars follow the curve, and fall away alike on both sides."
        case "tails":
            return residuals.normal_quantiles(view), _SOUND + "the points follow the line and stay in the grey band."
        case "near_dependence" | "exact_dependence":
            return _dependence(view, check.variables)
    return residuals.course(view, _along(view, check), LARGE, _SUPPLE), _BINNED if chance else _LEVEL


def _separating(view: View, check: Check) -> Variable:
    return view.variable(check.variables[0]) if len(check.variables) == 1 else view.fitted


def _spread_of_family(view: View) -> Plot:
    ends = floats(*view.fitted.range, np.nan, *view.fitted.range)
    allowed = Line(ends, floats(2, 2, np.nan, -2, -2), replace(GUIDE, weight=1))
    return with_marks(residuals.spread_along(view, view.fitted, LARGE), allowed)


def _along(view: View, check: Check) -> Variable:
    return view.variable(check.variables[0]) if check.variables else view.fitted


def _as_levels(x: Variable) -> Variable:
    values, codes = np.unique(x.values, return_inverse=True)
    return Variable(Axis(x.axis.label, "levels", tuple(number(value, 6) for value in values)), codes.astype(float))


def _odd_rows(view: View, x: Variable) -> Plot:
    """Measured from the fit without them where there is one, since rows at fault pull the fit towards themselves."""
    rows = view.analysis.observations
    if rows.fitted_without is None or not view.analysis.family.linear:
        return replace(scatter(view, "Each row’s distance from the fit", x, view.residual, LARGE), baseline=0)
    distance = Variable(view.in_response_units("Residual"), np.nan_to_num(rows.observed - rows.fitted_without))
    return replace(scatter(view, "Each row’s distance from the fit to the other rows", x, distance, LARGE), baseline=0)


def _remote_rows(view: View) -> Plot:
    if len(view.analysis.predictors) == 1:
        return _odd_rows(view, view.variable(view.analysis.predictors[0]))
    axis = Axis("Leverage: how unusual the row’s predictors are")
    return _odd_rows(view, Variable(axis, view.analysis.observations.leverage))


def _own_weight(view: View) -> Plot:
    rows = view.analysis.observations
    x, y = Variable(Axis("Row", "count"), rows.rows.astype(float)), Variable(Axis("Leverage"), rows.leverage)
    return replace(scatter(view, "How far each row sets its own fitted value", x, y, LARGE), baseline=0)


def _interaction(view: View, first: str, second: str, *, curved: bool) -> Plot:
    """Residuals along one variable, in groups made by the other: the factor, if there is one."""
    x, by = view.variable(first), view.variable(second)
    if len(x.axis.levels) and (not by.axis.levels or len(x.axis.levels) < len(by.axis.levels)):
        x, by, second = by, x, first
    groups, y = _groups(by, view.names.prose(second)), view.residual
    plot = replace(scatter(view, f"Residuals, by {view.names.prose(second)}", x, y, LARGE), baseline=0)
    across, faint = jittered(x).values, point_pen(view.size)
    points: list[Mark] = []
    trends: list[Mark] = []
    legend = []
    for place, ((name, members), pen) in enumerate(zip(groups.items(), SERIES, strict=False)):
        points.append(Points(across[members], y.values[members], replace(pen, weight=faint.weight, opacity=0.6)))
        if x.axis.levels:
            offset = 0.12 * (place - (len(groups) - 1) / 2)
            trends += level_means(x.axis, x.values[members], y.values[members], pen, offset)
        elif curved and (course := smooth(x.values[members], y.values[members], _SUPPLE)):
            trends.append(Line(course.x, course.y, replace(pen, weight=1.5)))
        else:
            trends.append(Line(*straight_line(x.values[members], y.values[members]), replace(pen, weight=1.5)))
        legend.append((name, (Points if x.axis.levels else Line)(floats(), floats(), pen)))
    if (
        view.analysis.family.response == "chance"
    ):  # a single yes or no says so little that the rows would only hide the trends
        plot, trends = (
            replace(plot, marks=(Points(floats(), floats()),), labels=()),
            [replace(each, cropped=False) if isinstance(each, Line) else each for each in trends],
        )
    elif view.size <= MOST_POINTS:
        plot = replace(plot, marks=(*points, plot.marks[-1]))
    return replace(with_marks(plot, *trends), legend=tuple(legend))


def _groups(by: Variable, label: str) -> dict[str, Mask]:
    if by.axis.levels:
        sizes = np.bincount(by.values.astype(np.intp))
        largest = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_GROUPS])
        return {by.axis.levels[level]: by.values == level for level in largest}
    middle = np.median(by.values)
    lower = by.values <= middle if middle < by.range.high else by.values < middle
    return {f"Lower {label}": lower, f"Higher {label}": ~lower}


def _dependence(view: View, members: tuple[str, ...]) -> tuple[Plot, str]:
    """One member against what the others predict for it; the heatmap where they are not plain numbers."""
    variables = [view.variable(name) for name in members]
    terms = {coefficient.term for coefficient in view.analysis.coefficients}
    plain = all(name in terms or each.axis.kind == "log" for name, each in zip(members, variables, strict=True))
    if len(members) < 2 or not plain:
        if len(view.correlated) < 2:  # a constant has no correlation
            x = variables[0] if variables else view.fitted
            return residuals.residuals_along(view, "Residuals", x, LARGE), _SOUND + "every predictor varies."
        return residuals.correlations(view, LARGE), _SOUND + "no term follows from the others, and the cells are pale."
    *others, last = variables
    x, name = others[0], "One predictor against the other"
    if len(others) > 1:
        columns = np.column_stack([(each.values - each.values.mean()) / (each.values.std() or 1) for each in others])
        weights = np.linalg.lstsq(columns[view.sample], last.values[view.sample] - last.values.mean())[0]
        rest = listed([view.names.prose(member) for member in members[:-1]], 4)
        x = Variable(replace(last.axis, label=f"As predicted from {rest}"), last.values.mean() + columns @ weights)
        name = "One predictor against the best combination of the others"
    marks = (Line(*straight_line(x.values, last.values), replace(DARK, weight=0.6)), *cloud(x, last, LARGE))
    return Plot(name, x.axis, last.axis, marks), _SOUND + "the points form a broad cloud, and not a line."
