"""A batch's overview answers the question across the groups."""

from dataclasses import replace

import pytest

from reportgen.config.settings import Style
from reportgen.report.blocks import Paragraph, TextTable
from reportgen.report.overview import Overview, overview_blocks
from reportgen.results.digest import Digest, ModelDigest
from reportgen.results.figures import Figure
from tests.built_reports import CREATED

MODEL = ModelDigest("m", "pass", "pass", "firm", 50, "", False, "", "", asked=("Each extra $1",), subject="sales")
UP, DOWN, FLAT = Figure(2, 1, 3, "%", "firm"), Figure(-2, -3, -1, "%", "firm"), Figure(1, -1, 3, "%", "firm")
DOUBTFUL = UP._replace(ruling="fail")


def blocks_of(figures):
    models = (replace(MODEL, figures={MODEL.asked[0]: each}, ruling=each.ruling) for each in figures)
    groups = [Digest("pass", (model,), group=str(k)) for k, model in enumerate(models)]
    return [*overview_blocks(Overview("Title", CREATED, Style(), ["store"], groups, 0, ()))]


@pytest.mark.parametrize(
    ("figures", "told"),
    [
        ([DOWN, DOWN], "Sales are clearly lower in every group."),
        (
            [UP, DOWN, FLAT, DOWN],
            "Sales are clearly lower in 2 of the 4 groups, clearly higher in 1, and not clearly different in 1.",
        ),
        ([UP, DOUBTFUL], "Sales are clearly higher in 1 of the 2 groups. For 1 group there is no figure to rely on."),
        ([DOUBTFUL, DOUBTFUL], "No group has a figure to rely on."),
    ],
)
def test_the_headline_counts_only_figures_that_can_be_relied_on(figures, told):
    [headline] = (each for each in blocks_of(figures) if isinstance(each, Paragraph) and each.role == "headline")
    assert headline.text == f"Each extra $1. {told}"


def test_each_group_has_its_whole_range_under_its_columns_name_and_the_worst_is_first():
    [table] = (each for each in blocks_of([FLAT, DOUBTFUL]) if isinstance(each, TextTable))
    assert [(row.name, *row.cells[1:], row.faint) for row in table.rows] == [
        ("store 1", "+2.0%", "+1.0% to +3.0%", "Do not rely", False),
        ("store 0", "+1.0%", "−1.0% to +3.0%", "Firm", True),
    ]
