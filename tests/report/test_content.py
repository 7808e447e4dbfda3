import pickle
import re
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest
import statsmodels.formula.api as smf
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from reportgen.analysis.analyse import analyse
from reportgen.analysis.inputs import frame_input
from reportgen.formats.png.painting import paint
from reportgen.report.charts.selection import charts
from reportgen.report.content import model_content
from reportgen.report.outline import outline
from reportgen.results.history import Change, History


def findings(result):
    return {finding.lead: finding.text for finding in model_content(result).findings}


def headline(result):
    return model_content(result).answer.headlines[0].sentence.text


def predicted(result):
    """The first case's figures, and the table's caption."""
    table = model_content(result).details.predictions
    return [float(end) for cell in table.rows[0].cells for end in cell.split(" to ")], table.caption


def with_analysis(result, **changes):
    return replace(result, analysis=replace(result.analysis, **changes))


def test_page_one_tells_a_client_all_and_names_no_test(faulty):
    first = faulty.pages[0]
    for words in ("9 March 2026", "data.csv", "150 rows", "ad spend", "Shop 7", "What we did about it"):
        assert words in first
    assert "Do not rely on 1 of the 2 predictions" in first and "■ Ad spend: $40; region: south" in first
    assert not re.search(r"Breusch|Shapiro|Bonferroni|\bp ?[<=]|Std\. error", first)


def test_a_sound_model_gets_no_advice(sound):
    assert list(findings(sound.results[0])) == ["Firm answer"]


def test_it_says_so_when_no_remedy_helps(faulty):
    [result] = faulty.results
    useless = replace(result.analysis.remedies[0], causes_after=result.analysis.causes, mends=())
    said = findings(with_analysis(result, remedies=(useless,)))
    assert said["What to do"].startswith("No remedy") and "Do not rely on this yet" in said


def test_the_mended_answer_leads_with_the_first_beside_it(build, shops):
    [result] = build(shops, [{"formula": "fan ~ spend", "predict": [{"spend": 2}]}]).results
    weights = result.analysis.lead.model["weights"].replace("^", "**")
    fits = [smf.wls("fan ~ spend", shops, weights=each).fit() for each in (shops.eval(weights), 1)]
    now, was = ((fit.params.spend, *fit.conf_int().loc["spend"]) for fit in fits)
    assert "is {:.2f} higher for each extra unit of spend (95% range: {:.2f} to {:.2f})".format(*now) in headline(
        result
    )
    assert "the answer was {:.2f} higher ({:.2f} to {:.2f})".format(*was) in findings(result)["What we did about it"]


def test_a_lesser_cause_does_not_reassure_about_a_failing_model(build, shops):
    frame = shops.assign(bent=shops.fan + 3 * (shops.spend - 5) ** 2)
    [result] = build(frame, [{"formula": "bent ~ spend", "answer": "fitted"}]).results
    said = findings(result)
    assert result.verdict == "fail" and "bends" in said["What is wrong"] and "times as much" in said["What is wrong"]
    assert "conclusions stand" not in " ".join(said.values()) and "Do not rely on this yet" in said


def test_a_remedy_that_drops_a_predictor_is_advised_but_gives_no_answer(build, shops):
    frame = shops.assign(twin=shops.spend + (shops.index % 7) / 50)
    [result] = build(frame, [{"formula": "sound ~ spend + twin"}]).results
    assert re.match("Leave (twin|spend) out", findings(result)["What to do"])
    assert re.match("There is no clear link .* after allowing for (twin|spend)", headline(result))


