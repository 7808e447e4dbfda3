import pickle
import re
from dataclasses import replace
from datetime import UTC, datetime

import pytest
import yaml

from reportgen.render.content import model_content
from reportgen.results import Change, History


def findings(result):
    return {finding.lead: finding.text for finding in model_content(result).findings}


def with_analysis(result, **changes):
    return replace(result, analysis=replace(result.analysis, **changes))


def test_page_one_tells_a_client_all_and_names_no_test(faulty):
    first = faulty.pages[0]
    for words in ("9 March 2026", "data.csv", "150 rows used, none left out", "ad spend", "Shop 7", "What to do"):
        assert words in first
    assert "1 of the 2 predictions" in first
    assert not re.search(r"Breusch|Shapiro|Bonferroni|\bp ?[<=]|Std\. error", first)


def test_a_sound_model_gets_no_advice(sound):
    assert list(findings(sound.results[0])) == ["What it says"]


def test_it_says_so_when_no_remedy_helps(faulty):
    [result] = faulty.results
    useless = replace(result.analysis.remedies[0], causes_after=result.analysis.causes)
    said = findings(with_analysis(result, remedies=(useless,)))
    assert said["What to do"].startswith("No remedy") and "After that" not in said


def test_it_says_whether_the_conclusions_survive(build, shops):
    [result] = build(shops, [{"formula": "fan ~ spend"}]).results
    assert "conclusions stand" in findings(result)["After that"]
    remedy = result.analysis.remedies[0]
    [effect] = remedy.effects
    unclear = replace(effect, contrasts=tuple(replace(contrast, low=-1.0) for contrast in effect.contrasts))
    changed = with_analysis(result, remedies=(replace(remedy, effects=(unclear,)),))
    assert "conclusion about spend changes" in findings(changed)["After that"]


def test_many_rows_left_out_reach_page_one(build, shops):
    def cautions(holes):
        frame = shops.assign(spend=shops.spend.where(shops.index >= holes))
        return findings(build(frame, [{"formula": "sound ~ spend"}]).results[0]).get("Keep in mind", "")

    assert "30 rows were left out" in cautions(30) and "20%" in cautions(30)
    assert "left out" not in cautions(2)


def test_changes_since_the_last_run_reach_page_one(sound):
    [result], then = sound.results, datetime(2026, 3, 2, tzinfo=UTC)
    moved = History(then, (Change("rows", "The rows fell by half."),), "The last model still predicts well.")
    assert findings(replace(result, history=moved))["Since last run"].splitlines() == [
        moved.changes[0].summary,
        moved.forecast,
    ]
    assert findings(replace(result, history=History(then)))["Since last run"].startswith("Nothing has changed")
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


def test_many_models_stay_an_overview_with_the_worst_first(many):
    first = many.pages[0]
    assert all(result.spec.name in first for result in many.results)
    assert first.index("broken") < first.index("a_long_name") and "What it says" not in first


@pytest.mark.parametrize(
    ("other", "measures"),
    [
        ("sound ~ spend + region", ("CV error", "R²", "Adj. R²", "AIC")),
        ("sound ~ 0 + spend", ("CV error",)),
        ("log(sound) ~ spend", ("CV error",)),
    ],
)
def test_a_comparison_shows_only_measures_that_compare(build, shops, other, measures):
    [comparison] = build(shops, [{"formula": "sound ~ spend"}, {"formula": other}]).document.comparisons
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
    built = build(frame, [{"name": "<i>m", "formula": "slip ~ spend"}], label="shop", title="R&D <b>")
    assert "<script>" not in built.html and "<i>" not in built.html
    assert label in built.pages[0] and "R&D <b>" in built.pages[0]
