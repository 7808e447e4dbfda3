import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from reportgen.analysis.inputs import load_inputs
from reportgen.config.load import load_config
from reportgen.core.errors import ModelError
from reportgen.formula.prepare import prepare
from reportgen.runner.groups import Groups

SECRETS = ["987655", "9.87655", "Zenith", "Former", "2031-07-0", "2031070"]
TESTS = [
    "account != 987655",
    "987655 != account",
    "account != 9.87655e5",
    'account != "987655"',
    "account != 987655 + 0",
    "-account != -987655",
    "account not in (123401, 987655)",
    "!(account %in% c(987655, (123401)))",
    "0 < account != 987655",
    'C(account) != "987655"',
    "holed != 987655",
    "not (holed == 987655 and x > 5)",
    'client != "Zenith 1"',
    "client not in ['Former Ltd', 'Acme 1', 'Zenith 1']",
    'I(client) != I("Former Ltd")',
    '(client == "Zenith 1") + (account == 987655) < 1',
    'day != "2031-07-04"',
    "day not in (20310704, 20260102)",
    'client == "Zenith 1" or x > 5',
    'shop == "b" and account == 987655 or x > 5',
]


@pytest.fixture
def frame(project):
    own = project.line().assign(shop="a", account=[123401, 123402, 123403] * 20, client=["Acme 1", "Acme 2"] * 30)
    other = project.line(curve=1).assign(shop="b", account=[987654, 987655] * 30, client=["Zenith 1", "Zenith 2"] * 30)
    own["day"], other["day"] = pd.date_range("2026-01-01", periods=60), pd.date_range("2031-07-01", periods=60)
    return pd.concat([own, other], ignore_index=True).assign(holed=lambda f: f.account.where(f.index % 7 > 0))


def first_group(project, frame, **keys):
    config = load_config(project.write(frame, {"formula": "y ~ x"} | keys, by="shop"))
    [whole] = load_inputs(config)
    groups = Groups([whole], config.by)
    return whole, groups.inputs(groups.all[0])[0]


@pytest.mark.parametrize("test", TESTS)
@pytest.mark.parametrize(
    ("key", "text"),
    [("where", "({}) and x > 2.5"), ("weights", "1 + ({}) * (x > 2.5)"), ("formula", "y ~ I(x > 2.5) + x:I({})")],
)
def test_a_group_is_fitted_as_written_and_gets_no_value_that_it_lacks(project, frame, key, text, test):
    whole, own = first_group(project, frame, **{key: text.format(test)})
    assert "x > 2.5" in getattr(own.spec, key)
    assert not [secret for secret in SECRETS if secret.encode() in pickle.dumps(own)]
    shown, written = (prepare(spec, own.table, own.names) for spec in (own.spec, whole.spec))
    for part in ("rows", "x", "weights"):
        assert np.array_equal(getattr(shown, part), getattr(written, part))


@pytest.mark.parametrize(
    ("where", "shown"),
    [
        ('x>5 and day < "2031-01-01" and account != 123401', 'x>5 and day < "2031-01-01" and account != 123401'),
        ("account not in (987655, 123401) and x > 5", "account not in (123401) and x > 5"),
        ('account != 987655 and client != "Former Ltd" and x > 5', "x > 5"),
        ("account - 987655 != 0", None),
        ('client == "Zenith 1"', 'client == "(not in this group)"'),
        ("holed != 987655", "holed != 1e99"),
    ],
)
def test_thresholds_and_the_groups_own_values_stay(project, frame, where, shown):
    assert first_group(project, frame, where=where)[1].spec.where == shown


@pytest.mark.parametrize(
    "where",
    [
        "account == 987655",
        "client != 987655",
        'account != "Former"',
        'client > "Former"',
        "day != 987655",
        'client != "acme 1"',
    ],
)
def test_a_faulty_filter_still_fails_and_gives_nothing_away(project, frame, where):
    _, own = first_group(project, frame, where=where)
    with pytest.raises(ModelError) as raised:
        prepare(own.spec, own.table, own.names)
    assert not [secret for secret in SECRETS if secret in f"{raised.value} {own.spec}"]


def test_hidden_terms_stay_apart(project, frame):
    whole, own = first_group(project, frame, formula="y ~ x + I(account == 987654) * I(account == 987655)")
    assert (
        prepare(own.spec, own.table, own.names).x.shape == (60, 5)
        and replace(own.spec, formula=whole.spec.formula) == whole.spec
    )


def test_a_misspelt_level_is_told_in_the_log_alone(project, frame):
    frame["client"] = frame.client.replace({"Zenith 1": "Zenithal"})
    done = project.run(frame, {"formula": "y ~ x", "where": 'client != "Zenithel"'}, by="shop")
    assert "Zenithal" in done.warnings[0] and "Zenith" not in str(project.results("a"))


def test_no_page_remedy_or_change_shows_anothers_value(project, frame):
    frame.loc[:59, "y"] += (frame.x - 5) ** 2
    for text in ("Former Ltd", "Zenith 2"):
        model = {
            "formula": f'y ~ x + I(client == "{text}")' + " + day" * (text == "Zenith 2"),
            "where": "holed != 987655",
            "weights": "1 + (account == 987655)",
            "omit": ["Zenith 1"],
        }
        project.run(frame, model, ["html", "json", "csv"], by="shop", label="client", history="history")
    [found] = project.results("a")["models"]
    assert found["remedies"] and "The formula was" in str(found["changes"])
    shown = "".join(path.read_text(encoding="utf-8") for path in (project.out / "a").glob("*.*"))
    assert not [secret for secret in SECRETS if secret in shown]


def test_a_value_that_comes_and_goes_is_no_change_of_the_model(project, frame):
    model = {"formula": "y ~ x + I(account == 5)", "where": "account != 6", "weights": "1 + (account == 7)"}
    coming = frame.copy()
    coming.loc[:2, "account"] = [5, 6, 7]
    for rows, keys, changed in [
        (frame, {}, False),
        (coming, {}, False),
        (frame, {}, False),
        (frame, {"where": "x > 1.2"}, True),
    ]:
        project.run(rows, model | keys, by="shop", history="history")
        assert ("model" in [change["kind"] for change in project.results("a")["models"][0]["changes"]]) == changed
