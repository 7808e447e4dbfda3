"""Effects against statsmodels, and the sentences that tell them."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import stats

from reportgen.core.errors import ReportgenError
from reportgen.effects.effects import effects
from reportgen.effects.predictions import predict
from reportgen.effects.sentences import Units
from reportgen.models.fitting import fit_model
from reportgen.results.estimates import Contrast
from tests.formula.tables import names, sample, table

N = 200
rng = np.random.default_rng(0)
DATA = {
    "spend": rng.uniform(900, 9000, N),
    "age": rng.integers(20, 70, N),
    "noise": rng.normal(size=N),
    "promo": rng.integers(0, 2, N),
    "region": rng.choice(["North", "South", "West"], N),
    "store": rng.integers(0, 40, N),
    "day": np.datetime64("2020-01-01") + rng.integers(0, 1500, N),
}
ERROR = rng.normal(size=N)
DATA["orders"] = 300 + 0.04 * DATA["spend"] + 50 * (DATA["region"] == "South") + 30 * DATA["promo"] + 20 * ERROR
DATA["arch"] = 100 - (DATA["age"] - 45) ** 2 / 10 + ERROR
DATA["fan"] = DATA["spend"] / 1000 * np.where(DATA["region"] == "West", -2, 3) + ERROR
NAMES = names(spend={"label": "Ad spend", "unit": "$"}, age={"label": "Age", "unit": "years"})


def effect(formula, variable, data=DATA, like=None, **keys):
    (found,) = effects(fit_model(sample(formula, data, NAMES, **keys)), NAMES, [variable], like)
    return found


def reference(formula, combination, **options):
    """statsmodels' estimate and interval for a combination of coefficients."""
    fit = smf.ols(formula, pd.DataFrame(DATA)).fit(use_t=True, **options)
    test = fit.t_test([combination.get(term, 0) for term in fit.params.index])
    return np.array([test.effect[0], *test.conf_int()[0]])


def figures(contrast):
    return [contrast.estimate, contrast.low, contrast.high]


def test_a_slope_is_told_for_a_natural_step_in_the_columns_own_words():
    found = effect("orders ~ spend", "spend", errors="HC3")
    expected = reference("orders ~ spend", {"spend": 1000}, cov_type="HC3")
    assert figures(found.contrasts[0]) == pytest.approx(expected)
    told = "Each extra $1,000 of ad spend goes with an increase of {:.1f} in orders (between {:.1f} and {:.1f})."
    assert found.shape == "line" and found.sentence == told.format(*expected)


@pytest.mark.parametrize("log", ["log", "log2", "log10"])
def test_logs_on_both_sides_give_percentages_whatever_the_base(log):
    (contrast,) = effect(f"{log}(orders) ~ {log}(spend)", "spend").contrasts
    elasticity = reference("np.log(orders) ~ np.log(spend)", {"np.log(spend)": 1})
    assert contrast.relative and contrast.change == "each rise of 10% in ad spend"
    assert figures(contrast) == pytest.approx(100 * (1.1**elasticity - 1))


@pytest.mark.parametrize("formula", ["scale(orders) ~ center(spend)", "I(-orders / 9) ~ poly(spend, 1)"])
def test_rescaling_either_side_changes_no_word(formula):
    assert effect(formula, "spend").sentence == effect("orders ~ spend", "spend").sentence


@pytest.mark.parametrize("response", ["sqrt(orders)", "I(1/orders)", "log(orders + 1)"])
def test_other_transformations_are_told_on_the_responses_own_scale(response):
    found = effect(f"{response} ~ spend", "spend")
    (curve,) = found.curves
    climbs = np.diff(curve.estimate[list(found.landmarks.values())])
    assert [contrast.estimate for contrast in found.contrasts] == pytest.approx(climbs) and 90 < min(climbs) < 150
    assert "each" not in found.sentence.lower() and "%" not in found.sentence and (curve.low < curve.estimate).all()