def test_a_sound_verdict_owns_up_to_what_it_rests_on(build, shops):
    [robust] = build(shops, [{"formula": "slip ~ spend", "method": "mm"}], label="shop").results
    assert robust.verdict == "pass" and "Shop 7" in findings(robust)["Keep in mind"]
    [dated] = build(shops.assign(year=1850 + shops.index // 2), [{"formula": "sound ~ spend"}]).results
    assert "series by year" in findings(dated)["Keep in mind"]


def test_a_perfect_fit_or_few_rows_never_read_as_plainly_sound(build, shops):
    exact = build(shops.assign(total=3 + 2 * shops.spend), [{"formula": "total ~ spend"}]).pages[0]
    assert "Could not be checked" in exact and "Sound" not in exact and "no fault" not in exact
    [few] = build(shops.head(12), [{"formula": "sound ~ spend"}]).results
    content = model_content(few)
    assert (content.verdict, content.standing) == ("pass", "thin") and "only 12 rows" in content.brief


def test_a_sound_model_that_finds_nothing_says_so_at_once(build, shops):
    [result] = build(shops, [{"formula": "sound ~ region"}]).results
    assert result.analysis.fit.f_p > 0.05 and headline(result).startswith("There is no clear difference in sound")


def test_a_perfect_fit_shows_no_rounding_errors(build, shops):
    [result] = build(shops.assign(total=2 * shops.spend), [{"formula": "total ~ spend"}]).results
    details = model_content(result).details
    assert [row.cells[0] for row in details.coefficients.rows] == ["0", "2"]
    assert "e−" not in " ".join(details.measures.rows[0].cells)


@pytest.mark.parametrize(("offset", "noise", "exact"), [(0, 1e-11, True), (1e9, 1e-5, False), (0, 1e-7, False)])
def test_the_tables_the_plots_and_the_verdict_agree_on_an_exact_fit(shops, offset, noise, exact):
    frame = shops.assign(total=offset + 2 * shops.spend + noise * np.random.default_rng(0).normal(size=150))
    result = analyse(frame_input("total ~ spend", frame))
    content = model_content(result)
    slope = content.details.coefficients.rows[1]
    drawn = "qq" in [chart.key for chart in charts(result)]
    assert [content.standing == "unchecked", slope.cells[1] == "–", not drawn] == [exact] * 3


def test_page_one_says_which_rows_were_left_out_on_purpose(build, shops):
    model = {"formula": "sound ~ spend", "where": 'region == "north" and spend>=2', "omit": ["Shop 7", *range(20, 23)]}
    [result] = build(shops.assign(region="north", spend=shops.spend.clip(1.5)), [model], label="shop").results
    assert findings(result)["Keep in mind"] == (
        "The model covers only the rows where region is “north” and spend is at least 2. "
        "We chose beforehand to leave out Shop 7, row 20, row 21 and row 22."
    )


def test_an_intercept_alone_is_told_as_the_average(build, shops):
    [result] = build(shops, [{"formula": "sound ~ 1"}]).results
    told = re.search(r"average of sound is (\S+) \(95% range: (\S+) to (\S+)\)", headline(result))
    limits = stats.ttest_1samp(shops.sound, 0).confidence_interval()
    assert list(map(float, told.groups())) == pytest.approx([shops.sound.mean(), *limits], abs=0.05)


@pytest.mark.parametrize(
    ("errors", "figures", "words"), [("classical", 1, "No range is given"), ("HC3", 3, "for the average of many")]
)
def test_no_range_is_given_that_uneven_spread_undermines(build, shops, errors, figures, words):
    model = {"formula": "fan ~ spend", "errors": errors, "answer": "fitted", "predict": [{"spend": 2}]}
    told, caption = predicted(build(shops, [model]).results[0])
    assert len(told) == figures and words in caption


def test_predictions_come_from_the_fit_that_gives_the_answer(build, shops):
    frame = shops.assign(bent=shops.sound + 3 * (shops.spend - 5) ** 2)
    [result] = build(frame, [{"formula": "bent ~ spend", "predict": [{"spend": 5}]}]).results
    fit = smf.ols("bent ~ spend + I(spend**2)", frame).fit()
    expected = fit.get_prediction(frame[:1].assign(spend=5)).summary_frame().drop(columns="mean_se").iloc[0]
    assert predicted(result)[0] == pytest.approx(expected.tolist(), abs=0.06)


def test_a_curve_is_told_by_its_stretches_under_its_average(build, shops):
    frame = shops.assign(bent=shops.sound + 3 * (shops.spend - 5) ** 2)
    [result] = build(frame, [{"formula": "bent ~ spend"}]).results
    average, *stretches = model_content(result).answer.effects.rows
    assert "first falls and then rises" in headline(result) and f"is {average.cells[0][1:]} higher" in headline(result)
    assert len(stretches) == 2
    for row in stretches:
        ends = [float(end) for end in re.findall(r"[\d.]+", row.name)]
        [climb] = np.diff(np.polyval(np.polyfit(frame.spend, frame.bent, 2), ends))
        assert row.minor and float(row.cells[0].replace("−", "-")) == pytest.approx(climb, abs=0.06)


def test_page_one_holds_all_of_its_findings_and_the_fit(build, shops):
    models = [{"formula": "slip ~ poly(spend, 2) * region"}]
    for paper in ("A4", "Letter"):
        built = build(shops, models, title="A long title " * 7, style={"paper": paper})
        assert "These are associations" in built.pages[0] and "The fit" not in built.pages[1]


def test_a_few_predictions_are_told_on_page_one_and_more_after_it(build, shops):
    few, more = (build(shops, [{"formula": "sound ~ spend", "predict": [{"spend": 5}] * k}]) for k in (3, 4))
    assert few.results[0].analysis.predictions.estimate[0] == pytest.approx(predicted(few.results[0])[0][0], abs=0.05)
    assert ["Predicted sound" in each.pages[0] for each in (few, more)] == [True, False]
    assert ["Predicted sound" in " ".join(each.pages[1:]) for each in (few, more)] == [False, True]


def test_many_rows_left_out_reach_page_one(build, shops):
    def cautions(holes):
        frame = shops.assign(spend=shops.spend.where(shops.index >= holes))
        return findings(build(frame, [{"formula": "sound ~ spend"}]).results[0]).get("Keep in mind", "")

    assert "30 rows were left out" in cautions(30) and "20%" in cautions(30)
    assert "left out" not in cautions(2)


def test_changes_since_the_last_run_reach_page_one(sound):
    [result], then = sound.results, datetime(2026, 3, 2, tzinfo=UTC)
    moved = History(then, (Change("rows", "The rows fell by half."),), "The last model still predicts well.")
    assert findings(replace(result, history=moved))["Since last run"] == (
        f"The last run was on 2 March 2026. The rows fell by half. {moved.forecast}"
    )
    assert "Nothing has changed" in findings(replace(result, history=History(then)))["Since last run"]
    assert "Since last run" not in findings(replace(result, history=History()))


def test_each_remedy_runs_as_pasted_and_holds_no_path(build, shops, tmp_path):
    frame = shops.rename(columns={"spend": "spend: #1"}).assign(shop=[f"{k:03d}" for k in range(150)])
    frame.head(3).to_csv(tmp_path / "cases.csv", index=False)
    model = {"name": "no", "formula": "slip ~ `spend: #1`", "omit": ["010", 3], "predict": str(tmp_path / "cases.csv")}
    built = build(frame, [model], label="shop")
    [result] = built.results
    recipes = model_content(result).details.recipes
    assert recipes and str(tmp_path) not in built.html
    frame.to_csv(tmp_path / "data.csv", index=False)
    for recipe, remedy in zip(recipes, result.analysis.remedies, strict=False):
        (tmp_path / "pasted.yaml").write_text(f"data: data.csv\nmodels:\n{recipe.yaml}\n")
        [rerun] = build(tmp_path / "pasted.yaml").results
        assert yaml.safe_load(recipe.yaml)[0]["name"] == rerun.spec.name == "no"
        assert rerun.analysis.causes == remedy.causes_after
        assert rerun.analysis.fit.sigma == pytest.approx(remedy.fit.sigma)


def test_many_models_of_one_response_are_a_ladder_in_the_users_order(many):
    first = many.pages[0]
    places = [re.search(rf"{result.spec.name}\b", first[first.index("Estimate") :]).start() for result in many.results]
    assert places == sorted(places) and "Could not be fitted" in first


def test_many_questions_are_a_list_with_the_worst_first(build, shops):
    models = [{"name": f"over {k}", "formula": "sound ~ spend", "where": f"spend > {k}"} for k in range(6)]
    built = build(shops, [*models, {"name": "broken", "formula": "log(sound - 100) ~ spend"}])
    parts = outline(built.holding(tuple(map(model_content, built.results)), {}))
    tally, *lines, _ = parts.summary
    linked = {span.link for line in lines for span in line.spans if span.link}
    assert linked == {f"#{chapter.id}" for chapter in parts.chapters if chapter.blocks} and len(linked) == 6
    assert tally.text == "7 answers: 6 firm and 1 not fitted." and len(lines) == 7
    assert lines[0].text.startswith("Could not be fitted. broken") and "higher for each" in lines[1].text


@pytest.mark.parametrize(
    ("other", "measures"),
    [
        ("sound ~ spend + region", ("CV error", "R²", "Adj. R²", "AIC")),
        ("sound ~ 0 + spend", ("CV error", "AIC")),
        ("log(sound) ~ spend", ("CV error",)),
    ],
)
def test_a_comparison_shows_only_measures_that_compare(build, shops, other, measures):
    [comparison] = build(shops, [{"formula": "sound ~ spend"}, {"formula": other}]).comparisons
    assert comparison.tables[0].head[1:] == measures


def test_content_does_not_grow_with_predictions_and_keeps_the_flagged(build, shops, tmp_path):
    (tmp_path / "cases.csv").write_text("spend\n" + "5\n" * 5000 + "400\n")
    [result] = build(shops, [{"formula": "sound ~ spend", "predict": str(tmp_path / "cases.csv")}]).results
    content = model_content(result)
    pickled = pickle.dumps(content)
    assert len(pickled) < 20_000 and b"numpy" not in pickled
    assert content.details.predictions.rows[-1].name == "spend: 400" and content.details.predictions.rows[-1].note


def test_users_text_stays_text(build, shops):
    label = "<script>x</script>{{7*7}}"
    frame = shops.assign(shop=shops.shop.where(shops.index != 7, label))
    built = build(frame, [{"name": "m&amp;m", "formula": "slip ~ spend"}], label="shop", title="R&D <b>")
    assert "<script>" not in built.html and "m&amp;amp;m" in built.html
    assert label in built.pages[0] and "R&D <b>" in built.pages[0]


TERMS = ["spend", "promo", "region", "poly(spend, 2)", "I(spend > 4)", "I(spend / size)", "log(size)", "C(promo)"]


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    response=st.sampled_from(["sound", "log(fan)", "I(1 / (fan - 60))", "I(fan > 90)", "log(slip / 10 + 1)"]),
    terms=st.lists(st.sampled_from(TERMS), min_size=1, max_size=3, unique=True),
    joint=st.sampled_from([" + ", " * "]),
)
def test_any_model_gets_its_pictures_and_whole_sentences(build, shops, response, terms, joint):
    frame = shops.assign(promo=shops.index % 2, size=10 + shops.index % 17)
    case = {"spend": 5, "promo": 1, "region": "north", "size": 12}
    [result] = build(frame, [{"formula": f"{response} ~ {joint.join(terms)}", "predict": [case]}]).results
    assert result.error is None and headline(result).endswith(".")
    assert not re.search(r"\bnan\b|\binf\b|–|\(\)", " ".join(findings(result).values()))
    fitted = [chart for chart in charts(result) if chart.section == "fitted"]
    assert fitted and all(paint(chart).canvas.texts for chart in fitted)


def test_an_endless_term_is_clipped_on_the_page(build, shops):
    built = build(shops, [{"formula": "sound ~ I(" + "spend+" * 500 + "spend)"}])
    assert "spend+" * 60 in built.html and "spend+" * 70 not in built.html


def test_a_logged_ratio_is_not_set_beside_the_ratio_itself(build, shops):
    frame = shops.assign(size=2 + shops.index % 3)
    frame["total"] = frame["size"] * np.exp(frame.sound / 25)
    [result] = build(frame, [{"formula": "I(total / size) ~ spend", "predict": [{"spend": 5}]}]).results
    near = frame.eval("total / size")[frame.spend.between(4.5, 5.5)]
    assert predicted(result)[0][0] == pytest.approx(near.mean(), rel=0.1)
    for same_scale in (True, False):
        remedy = replace(result.analysis.remedies[0], same_scale=same_scale)
        [recipe] = model_content(with_analysis(result, remedies=(remedy,))).details.recipes
        assert ("CV error" in recipe.outcome) == same_scale


def test_a_series_that_dates_its_own_rows_is_drawn_along_them(build, shops):
    frame = shops.assign(year=1850 + shops.index, drifting=shops.sound + 0.3 * shops.index)
    built = build(frame, [{"formula": "drifting ~ spend"}])
    assert "The model misses a trend over year" in built.html and "order: year" in built.html
