import os
import subprocess
import sys
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from reportgen.formats.png import draw
from reportgen.formats.png.lettering import Type, coverage
from reportgen.formats.png.painting import paint
from reportgen.report.charts.chart import HALF, LARGE, THIRD, Axis, Chart, Label, Plot
from reportgen.report.charts.marks import FLAGGED, Grid, Line, Points, floats
from reportgen.report.picture import font_advice

NAVY = "#1f4e79"
PLOT = Plot("Rows", Axis("x"), Axis("y"), (Points(floats(0, 1), floats(0, 1)), Points(floats(1), floats(0), FLAGGED)))
CHART = Chart("key", "standard", "A finding", PLOT)


def color_at(chart, x, y, color=NAVY):
    across, up = paint(chart).place([x], [y])[0]
    image = Image.open(BytesIO(draw(chart, color).png)).convert("RGB")
    return image.getpixel((int(across), int(image.height - up)))


def test_a_picture_is_a_palette_png_of_the_stated_size():
    picture = draw(CHART, NAVY)
    image = Image.open(BytesIO(picture.png))
    assert image.mode == "P" and "transparency" not in image.info
    assert image.width / picture.width_mm == image.height / picture.height_mm > 200 / 25.4


def test_points_land_where_their_numbers_say_in_the_brand_colour():
    assert color_at(CHART, 1, 1) == (0x1F, 0x4E, 0x79)
    assert color_at(CHART, 0.1, 0.9) == (255, 255, 255)


@pytest.mark.parametrize("color", ["#d55e00", "#c00", "#2e7d32", "#ffff00", "#ffffff", NAVY])
def test_any_brand_colour_shows_on_white_and_differs_from_the_flags(color):
    brand, flag = (np.array(color_at(CHART, 1, y, color)) for y in (1, 0))
    assert brand @ [0.299, 0.587, 0.114] < 130 and np.abs(brand - flag).max() > 80


@pytest.mark.parametrize("levels", [("a", "b"), ("a name too long to fit across", "another just as long as that")])
def test_a_grid_keeps_its_bearings_when_the_plot_turns(levels):
    grid = Grid((-0.5, 1.5), (0, 3), np.array([[np.nan, np.nan, 1], [np.nan] * 3]))
    chart = replace(CHART, plot=Plot("Cells", Axis("x", "levels", levels), Axis("y"), (grid,)))
    assert paint(chart).sideways == (len(levels[0]) > 1)
    assert [color_at(chart, x, y) != (255, 255, 255) for x, y in ((0, 2.7), (1, 2.7), (0, 0.3))] == [True, False, False]


def test_users_text_stays_text(written):
    plot = replace(PLOT, x=Axis("cost_$ per_$ \\bad{"), legend=(("_hidden", Line(floats(), floats())),))
    assert {"cost_$ per_$ \\bad{", "_hidden", "two lines"} <= set(
        written(replace(CHART, title="two\nlines", plot=plot))
    )


def test_a_long_name_keeps_both_its_ends():
    short = Type(20).shortened("average_weekly_household_spending_on_category_number_059", 200)
    assert short.startswith("aver") and short.endswith("059") and 150 < Type(20).width(short) <= 200


@pytest.mark.parametrize("pair", ["ëé", "βγ", "жд", "東京"])
def test_other_scripts_draw_their_own_letters_or_are_reported(pair):
    missing = draw(replace(CHART, title=pair), NAVY).missing
    assert not missing or pair == "東京"  # the only one that matplotlib's own font lacks
    assert bool(missing) == np.array_equal(*(coverage(letter, Type(20)) for letter in pair))


def test_a_character_that_no_font_has_is_reported():
    assert draw(replace(CHART, title="Site \U00031340"), NAVY).missing == "\U00031340"
    assert "fonts-noto-cjk" in font_advice("\U00031340") and "fonts-noto-core" in font_advice("क")


WORDS = st.text("Wil_$ ë東\n", max_size=70)


@settings(derandomize=True, max_examples=60, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    texts=st.lists(WORDS, min_size=4, max_size=4),
    names=st.lists(WORDS, min_size=1, max_size=30),
    size=st.sampled_from([THIRD, HALF, LARGE]),
    power=st.integers(-30, 30),
    factor=st.booleans(),
)
def test_no_text_collides_or_leaves_the_picture(written, texts, names, size, power, factor):
    x = np.arange(len(names), dtype=float)
    y = np.random.default_rng(len(names)).standard_cauchy(len(names)) * 10.0**power
    across = Axis(texts[2], "levels", tuple(names)) if factor else Axis(texts[2])
    plot = Plot(texts[1], across, Axis(texts[3]), (Points(x, y),), tuple(map(Label, x, y, names[:8])))
    assert written(Chart("key", "standard", texts[0], plot, size))


def test_rows_on_one_spot_are_all_named(written):
    labels = tuple(Label(0.5, 0.5, f"store {number}") for number in range(4))
    assert {label.text for label in labels} <= set(written(replace(CHART, plot=replace(PLOT, labels=labels))))


SCRIPT = """
import hashlib, sys
import matplotlib
from reportgen.formats.png import draw
from reportgen.report.charts.chart import Axis, Chart, Label, Plot
from reportgen.report.charts.marks import Line, Points, floats, whiskers
before = dict(dict.items(matplotlib.rcParams))
x = floats(*range(200))
y = x ** 0.5
marks = whiskers(x, y - 1, y + 1), Line(x, y), Points(x, y)
chart = Chart("key", "standard", "Title", Plot("Name", Axis("x"), Axis("y"), marks, (Label(4, 2, "four"),)))
print(hashlib.sha256(draw(chart, "#1f4e79").png).hexdigest())
assert before == dict(dict.items(matplotlib.rcParams))
assert not {"matplotlib.pyplot", "matplotlib.figure", "scipy"} & set(sys.modules)
"""


def test_a_matplotlibrc_changes_no_byte_and_global_state_is_untouched(tmp_path):
    def run(seed):
        env = os.environ | {"PYTHONHASHSEED": seed}
        return subprocess.check_output([sys.executable, "-c", SCRIPT], cwd=tmp_path, env=env)

    plain = run("1")
    settings = "font.family: serif; text.hinting: none; path.simplify_threshold: 1; agg.path.chunksize: 101; "
    settings += "path.snap: False; path.sketch: 5, 5, 5; text.usetex: True; lines.antialiased: False"
    (tmp_path / "matplotlibrc").write_text(settings.replace("; ", "\n"))
    assert run("2") == plain


def test_charts_and_pictures_can_be_had_without_the_heavy_libraries():
    code = "import sys, reportgen.report.picture; assert 'numpy' not in sys.modules\n"
    code += "import reportgen.report.charts.selection; assert 'matplotlib' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
