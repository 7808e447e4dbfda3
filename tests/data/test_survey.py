"""What a starter config makes of a file that needs keys."""

import pytest
import yaml

from reportgen.analysis.inputs import load_inputs
from reportgen.cli.starter import starter_config
from reportgen.config.load import load_config
from reportgen.core.errors import DataError

ROWS = "".join(f"{2000 + k},{100.5 + k * k}\n" for k in range(12))


@pytest.fixture
def start(tmp_path):
    def start(contents):
        (tmp_path / "d.csv").write_text(contents)
        config = yaml.safe_load(starter_config(tmp_path / "d.csv"))
        keys = {} if isinstance(config["data"], str) else {k: v for k, v in config["data"].items() if k != "path"}
        model = load_inputs(load_config(config))[0]
        return keys, model.spec.formula, len(model.table.rows)

    return start


@pytest.mark.parametrize(
    ("contents", "keys", "formula", "rows"),
    [
        (ROWS, {"header_row": 0}, "column2 ~ column1", 12),
        ("# year by year\n" + ROWS.replace(",", " "), {"header_row": 0}, "column2 ~ column1", 12),
        ("# notes\n# year cpi\n" + ROWS.replace(",", " "), {}, "cpi ~ year", 12),
        ("year,cpi\n" + ROWS + "2012,...\n2013,?\n", {"missing": ["...", "?"]}, "cpi ~ year", 14),
        ("year,cpi\n" + ROWS + "\nBy decade\nyear,cpi\n2000,5\n", {"tables": "first"}, "cpi ~ year", 12),
        ("year,cpi\n" + ROWS + "Total,5\n", {"totals": "skip"}, "cpi ~ year", 12),
        ("2023,2024\n" + ROWS, {}, "`2024` ~ `2023`", 12),
        ('"","cpi"\n' + ROWS, {}, "cpi ~ 1", 12),
    ],
)
def test_the_keys_that_a_file_needs_are_offered(start, contents, keys, formula, rows):
    assert start(contents) == (keys, formula, rows)


def test_a_word_that_may_be_a_value_is_not_taken_for_missing(start):
    with pytest.raises(DataError, match='"cpi", row 13: "trace"'):
        start("year,cpi\n" + ROWS + "2012,trace\n")
