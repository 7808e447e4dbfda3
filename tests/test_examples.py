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


def test_the_quickstart_has_a_fault_and_its_remedy(build):
    first = build(EXAMPLES / "quickstart.yaml").pages[0]
    assert "What is wrong" in first and "shows no fault" in first


def test_the_sound_model_is_sound(build):
    assert [result.verdict for result in build(EXAMPLES / "sound.yaml").results] == ["pass"]


def test_an_impossible_prediction_is_flagged(build):
    built = build(EXAMPLES / "impossible.yaml")
    [result] = built.results
    assert built.document.models[0].brief.endswith("Do not rely on 1 flagged prediction.")
    assert [set(flags) for flags in result.analysis.predictions.flags] == [set(), {"extrapolation", "impossible"}]


def test_the_comparison_ranks_and_tests_nested_models(build):
    [comparison] = build(EXAMPLES / "comparison.yaml").comparisons
    ranking, _, nested = comparison.tables
    assert ranking.rows[0].name == "1. With flipper length" and nested.rows


def test_the_gallery_lists_every_example():
    gallery = (ROOT / "docs/gallery.md").read_text(encoding="utf-8")
    examples, images = list(EXAMPLES.glob("*.yaml")), re.findall(r'src="(.*?)"', gallery)
    assert examples and [path.name for path in examples if f"../examples/{path.name}" not in gallery] == []
    assert images and all((ROOT / "docs" / image).is_file() for image in images)
