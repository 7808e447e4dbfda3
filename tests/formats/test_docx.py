"""report.docx, read back."""

from dataclasses import replace
from io import BytesIO

import docx
import pytest
from PIL import Image

from reportgen.core.errors import RenderError
from reportgen.formats.docx import WRITER
from reportgen.report.blocks import Heading, Paragraph, TextTable

SVG = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="90" height="30"><rect width="90" height="30" fill="#7a1f3d"/></svg>'
)


def saved(document):
    return WRITER.write(document, {}).files["report.docx"]


def opened(document):
    return docx.Document(BytesIO(saved(document)))


def test_word_has_the_reports_own_headings_sentences_and_tables(faulty):
    word, blocks = opened(faulty.document), [*faulty.parts.summary, *faulty.parts.after_summary]
    headings = [(each.text, each.style.name) for each in word.paragraphs if each.style.name.startswith("Heading")]
    assert headings == [(each.text, f"Heading {each.level - 1}") for each in blocks if isinstance(each, Heading)]
    assert {each.text for each in blocks if isinstance(each, Paragraph)} <= {each.text for each in word.paragraphs}
    cells = [[tuple(cell.text for cell in row.cells[1:]) for row in table.rows] for table in word.tables]
    tables = [each for each in blocks if isinstance(each, TextTable)]
    assert len(tables) > 5 and all([each.head[1:], *(row.cells for row in each.rows)] in cells for each in tables)
    assert len(word.element.xpath("//w:tblHeader")) == len(tables)


def test_every_picture_has_its_alt_text_and_every_link_its_bookmark(faulty):
    body = opened(faulty.document).element
    assert sorted(body.xpath("//wp:docPr/@descr")) == sorted(each.alt for each in faulty.document.all_pictures)
    links = set(body.xpath("//w:hyperlink/@w:anchor"))
    assert links and links <= set(body.xpath("//w:bookmarkStart/@w:name"))


@pytest.mark.parametrize("name", ["logo.jpg", "logo.svg"])
def test_the_branding_reaches_word(sound, tmp_path, name):
    Image.new("RGB", (90, 30), "#7a1f3d").save(tmp_path / "logo.jpg")
    (tmp_path / "logo.svg").write_text(SVG)
    word = opened(sound.styled(logo=tmp_path / name, color="#7a1f3d", footer="R&D <north>", paper="Letter"))
    [section], logo = word.sections, word.inline_shapes[0]
    picture = Image.open(BytesIO(word.part.related_parts[word.element.xpath("//a:blip/@r:embed")[0]].blob))
    assert picture.getpixel((5, 5))[:3] == pytest.approx((0x7A, 0x1F, 0x3D), abs=3)
    assert logo.width / logo.height == pytest.approx(3, rel=0.01)
    assert {str(word.styles[style].font.color.rgb) for style in ("Title", "Heading 1")} == {"7A1F3D"}
    assert "R&D <north>" in section.footer.paragraphs[0].text and round(section.page_width.inches, 1) == 8.5


def test_a_logo_that_is_no_picture_is_named(sound, tmp_path):
    (tmp_path / "logo.png").write_text("not a picture")
    with pytest.raises(RenderError, match=r"logo\.png cannot be read"):
        saved(sound.styled(logo=tmp_path / "logo.png"))


def test_users_text_stays_text_and_the_bytes_stay_the_same(sound):
    document = replace(sound.document, title="</w:t> R&D \x07東京" + " long" * 80)
    assert opened(document).paragraphs[0].text == document.title.replace("\x07", " ")
    assert saved(document) == saved(document)


def test_no_table_is_wider_than_the_text(many):
    word = opened(many.document)
    widths = [sum(column.width.mm for column in table.columns) for table in word.tables]
    assert widths == pytest.approx([174] * len(widths), abs=0.5)
    assert min(table.columns[0].width.mm for table in word.tables) > 30
