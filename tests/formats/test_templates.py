from io import BytesIO

import pytest
from PIL import Image
from pypdf import PdfReader

from reportgen.core.errors import RenderError
from tests.built_reports import report_html, report_pdf


def overridden(built, folder, name, text):
    (folder / name).write_text(text)
    return built.styled(templates=folder)


def test_logo_colour_and_footer_reach_both_files(sound, tmp_path):
    Image.new("RGB", (90, 30), "#7a1f3d").save(tmp_path / "logo.jpg")
    footer = 'R&D "north" \\ </style> }'
    document = sound.styled(logo=tmp_path / "logo.jpg", color="#7a1f3d", footer=footer)
    html, pdf = report_html(document), PdfReader(BytesIO(report_pdf(document).data))
    assert 'src="data:image/jpeg' in html and "--brand: #7a1f3d" in html and html.count("</style>") == 1
    assert str(tmp_path) not in html
    assert (90, 30) in [image.image.size for image in pdf.pages[0].images]
    assert all(footer in page.extract_text() for page in pdf.pages)


def test_a_light_colour_is_darkened_for_text(sound):
    assert "--brand: #ff0; --brand-text: #828200" in report_html(sound.styled(color="#ff0"))


def test_a_logo_that_is_no_image_is_reported(sound, tmp_path):
    (tmp_path / "logo.png").write_text("not a picture")
    [warning] = report_pdf(sound.styled(logo=tmp_path / "logo.png")).warnings
    assert "Failed to load image" in warning
    with pytest.raises(RenderError, match=r"logo\.txt is not an image"):
        report_html(sound.styled(logo=tmp_path / "logo.txt"))


def test_an_override_can_build_on_the_built_in_file(sound, tmp_path):
    text = '{% include "builtin/appendix.html" %}<p>Prepared from {{ data }}.</p>'
    document = overridden(sound, tmp_path, "appendix.html", text)
    last_page = PdfReader(BytesIO(report_pdf(document).data)).pages[-1].extract_text()
    for shown in (report_html(document), last_page):
        assert "Versions" in shown and "Prepared from data.csv." in shown


OWN_PAGES = {
    "header.html": "<h1>{{ title }} | {{ group }} | {{ created.year }} | {{ data }} | {{ rows }}</h1>",
    "summary.html": """{% from "parts.html" import badge, findings, figures with context %}
{% for chapter in chapters %}{{ badge(chapter.model.standing) }} {{ chapter.model.brief }}
{{ findings(chapter.model.findings) }}{{ findings(chapter.model.gist) }}
{{ figures(chapter.strips.fitted) }}{% endfor %}""",
    "model.html": """{% from "parts.html" import table with context %}
<h2 id="{{ chapter.id }}">Own {{ chapter.model.formula }}</h2>{{ table(chapter.model.details.coefficients) }}""",
    "contents.html": "",
    "appendix.html": "<p>{{ sources[0].checksum[:6] }} {{ comparisons | length }} {{ versions[:9] }} {{ paged }}</p>",
}


def test_a_users_own_pages_have_the_values_and_macros_that_they_are_promised(sound, tmp_path):
    for name, text in OWN_PAGES.items():
        document = overridden(sound, tmp_path, name, text)
    printed = " ".join(
        " ".join(page.extract_text().split()) for page in PdfReader(BytesIO(report_pdf(document).data)).pages
    )
    for paged, shown in ((False, report_html(document)), (True, printed)):
        for words in ("| 2026 | data.csv | 150 rows", "Sound", "On average", "Own sound ~ spend", "Std. error"):
            assert words in shown
        assert f"sha256 0 reportgen {paged}" in shown and "Standard plots" not in shown


def test_a_users_own_macros_set_every_table_figure_and_list(sound, tmp_path):
    macros = {
        "table(table)": "table.head[0]",
        "figures(strips)": "strips[0].pictures[0].title",
        "findings(items, class)": "class",
    }
    text = "".join(
        f"{{% macro {name} %}}<p>Own {{{{ {value} }}}}</p>{{% endmacro %}}" for name, value in macros.items()
    )
    page = report_html(overridden(sound, tmp_path, "parts.html", text))
    assert all(f"Own {words}" in page for words in ("Term", "sound by spend", "scorecard")) and "<table" not in page


@pytest.mark.parametrize("mistake", ["{{ titel }}", "{% if %}", "{{ title.__class__.__name__ }}", "{{ 1 / 0 }}"])
def test_a_mistake_in_an_override_names_its_file_and_line(sound, tmp_path, mistake):
    with pytest.raises(RenderError, match=r"header\.html, line 2"):
        report_html(overridden(sound, tmp_path, "header.html", f"<h1>Title</h1>\n{mistake}"))


def test_the_pdf_takes_no_file_that_a_template_points_at(sound, tmp_path):
    Image.new("RGB", (9, 9)).save(tmp_path / "stamp.png")
    document = overridden(sound, tmp_path, "header.html", f'<img src="{(tmp_path / "stamp.png").as_uri()}">')
    with pytest.raises(RenderError, match="fetches nothing"):
        report_pdf(document)
