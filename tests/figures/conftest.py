from itertools import combinations

import pytest

from reportgen.formats.png.canvas import Box
from reportgen.formats.png.draw import paint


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