def test_the_range_of_a_change_on_a_bent_scale_is_that_of_simulated_coefficients():
    data = DATA | {"steep": np.expm1(DATA["spend"] / 2000 + ERROR + 3)}
    fit = smf.ols("np.log1p(steep) ~ spend", pd.DataFrame(data)).fit()
    draws = stats.multivariate_t(fit.params, fit.cov_params(), df=fit.df_resid, seed=0).rvs(100_000)
    for contrast in effect("log1p(steep) ~ spend", "spend", data).contrasts:
        start, end = (float(text.replace(",", "")) for text in re.findall(r"\$([\d,]+)", contrast.change))
        limits = np.quantile(np.expm1(draws @ [1, end]) - np.expm1(draws @ [1, start]), [0.025, 0.975])
        assert [contrast.low, contrast.high] == pytest.approx(limits, abs=0.05 * np.ptp(limits))


@pytest.mark.parametrize(
    ("term", "change", "step"),
    [
        ("I(spend / age)", "each extra 100 units of spend / age", 100),
        ("log(spend / age)", "each rise of 10% in spend / age", np.log(1.1)),
        ("I(age > 40)", "meeting the condition “age > 40”", 1),
    ],
)
def test_columns_that_enter_only_together_are_told_as_one(term, change, step):
    (found,) = effects(fit_model(sample(f"orders ~ {term}", DATA, NAMES)), NAMES, ["age", "spend"])
    fit = smf.ols(f"orders ~ {term.replace('log', 'np.log')}", pd.DataFrame(DATA)).fit()
    (contrast,) = found.contrasts
    assert contrast.change == change
    assert figures(contrast) == pytest.approx(step * np.array([fit.params.iloc[1], *fit.conf_int().iloc[1]]))


def test_ratios_that_share_a_deflator_are_each_told_as_one():
    data = DATA | {"cpi": np.resize([1.0, 1.5], N)}
    fit = fit_model(sample("orders ~ log(spend / cpi) + log(age / cpi)", data, NAMES))
    assert [each.variable for each in effects(fit, NAMES, ["cpi", "spend", "age"])] == ["spend / cpi", "age / cpi"]


def test_a_column_that_also_stands_alone_is_told_by_itself():
    assert effect("orders ~ age + I(spend / age)", "spend").moderator == "age"


def test_levels_that_differ_from_one_another_but_not_from_the_reference_are_told():
    data = DATA | {
        "apart": ERROR - ERROR.mean() + np.select([DATA["region"] == "South", DATA["region"] == "West"], [1, -1])
    }
    data["region"] = np.where((DATA["region"] == "North") & (np.arange(N) > 8), "South", DATA["region"])
    data["apart"] = np.where(data["region"] == "North", 0, data["apart"])
    assert (
        "Region “South” rather than “West” goes with an increase" in effect("apart ~ region", "region", data).sentence
    )


def test_an_effect_that_is_clear_only_on_average_is_told():
    data = {"a": np.arange(64) % 2, "b": np.array(list("pqrs")).repeat(16)}
    data["y"] = 0.7 * data["a"] + np.tile([1, 1, -1, -1], 16)
    assert (
        "Averaged over b, a move in a from 0 to 1 goes with an increase of 0.7"
        in effect("y ~ a * b", "a", data).sentence
    )


def test_whether_an_effect_varies_is_judged_by_the_f_test():
    outcomes = set()
    for size in np.linspace(0, 0.3, 12):
        data = DATA | {"y": ERROR + size * DATA["spend"] / 1000 * (DATA["region"] == "West")}
        small, large = (smf.ols(f"y ~ spend {sign} region", pd.DataFrame(data)).fit() for sign in "+*")
        clear = large.compare_f_test(small)[1] < 0.05
        assert ("varies with" in effect("y ~ spend * region", "spend", data).sentence) == clear
        outcomes.add(clear)
    assert len(outcomes) == 2


def test_groups_are_compared_only_where_each_has_rows():
    data = DATA | {"age": np.where(DATA["promo"], DATA["age"].clip(40), DATA["age"].clip(max=55))}
    conditions = [each.condition for each in effect("orders ~ promo * age", "promo", data).contrasts]
    assert conditions[0] == "where age is 40 years" and conditions[-1] == "where age is 55 years"


