"""The analyst's own words in every format: Markdown is set, HTML stays text, and nothing is fetched."""

import re
from html import unescape
from io import BytesIO

import docx
import pytest
from PIL import Image
from pypdf import PdfReader

from reportgen.formats.docx import WRITER as WORD
from reportgen.formats.mail import mail_html, mail_text
from reportgen.report.letter import report_letter

RAW = '<script>alert(1)</script> <img src="stamp.png"> {{ 7 * 7 }}'
ADDRESS = "https://example.org/study"
WORDS = """Some **strong** and *slanted* words, and [the study]({address}).

{raw} ![a stamp]({stamp}) [a file](notes.txt) [a script](javascript:alert(1))

3. third
4. fourth
   - nested

| Item | Cost |
|---|--:|
| Rent | 12 |
"""


@pytest.fixture(scope="module")
def built(build, shops, tmp_path_factory):
    Image.new("RGB", (9, 9)).save(stamp := tmp_path_factory.mktemp("markdown") / "stamp.png")
    model = {"formula": "sound ~ spend", "question": "Does <b>it</b> pay?", "comment": "Our `comment`."}
    words = {"introduction": WORDS.format(address=ADDRESS, raw=RAW, stamp=stamp), "conclusion": "> Spend more."}
    return build(shops, [model], author="R&D <team>", client="the board", output={"audience": "client"}, **words)


def letter(built):
    return report_letter(built.document, "firm")


def word(built):
    return docx.Document(BytesIO(WORD.write(built.document, {}).files["report.docx"]))


def visible(html):
    return unescape(re.sub(r"<[^>]*>", "", html[html.index("<body") :]))


HTML = {
    "page": lambda built: built.html,
    "mail": lambda built: mail_html(letter(built), built.config.style, attached=False),
}
TEXTS = {
    "page": lambda built: visible(HTML["page"](built)),
    "mail": lambda built: visible(HTML["mail"](built)),
    "plain mail": lambda built: mail_text(letter(built), attached=False),
    "pdf": lambda built: " ".join(built.pages),
    "word": lambda built: " ".join(each.text for each in word(built).paragraphs),
}


@pytest.mark.parametrize("form", TEXTS)
def test_the_words_stand_in_order_and_html_stays_text(built, form):
    text = " ".join(TEXTS[form](built).split())
    parts = ["by R&D <team> for the board", "Some strong and slanted", RAW, "a stamp a file", "nested"]
    parts += ["Does <b>it</b> pay?", "On average", "Our comment", "Conclusion", "Spend more."]
    places = [text.index(part) for part in parts]
    assert places == sorted(places)


@pytest.mark.parametrize("form", HTML)
def test_html_has_the_markup_and_points_only_at_the_web_address(built, form):
    html = HTML[form](built)
    for markup in ("<b>strong</b>", "<i>slanted</i>", '<ol start="3"', "<code>comment</code>", "<blockquote"):
        assert markup in html
    assert re.search(r'<td style="[^"]*text-align: right">12</td>', html) and "<script" not in html
    assert re.findall(r'(?:href|src)="(?!#|data:)([^"]*)"', html) == [ADDRESS]


def test_the_pdf_links_to_the_address_and_takes_no_picture_from_the_disk(built):
    pages = PdfReader(BytesIO(built.pdf)).pages
    actions = [link.get_object().get("/A", {}) for page in pages for link in page.get("/Annots", ())]
    assert {action["/URI"] for action in actions if "/URI" in action} == {ADDRESS}
    assert (9, 9) not in [image.image.size for page in pages for image in page.images]


def test_word_has_its_own_lists_and_table_and_one_outward_link(built):
    document = word(built)
    styles = {each.text: each.style.name for each in document.paragraphs}
    assert [styles[text] for text in ("third", "nested")] == ["List Number", "List Bullet 2"]
    assert [[cell.text for cell in row.cells] for row in document.tables[0].rows] == [["Item", "Cost"], ["Rent", "12"]]
    assert [each.target_ref for each in document.part.rels.values() if each.is_external] == [ADDRESS]
    assert len(document.inline_shapes) == len(built.document.all_pictures)
