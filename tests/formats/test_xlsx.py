"""tables.xlsx, read back."""

import pandas as pd
import pytest
from openpyxl import load_workbook

from reportgen.formats import xlsx

LEVELS = ["=1+1", "@SUM(A1)", "https://example.org", "{=A1}"]


def sheets(path):
    return pd.read_excel(path, sheet_name=None, engine="openpyxl")


def test_the_sheets_hold_the_numbers_of_results_json(project):
    models = [{"formula": "y ~ x", "predict": [{"x": 5}]}, {"name": "broken", "formula": "log(-y) ~ x"}]
    project.run(project.line(curve=1), models, formats=["xlsx", "json"])
    [model, _], book = project.results()["models"], sheets(project.out / "tables.xlsx")
    assert [*book] == ["Answers", "Coefficients", "Checks", "Predictions"]
    for title, records, keys in (
        ("Answers", model["answers"], {"Estimate": "estimate", "95% from": "low", "95% to": "high"}),
        ("Coefficients", model["coefficients"], {"Estimate": "estimate", "Std. error": "se", "p": "p"}),
        ("Predictions", model["lead"]["predictions"], {"Estimate": "estimate", "One case to": "high"}),
    ):
        expected = pd.DataFrame(records)[[*keys.values()]].to_numpy()
        assert book[title][[*keys]].to_numpy() == pytest.approx(expected, rel=1e-15, abs=0)
    verdicts = dict(book["Checks"].query("Model != 'broken'")[["Check", "Verdict"]].to_numpy())
    assert verdicts == {name: check["verdict"] for name, check in model["checks"].items()}
    assert book["Checks"].query("Model == 'broken'").Verdict.tolist() == ["error"]


def test_a_batch_has_one_workbook_of_all_groups_and_users_text_is_never_a_formula_or_a_link(project):
    model = {"name": "=cmd", "formula": "y ~ x"}
    done = project.run(project.shops(*LEVELS), model, by="shop", formats=["xlsx"])
    answers = sheets(project.out / "tables.xlsx")["Answers"]
    assert answers.set_index("Group").Estimate[LEVELS].tolist() == pytest.approx([1, 2, 3, 4], abs=0.1)
    cells = [cell for page in load_workbook(project.out / "tables.xlsx") for row in page.rows for cell in row]
    assert {cell.data_type for cell in cells} == {"s", "n"} and not any(cell.hyperlink for cell in cells)
    own = sheets(project.out / done.groups[0].dir / "tables.xlsx")["Answers"]
    assert own.Model.tolist() == ["=cmd"] and "Group" not in own


def test_rows_beyond_a_sheets_limit_are_reported(sound, monkeypatch):
    monkeypatch.setattr(xlsx, "_MOST_ROWS", 1)
    written = xlsx.WRITER.write(sound.document, {"model": xlsx.WRITER.extract(sound.results[0])})
    assert any("the last 1 rows of Coefficients" in warning for warning in written.warnings)