def test_a_factor_is_told_against_its_reference_however_it_is_coded():
    found = effect("orders ~ 0 + region + spend", "region")
    assert figures(found.contrasts[0]) == pytest.approx(reference("orders ~ region + spend", {"region[T.South]": 1}))
    assert re.search(
        r"[Rr]egion “South” rather than “North” goes with an increase .* “West” .* with no clear", found.sentence
    )


def test_of_many_levels_the_extremes_are_told():
    found = effect("orders ~ C(store)", "store")
    assert len(found.grid) == 40 and "the highest and the lowest of 39 contrasts" in found.sentence
    many = effect("orders ~ C(store)", "store", DATA | {"store": np.arange(N) % 80})
    assert "Only 60 of its 80 levels" in many.sentence and "Only" not in found.sentence


@pytest.mark.parametrize(
    ("response", "event"), [("promo", "promo is 1"), ('I(region == "South")', "region is “South”")]
)
def test_a_yes_or_no_response_is_told_as_a_chance(response, event):
    found = effect(f"{response} ~ orders + spend", "orders")
    points = re.search(rf"of ([\d.]+) percentage points in the chance that {event} ", found.sentence)[1]
    assert float(points) == pytest.approx(100 * found.contrasts[0].estimate, rel=0.03)


@pytest.mark.parametrize(
    "variable, change",
    [
        ("promo", "a move in promo from 0 to 1"),
        ("day", "each year that passes"),
        ("age", "each extra 10 years of age"),
        ("noise", "each extra unit of noise"),
    ],
)
def test_steps_suit_the_column(variable, change):
    assert effect(f"orders ~ {variable}", variable).contrasts[0].change == change


@pytest.mark.parametrize("terms", ["age + I(age^2)", "poly(age, 2)", "bs(age, df=4)"])
def test_a_curve_is_split_at_its_peak_and_never_told_as_one_slope(terms):
    found = effect(f"arch ~ {terms}", "age")
    rise, fall = found.contrasts
    assert rise.low > 0 > fall.high and re.search(r"to 4[456] years$", rise.change)
    assert "not a straight line" in found.sentence and "each extra" not in found.sentence


def test_an_interaction_is_told_for_each_level():
    found = effect("fan ~ spend * region", "spend")
    west = reference("fan ~ spend * region", {"spend": 1000, "spend:region[T.West]": 1000})
    assert found.contrasts[2].condition == "where region is “West”" and figures(found.contrasts[2]) == pytest.approx(
        west
    )
    assert [curve.label for curve in found.curves] == ["North", "South", "West"]
    assert "varies with region" in found.sentence and "other predictors" not in found.sentence
    assert "may vary with noise" in effect("orders ~ spend * noise", "spend").sentence


def test_an_effect_that_is_nowhere_clear_is_told_with_its_ranges():
    found = effect("orders ~ spend + noise * region", "noise", DATA | {"noise": np.cos(np.arange(N))})
    told = re.findall(r"no clear difference in orders \(anywhere from −([\d.]+) to \+([\d.]+)\)", found.sentence)
    ends = [[-each.low, each.high] for each in found.contrasts]
    assert len(ends) == 3 and np.array(told, float) == pytest.approx(np.array(ends), abs=0.5)


def test_a_weak_curve_is_judged_over_its_whole_range():
    found = effect("weak ~ poly(age, 2)", "age", DATA | {"weak": ERROR + 0.012 * DATA["age"]})
    (whole,) = found.contrasts
    assert re.search(r"from 2\d to 6\d years", whole.change)


def test_a_sum_inside_a_term_is_no_interaction():
    assert effect("orders ~ I(scale(spend) + scale(age))", "spend").moderator is None


def test_aliased_terms_get_no_number_of_their_own():
    data = DATA | {"cents": 100 * DATA["spend"]}
    assert "includes the part of a term" in effect("orders ~ spend + cents", "spend", data).sentence
    assert effect("orders ~ spend + cents", "cents", data).contrasts == ()


def test_a_fit_without_standard_errors_claims_no_range():
    sentence = effect("orders ~ spend", "spend", method="ransac").sentence
    assert "bulk of the rows" in sentence and "no range" in sentence and "between" not in sentence


