"""Fixtures for the tests of pages and pictures: a few reports, built once and step by step."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from io import BytesIO
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

from reportgen.analysis.analyse import analyse
from reportgen.analysis.comparison import compare, entry
from reportgen.analysis.inputs import load_inputs
from reportgen.config.load import load_config
from reportgen.formats import html, pdf
from reportgen.formats.png import draw
from reportgen.formats.png.canvas import Box
from reportgen.formats.png.painting import paint
from reportgen.report.charts.selection import charts
from reportgen.report.content import model_content
from reportgen.report.document import Document, Front
from reportgen.report.outline import outline
from reportgen.results.checks import worst

CREATED = datetime(2026, 3, 9, tzinfo=UTC)


def report_html(document):
    return html.WRITER.write(document, {}).files["report.html"].decode()


def report_pdf(document):
    """Its bytes, and the warnings."""
    written = pdf.WRITER.write(document, {})
    return SimpleNamespace(data=written.files["report.pdf"], warnings=written.warnings)


@dataclass
class Built:
    """A config's results, and its pages on demand."""

    config: object
    results: list

    @cached_property
    def document(self):
        style, audience = self.config.style, self.config.output.audience
        models = tuple(map(model_content, self.results))
        pictures = {r.spec.name: [draw(chart, style.color) for chart in charts(r, audience)] for r in self.results}
        return self.holding(models, pictures)

    def holding(self, models, pictures):
        verdict, comparisons = worst(r.verdict for r in self.results), compare([*map(entry, self.results)])
        title, style, front = self.config.title, self.config.style, Front.of(self.config)
        return Document(title, CREATED, style, verdict, models, pictures, comparisons, front=front)

    @cached_property
    def parts(self):
        return outline(self.document)

    @property
    def comparisons(self):
        return self.parts.comparisons

    def styled(self, **style):
        return replace(self.document, style=replace(self.document.style, **style))

    @cached_property
    def html(self):
        return report_html(self.document)

    @cached_property
    def pdf(self):
        made = report_pdf(self.document)
        assert made.warnings == ()
        return made.data

    @cached_property
    def pages(self):
        return [" ".join(page.extract_text().split()) for page in PdfReader(BytesIO(self.pdf)).pages]


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """build(path of a config), or build(frame, models, **config keys)."""

    def build(data, models=None, **keys):
        if models is not None:
            path = tmp_path_factory.mktemp("render") / "data.csv"
            data.to_csv(path, index=False)
            data = {"data": str(path), "models": models, **keys}
        config = load_config(data)
        return Built(config, [analyse(model) for model in load_inputs(config)])

    return build


@pytest.fixture(scope="session")
def shops():
    rng = np.random.default_rng(3)
    spend = rng.uniform(1, 9, 150).round(2)
    line = 50 + 8 * spend
    frame = pd.DataFrame({"shop": [f"Shop {k}" for k in range(150)], "spend": spend})
    frame["region"] = rng.choice(["north", "south"], 150)
    frame["sound"] = line + rng.normal(0, 4, 150)
    frame["fan"] = line + rng.normal(0, spend)
    frame["slip"] = frame.sound + 90 * (frame.index == 7)
    return frame.round(3)


@pytest.fixture(scope="session")
def sound(build, shops):
    return build(shops, [{"formula": "sound ~ spend"}])


@pytest.fixture(scope="session")
def faulty(build, shops):
    model = {
        "formula": "slip ~ spend + region",
        "predict": [{"spend": 5, "region": "north"}, {"spend": 40, "region": "south"}],
    }
    return build(shops, [model], label="shop", columns={"spend": {"label": "Ad spend", "unit": "$"}})


@pytest.fixture(scope="session")
def wide(build):
    rng = np.random.default_rng(0)
    names = [f"WEEKLY_HOUSEHOLD_SPENDING_ON_THE_GOODS_OF_CATEGORY_NUMBER_{k:03d}" for k in range(100)]
    frame = pd.DataFrame(rng.normal(size=(300, 100)) * 1e9, columns=names).assign(y=rng.normal(size=300))
    return build(frame, [{"formula": "y ~ ."}], style={"paper": "Letter"})


@pytest.fixture(scope="session")
def many(build, shops):
    """Twelve models that are compared, and one that fails. Without pictures, which would take most of the time."""
    formulas = [f"sound ~ poly(spend, {degree}){more}" for degree in range(1, 7) for more in ("", " + region")]
    models = [{"name": f"a_long_name_for_model_number_{k}", "formula": formula} for k, formula in enumerate(formulas)]
    built = build(shops, [*models, {"name": "broken", "formula": "log(sound - 100) ~ spend"}])
    built.document = built.holding(tuple(map(model_content, built.results)), {})
    return built


@pytest.fixture
def written():
    """The texts of a chart as drawn, once it is known that none collides with another or leaves the picture."""

    def texts_of(chart):
        panel = paint(chart)
        texts, picture = panel.canvas.texts, Box(0, 0, panel.canvas.width, panel.canvas.height)
        assert [text for text, box in texts if not picture.holds(box)] == [], chart.key
        assert [(a, b) for (a, one), (b, other) in combinations(texts, 2) if one.overlaps(other)] == [], chart.key
        assert panel.frame.width > picture.width / 3 and panel.frame.height > picture.height / 6, chart.key
        return [text for text, _ in texts]

    return texts_of
