import pickle
import unicodedata

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reportgen.analysis.inputs import load_inputs
from reportgen.config.load import load_config
from reportgen.core.errors import DataError
from reportgen.runner.groups import Groups, folder_names

AWKWARD = ["..", ".", "a/b", "a_b", "A_B", "con", "NUL.txt", "index.html", "é", "e\u0301", "x" * 300, "a.", " a", "~"]


def groups_of(project, *arguments, **keys):
    config = load_config(project.write(*arguments, **keys))
    return Groups(load_inputs(config), config.by)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.text(min_size=1) | st.sampled_from(AWKWARD), unique=True))
def test_folders_are_safe_and_never_collide(names):
    folders = folder_names(names)
    assert len({unicodedata.normalize("NFD", folder).casefold() for folder in folders}) == len(names)
    for folder in folders:
        assert folder == folder.strip(" .") != "" and len(folder.encode()) < 255
        assert not set(folder) & set('/\\<>:"|?*\0\n')
        assert folder.lower() not in ("con", "nul.txt", "index.html", "results.json")


def test_a_folder_keeps_a_plain_name_and_does_not_pass_to_another_group():
    assert folder_names(["Leeds", "St. Ives", "東京", "007"]) == ["Leeds", "St. Ives", "東京", "007"]
    assert folder_names(["a/b"]) == folder_names(["a:b", "a/b"])[1:] != folder_names(["a:b"])


def test_groups_hold_their_own_rows_in_file_order(project):
    frame = project.line(rows=90).assign(a=["p", "q", None] * 30, b=["007", "7"] * 45)
    groups = groups_of(project, frame, by=["a", "b"])
    found = {group.key: groups.inputs(group)[0].table.rows.tolist() for group in groups.all}
    assert found == {key: (part.index + 1).tolist() for key, part in frame.groupby(["a", "b"])}
    assert groups.rows_without_group == 30 and "30 rows" in groups.left_out[0]


def test_two_groups_never_share_a_name(project):
    frame = project.line().assign(a=["p / q", "p"] * 30, b=["r", "q / r"] * 30)
    assert len({group.name for group in groups_of(project, frame, by=["a", "b"]).all}) == 2


def test_a_group_is_sent_nothing_of_another(project):
    frame = project.shops("acme", "zenith")
    frame["who"] = frame.shop + pd.Series(range(120), frame.index).astype(str)
    frame["kind"] = frame.shop + pd.Series(["-a", "-b"] * 60, frame.index)
    cases = [{"shop": shop, "x": 2, "kind": f"{shop}-a"} for shop in ("zenith", "acme")]
    model = {"formula": "y ~ x + kind", "omit": ["acme3", "zenith70", 5, 100], "predict": cases}
    groups = groups_of(project, frame, model, by="shop", label="who")
    [own] = groups.inputs(groups.all[0])
    assert b"zenith" not in pickle.dumps(own)
    assert own.spec.omit == ("acme3", 5) and len(own.cases.rows) == len(own.spec.predict) == 1


def test_a_filter_or_a_weight_hides_the_values_of_other_groups_and_keeps_its_meaning(project):
    frame = project.shops("acme", "Acme").reset_index(drop=True)
    frame["who"] = frame.shop + frame.index.astype(str)
    model = {"formula": "y ~ x", "where": 'who not in ("acme3", "Acme70")', "weights": '1 + (who == "Acme71")'}
    project.run(frame, model, ["html", "json"], by="shop")
    [folder] = [group["dir"] for group in project.results()["groups"] if group["group"] == "acme"]
    page = (project.out / folder / "report.html").read_text(encoding="utf-8")
    assert "acme3" in page and "Acme7" not in page
    kept = frame[:60].drop(index=3)
    slope = project.results(folder)["models"][0]["coefficients"][1]["estimate"]
    assert slope == pytest.approx(np.polyfit(kept.x, kept.y, 1)[0])


def test_a_case_without_a_group_is_for_all(project):
    model = {"formula": "y ~ x", "predict": [{"x": 1}, {"x": 2, "shop": "b"}]}
    groups = groups_of(project, project.shops("a", "b"), model, by="shop")
    assert [groups.inputs(group)[0].cases.values["x"].values.tolist() for group in groups.all] == [[1], [1, 2]]


def test_a_case_that_no_report_holds_is_named(project):
    frame = project.shops("a", "b", "test").assign(line=lambda frame: frame.shop + "1")
    shops = [{"shop": "a"}, {"shop": "typo"}, {"shop": "test"}, {"shop": "a", "line": "b1"}, {"line": "b1"}, {}]
    model = {"formula": "y ~ x", "where": 'shop != "test"', "predict": [{"x": 1} | shop for shop in shops]}
    [warning] = project.run(frame, model, by=["shop", "line"]).warnings
    assert "3 cases" in warning and 'shop "typo", shop "test" and shop "a" / line "b1"' in warning
    assert "typo" in (project.out / "index.html").read_text(encoding="utf-8")
    assert "typo" in project.command("check", project.config).stderr


def test_no_group_at_all_is_an_error(project):
    with pytest.raises(DataError, match="shop"):
        groups_of(project, project.line().assign(shop=None), by="shop")


def test_a_column_of_identifiers_is_refused(project):
    with pytest.raises(DataError, match="10,001 values"):
        groups_of(project, project.line(rows=10_001).assign(shop=range(10_001)), by="shop")


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ('shop != "zenith"', {"acme": None}),
        ('shop in ("acme", "zenith") and x > 2', {"acme": "x > 2", "zenith": "x > 2"}),
        ('not (shop == "zenith" and x > 2)', {"acme": None, "zenith": "not (x > 2)"}),
        ('x < 2 or x > 3 or shop == "zenith"', {"acme": "(x < 2) or (x > 3)", "zenith": None}),
    ],
)
def test_a_filter_names_no_other_group(project, where, expected):
    groups = groups_of(project, project.shops("acme", "zenith"), {"formula": "y ~ x", "where": where}, by="shop")
    assert {group.name: groups.inputs(group)[0].spec.where for group in groups.all} == expected
