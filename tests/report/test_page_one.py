"""Page 1: the question, the answer and how firm it is, with one figure for one thing."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from reportgen.report.blocks import Banner, Heading, Paragraph, Strip, TextTable
from reportgen.report.charts.selection import charts
from reportgen.report.content import model_content

COLUMNS = {
    "pay": {"label": "Pay", "unit": "$"},
    "sex": {"reference": "m", "levels": {"f": "women", "m": "men"}},
    "years": {"label": "Experience", "unit": "years"},
}


@pytest.fixture(scope="module")
def staff():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"sex": np.resize(["m", "m", "f"], 300), "noise": rng.normal(0, 0.1, 300)})
    frame["years"] = (rng.uniform(2, 30, 300) + 5 * (frame.sex == "m")).round()
    return frame.assign(pay=(40_000 * np.exp(0.02 * frame.years - 0.08 * (frame.sex == "f") + frame.noise)).round())


def gap(frame, controls):
    """How much less women earn, in percent: the estimate, the least and the most."""
    fit = smf.ols(f"np.log(pay) ~ women{controls}", frame.assign(women=1.0 * (frame.sex == "f"))).fit()
    return -100 * np.expm1([fit.params.women, *fit.conf_int().loc["women"][::-1]])


def answer_of(built):
    [headline] = model_content(built.results[0]).answer.headlines
    return headline.sentence.text, headline.banner


def test_the_question_leads_and_then_the_answer_its_firmness_a_chart_and_a_table(build, staff):
    model = {"formula": "log(pay) ~ sex + years", "focus": "sex", "question": "Are women paid less?"}
    question, answer, banner, *rest = blocks = build(staff, [model], columns=COLUMNS).parts.summary
    assert [type(block) for block in blocks[:5]] == [Heading, Paragraph, Banner, Strip, TextTable]
    assert question.text == "Are women paid less?"
    assert answer.text == (
        "On average, pay is {:.1f}% lower for women than for men, after allowing for experience "
        "(95% range: {:.1f}% to {:.1f}%).".format(*gap(staff, " + years"))
    )
    assert banner.mark == "firm" and "100 rows for women and 200 for men" in banner.text
    assert [row.name for row in rest[1].rows] == ["Each extra 10 years of experience"]
    assert "do not show that one thing causes another" in rest[-1].text


def test_several_models_are_one_ladder_that_the_fullest_leads(build, staff):
    formulas = {"Same experience": "log(pay) ~ sex + years", "Raw": "log(pay) ~ sex"}
    built = build(staff, [{"name": k, "formula": v, "focus": "sex"} for k, v in formulas.items()], columns=COLUMNS)
    answer, _, ladder, *_ = built.parts.summary
    assert [row.name for row in ladder.rows] == [*formulas]
    expected = [-gap(staff, controls)[0] for controls in (" + years", "")]
    assert [float(row.cells[0][:-1].replace("−", "-")) for row in ladder.rows] == pytest.approx(expected, abs=0.06)
    assert f"is {ladder.rows[0].cells[0][1:]} lower" in answer.text


def test_a_ladder_of_another_effect_than_the_headlines_says_so(build, staff):
    built = build(staff, [{"formula": "log(pay) ~ sex"}, {"formula": "log(pay) ~ sex + years"}], columns=COLUMNS)
    answer, _, lead_in, ladder, *_ = built.parts.summary
    assert "years of experience" in answer.text and "women" in ladder.head[0]
    assert lead_in.text.startswith("Not every model has that effect")


def test_the_sentence_the_table_and_the_plot_give_one_figure(build, shops):
    frame = shops.assign(bent=shops.sound + (shops.spend - 3) ** 2)
    built = build(frame, [{"formula": "bent ~ spend", "focus": "spend"}])
    [result], (text, _) = built.results, answer_of(built)
    estimate, low, high = re.search(r"is (\S+) higher .* range: (\S+) to (\S+)\)", text).groups()
    assert model_content(result).answer.effects.rows[0].cells == (f"+{estimate}", f"+{low} to +{high}")
    plot = next(chart.plot for chart in charts(result) if chart.section == "holds")
    assert [note for name, note in zip(plot.x.levels, plot.notes, strict=True) if "answer" in name] == [f"+{estimate}"]
    assert result.analysis.lead and float(estimate) == pytest.approx(result.analysis.answers[0].estimate, abs=0.05)


def test_an_answer_that_sound_fits_disagree_on_is_fragile_and_says_how_many(build, shops):
    rng, banners = np.random.default_rng(0), {}
    noise = rng.normal(size=150)
    noise -= np.polyval(np.polyfit(shops.spend, noise, 1), shops.spend)
    for slope in np.linspace(0.05, 0.085, 8):
        built = build(shops.assign(y=noise + slope * shops.spend), [{"formula": "y ~ spend", "focus": "spend"}])
        [answer], (_, banner) = built.results[0].analysis.answers, answer_of(built)
        clear = [each.low > 0 for each in answer.alternatives if each.counted]
        assert (banner.mark == "fragile") == (0 < sum(clear) < len(clear))
        assert (f"clear in {sum(clear)} of the {len(clear)} ways" in banner.text) == (banner.mark == "fragile")
        banners[banner.mark] = banner
    assert banners.keys() == {"firm", "fragile"}


def test_how_far_the_fits_differ_is_told_in_the_answers_own_unit(build, shops):
    built = build(shops.assign(y=1 * (shops.sound > 90)), [{"formula": "y ~ spend"}])
    [answer], (text, banner) = built.results[0].analysis.answers, answer_of(built)
    ends = re.search(r"anywhere from (\S+) percentage points to (\S+) percentage points", banner.text).groups()
    points = [100 * each.estimate for each in answer.alternatives if each.counted]
    assert [*map(float, ends)] == pytest.approx([min(points), max(points)], abs=0.05) and "percentage points" in text


@pytest.mark.parametrize(("rows", "mark"), [(400, "firm"), (90, "warn")])
def test_a_skew_that_spares_the_effect_casts_no_doubt_on_the_answer(build, rows, mark):
    rng = np.random.default_rng(1)
    errors = rng.permutation(stats.gamma(1.5).ppf((np.arange(rows) + 0.5) / rows))
    frame = pd.DataFrame({"x": rng.uniform(-4, 4, rows)}).assign(y=lambda d: d.x + errors - 3)
    built = build(frame, [{"formula": "y ~ x", "answer": "fitted"}])
    notes = {note.lead for note in model_content(built.results[0]).answer.notes}
    assert built.results[0].analysis.causes == ("normality",) and answer_of(built)[1].mark == mark
    assert ("For single cases" in notes, "What to do" in notes) == (mark == "firm", mark == "warn")


def test_rows_that_the_answer_leaves_out_are_named_with_both_figures(faulty, shops):
    text, banner = answer_of(faulty)
    without, whole = (smf.ols("slip ~ spend + region", rows).fit().params.spend for rows in (shops.drop(7), shops))
    assert f"is {without:.2f} higher" in text
    assert "leaves out Shop 7" in banner.text and f"was {whole:.1f} higher" in banner.text


@pytest.mark.parametrize(
    ("shape", "course"),
    [
        (lambda x: -((x - 5) ** 2), "first rises and then falls"),
        (lambda x: 8 * np.sin(x), "rises and falls more than once"),
    ],
)
def test_a_link_that_turns_is_told_by_its_course_and_judged_by_it(build, shops, shape, course):
    frame = shops.assign(y=shape(shops.spend) + np.random.default_rng(0).normal(size=150))
    text, banner = answer_of(build(frame, [{"formula": "y ~ bs(spend, df=6)", "focus": "spend"}]))
    assert text.startswith(f"Across the range of spend, y {course}.") and "change of direction is clear" in banner.text


def test_a_repair_does_not_repeat_its_fault(build, shops):
    frame = shops.assign(y=shops.sound + 4 * shops.spend * (shops.region == "south"))
    [note] = model_content(build(frame, [{"formula": "y ~ spend + region"}]).results[0]).answer.notes
    assert note.text.startswith("The effect of spend depends on region. So we chose to allow for that.")


@pytest.mark.parametrize(("design", "causal"), [("observed", False), ("experiment", True)])
def test_only_an_experiment_speaks_of_a_cause(build, shops, design, causal):
    built = build(shops, [{"formula": "sound ~ spend", "focus": "spend", "design": design}])
    page = " ".join(block.text for block in built.parts.summary if isinstance(block, Paragraph))
    assert ["raises sound" in page, "These are associations" not in page, "explain this away" not in page] == [
        causal
    ] * 3


def test_effects_that_would_push_the_notes_off_page_one_follow_later(build):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(1, 9, (300, 12))).add_prefix("predictor_number_").round(1)
    case = frame.iloc[0].to_dict()
    frame["y"] = frame.sum(axis=1) + rng.normal(0, frame.predictor_number_0)
    built = build(frame, [{"formula": "y ~ .", "predict": [case]}], author="The analytics team")
    assert "What we did about it" in built.pages[0] and "19 times in 20" in built.pages[0]
    assert all(name in " ".join(built.pages[:2]) for name in case) and "Further effects" in built.pages[1]


def test_a_client_gets_the_answers_the_data_and_the_predictions_and_no_more(build, shops):
    model = {"formula": "fan ~ spend + region", "predict": [{"spend": k, "region": "north"} for k in range(2, 8)]}
    client, analyst = (build(shops, [model], output={"audience": each}) for each in ("client", "analyst"))
    said = [
        [block.text for block in each.parts.summary if isinstance(block, Paragraph | Banner)]
        for each in (client, analyst)
    ]
    assert said[0] == said[1]
    assert "The data" in client.html and "Predicted fan" in client.html and len(client.pages) == 2
    for technical in ("formula:", "Breusch", "Std. error", "Residuals"):
        assert technical in analyst.html and technical not in client.html
