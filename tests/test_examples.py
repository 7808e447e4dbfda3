"""Each example shows what its name and the gallery claim."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
FAULTS = ["linearity", "outliers", "influence", "homoscedasticity", "independence", "normality", "collinearity"]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_broken_assumption_is_found_and_mended(build, fault):
    [result] = build(EXAMPLES / f"{fault}.yaml").results
    assert result.analysis.causes == (fault,)
    # Overlap between terms that each have a clear effect stays, since no remedy may drop one.
    assert result.analysis.remedies[0].causes_after == ((fault,) if fault == "collinearity" else ())


def test_the_quickstart_answers_its_question_from_a_mended_fit(build):
    built = build(EXAMPLES / "quickstart.yaml")
    assert built.results[0].analysis.answers[0].basis == "mended"
    assert [one for one in ("goes on food?", "Firm answer", "What we did about it") if one not in built.pages[0]] == []


# Each figure is R's, for the fit that the answer comes from.
@pytest.mark.parametrize(
    "name, causes, estimate",
    [
        ("yes-or-no", (), 0.0566),  # glm(binomial): the chance 1.5 hours later less 1.5 earlier, averaged
        ("counts", ("dispersion",), 62.17),  # MASS::glm.nb
        ("absorbed", ("linearity",), -0.2982),  # fixest::feols, with the square of log(income)
        ("mixed", ("groups",), -2.292),  # lme4::lmer, with (1 + sex | species)
    ],
)
def test_each_kind_of_model_answers_its_question(build, name, causes, estimate):
    built = build(EXAMPLES / f"{name}.yaml")
    result = built.results[-1]
    assert result.analysis.causes == causes
    assert result.analysis.answers[0].estimate == pytest.approx(estimate, rel=0.01)
    assert result.spec.question in built.pages[0] and "Firm answer" in built.pages[0]


def test_the_sound_model_is_sound(build):
    assert [result.verdict for result in build(EXAMPLES / "sound.yaml").results] == ["pass"]


def test_an_impossible_prediction_is_flagged(build):
    built = build(EXAMPLES / "impossible.yaml")
    [result] = built.results
    assert "impossible" in built.pages[0]
    assert [set(flags) for flags in result.analysis.predictions.flags] == [set(), {"extrapolation", "impossible"}]


def test_the_comparison_ranks_and_tests_nested_models(build):
    [comparison] = build(EXAMPLES / "comparison.yaml").comparisons
    ranking, _, nested = comparison.tables
    assert comparison.summary.startswith("“With flipper length” predicts body mass best")
    assert ranking.rows[0].name == "1. Sex alone" and len(nested.rows) == 2


def test_the_gallery_lists_every_example():
    gallery = (ROOT / "docs/gallery.md").read_text(encoding="utf-8")
    examples, images = list(EXAMPLES.glob("*.yaml")), re.findall(r'src="(.*?)"', gallery)
    assert examples and [path.name for path in examples if f"../examples/{path.name}" not in gallery] == []
    assert images and all((ROOT / "docs" / image).is_file() for image in images)