def test_a_perfect_fit_tells_no_rounding():
    data = DATA | {"exact": 5 + 0.3 * DATA["spend"]}
    assert effect("exact ~ spend + age", "spend", data).sentence.endswith("an increase of 300 in exact.")
    assert effect("exact ~ spend + age", "age", data).sentence.endswith("no difference in exact.")


def test_a_remedy_keeps_the_models_own_steps():
    data = DATA | {"spend": np.append([3e6] * 9, DATA["spend"][9:])}
    odd = tuple(range(1, 10))
    own = effect("orders ~ spend", "spend", data).contrasts[0].change
    assert effect("orders ~ spend", "spend", data, omit=odd).contrasts[0].change != own
    assert effect("orders ~ spend", "spend", data, sample("orders ~ spend", data), omit=odd).contrasts[0].change == own


@pytest.mark.parametrize(
    "numbers, unit, words",
    [
        ((41.26, 35.1, 47.4), None, "an increase of 41 (between 35 and 47)"),
        ((-1.59, -2.61, -0.57), "%", "a decrease of 1.6 percentage points (between 0.6 and 2.6)"),
        ((12345.6, 9876.5, 14814.7), "$", "an increase of $12,300 (between $9,900 and $14,800)"),
        ((2.5, 1.2, 3.8), "$", "an increase of $2.50 (between $1.20 and $3.80)"),
        ((5, 0.2, 19.8), None, "an increase of 5.0 (between 0.2 and 19.8)"),
        ((2, -3.2, 7.2), "kg", "no clear difference (anywhere from −3 to +7)"),
        ((5, 2, np.inf), "kg", "an increase of 5.00 kg (at least 2.00)"),
        ((5.4321, np.nan, np.nan), "kg", "an increase of 5.43 kg"),
    ],
)
def test_digits_follow_the_uncertainty(numbers, unit, words):
    assert Units(names(y={"unit": unit}), "y").amount(Contrast("", "", *numbers, relative=False)) == words


def test_span():
    assert Units(NAMES, "spend").span(Contrast("", "", -41, -51.2, -30.8, relative=True)) == "31% to 51%"


RESPONSES = ["orders", "log(orders)", "I(1/orders)", "sqrt(arch)", "I(fan - arch)", "log(orders / age)", "promo"]
PARTS = [
    *DATA.keys() - {"orders", "arch", "fan", "store"},
    "log(spend)",
    "poly(age, 3)",
    "bs(day, df=4)",
    "C(age > 40)",
]
PARTS += ["I(2 * spend)", "I(1 / noise)", "I(spend / age)", 'I(region == "West")', "C(promo)", "C(store)", "store"]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(RESPONSES),
    st.lists(st.tuples(st.sampled_from("+*:"), st.sampled_from(sorted(PARTS))), min_size=1, max_size=3),
    st.sampled_from(["", "0 + "]),
    st.sampled_from([None, 'region == "West"', "age < 28", "promo == 1 and store < 9"]),
    st.sampled_from([{}, {"weights": "spend"}, {"method": "huber"}, {"errors": "HC3"}]),
)
def test_any_model_is_told_in_whole_sentences_and_predicts_its_own_rows(response, parts, start, where, keys):
    formula = f"{response} ~ {start}{' '.join(map(' '.join, parts))[2:]}"
    try:
        fit = fit_model(sample(formula, DATA, NAMES, where=where, **keys))
    except ReportgenError:
        assume(False)
    for found in effects(fit, NAMES, list(fit.sample.variables)):
        assert re.fullmatch(r"[A-Z].*\.", found.sentence) and not re.search(r"nan|inf|–|\de-|\(\)", found.sentence)
        assert not any(c.low > c.estimate or c.estimate > c.high for c in found.contrasts)
        assert all(len(curve.estimate) == len(found.grid) for curve in found.curves)
    predicted = predict(fit, table(DATA), NAMES)
    own = fit.sample.rows - 1
    assert not {"extrapolation", "unseen_level"} & {flag for row in own for flag in predicted.flags[row]}
    assert all(note for note, value in zip(predicted.notes, predicted.estimate, strict=True) if np.isnan(value))
