import json
import re
import subprocess
import sys
from dataclasses import replace
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from pypdf import PdfReader, PdfWriter

from reportgen.core.errors import RenderError
from reportgen.formats.json.encoding import model_json
from reportgen.formats.pdf import WRITER
from tests.built_reports import report_pdf

NUMBER = r"−?[\d,]+(?:\.\d+)?(?:e−?\d+)?"


def reader(data):
    return PdfReader(BytesIO(data))


def value(text):
    return float(text.replace("−", "-").replace(",", ""))


def word_boxes(pdf, folder):
    """For each page, its words as (text, left, top, right), even those beyond the paper's edge."""
    widened = PdfWriter(clone_from=BytesIO(pdf))
    for page in widened.pages:
        page.mediabox.right = page.cropbox.right = 5000
    widened.write(folder / "wide.pdf")
    listing = subprocess.check_output(["pdftotext", "-bbox", folder / "wide.pdf", "-"], text=True)
    pattern = r'xMin="(\S+)" yMin="(\S+)" xMax="(\S+)" yMax="\S+">(.*?)</word>'
    return [
        [(text, float(left), float(top), float(right)) for left, top, right, text in re.findall(pattern, page)]
        for page in listing.split("<page ")[1:]
    ]


def test_the_pdf_reads_back_as_results_json(faulty):
    model, text = json.loads(model_json(faulty.results[0])), " ".join(faulty.pages)
    for c, label in zip(model["coefficients"], ("Intercept", "Ad spend", "region: south"), strict=True):
        row = re.search(label + f" ({NUMBER})" * 5, text)
        shown = [value(cell) for cell in row.groups()]
        assert shown[:4] == pytest.approx([c[key] for key in ("estimate", "se", "low", "high")], abs=c["se"] / 20)
        assert shown[4] == pytest.approx(c["t"], abs=0.005)
    measures = re.search("AIC Fit" + f" ({NUMBER})" * 5 + f".* SSE ({NUMBER}); SST ({NUMBER})", text).groups()
    expected = [model["fit"][key] for key in ("r2", "adj_r2", "sigma", "cv_rmse", "aic", "sse", "sst")]
    assert [value(cell) for cell in measures] == pytest.approx(expected, rel=0.005)
    told = re.search(rf"({NUMBER}) higher for each extra \$1 .*? range: ({NUMBER}) to ({NUMBER})", text).groups()
    expected = [model["answers"][0][key] for key in ("estimate", "low", "high")]
    assert [value(cell) for cell in told] == pytest.approx(expected, abs=0.005)
    row = re.search(rf"\$5; region: north ({NUMBER}) ({NUMBER}) to ({NUMBER}) ({NUMBER}) to ({NUMBER})", text)
    expected = [model["lead"]["predictions"][0][key] for key in ("estimate", "mean_low", "mean_high", "low", "high")]
    assert [value(cell) for cell in row.groups()] == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(("paper", "size"), [("A4", (595, 842)), ("Letter", (612, 792))])
def test_a_sound_model_takes_four_numbered_pages_at_most(sound, paper, size):
    pdf = reader(report_pdf(sound.styled(paper=paper)).data)
    assert len(pdf.pages) <= 4
    assert (round(pdf.pages[0].mediabox.width), round(pdf.pages[0].mediabox.height)) == size
    assert f"Page 2 of {len(pdf.pages)}" in pdf.pages[1].extract_text()
    assert "Appendix" in str(pdf.outline)


def test_a_model_takes_under_two_megabytes_whatever_its_rows(build):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(1, 9, (40_000, 30))).add_prefix("x")
    built = build(frame.assign(y=frame.sum(axis=1) + rng.normal(0, frame.x0)).round(3), [{"formula": "y ~ ."}])
    assert max(len(built.pdf), len(built.html.encode())) < 2e6


def pictures_on_page_one(data):
    return {image.image.convert("RGB").tobytes() for image in reader(data).pages[0].images}


def test_pictures_arrive_unchanged_though_the_layout_never_saw_them(sound, monkeypatch):
    document, expected = sound.document, sound.pdf
    blank = {name: [replace(picture, png=b"") for picture in pictures] for name, pictures in document.pictures.items()}
    WRITER.lay_out(replace(document, pictures=blank))
    monkeypatch.delattr("reportgen.formats.pdf._laid_out")  # no second layout
    assert report_pdf(document).data == expected and document.all_pictures
    drawn = {Image.open(BytesIO(picture.png)).convert("RGB").tobytes() for picture in document.all_pictures}
    assert pictures_on_page_one(expected) == drawn


def test_a_layout_is_made_anew_if_a_picture_could_not_be_drawn(sound):
    fewer = replace(sound.document, pictures={name: some[1:] for name, some in sound.document.pictures.items()})
    expected = report_pdf(fewer).data
    WRITER.lay_out(sound.document)
    assert report_pdf(fewer).data == expected != sound.pdf


def test_a_weasyprint_that_hides_the_stand_ins_is_refused(sound, monkeypatch):
    document, save = sound.document, Image.Image.save
    # The stand-ins lose their marks, as they would if each JPEG were encoded anew.
    monkeypatch.setattr(Image.Image, "save", lambda *args, **options: save(*args, **options | {"comment": b""}))
    with pytest.raises(RenderError, match="pictures blank"):
        report_pdf(document)


def test_a_template_may_hide_every_picture(sound, tmp_path):
    (tmp_path / "custom.css").write_text("img { display: none }")
    assert pictures_on_page_one(report_pdf(sound.styled(templates=tmp_path)).data) == set()


@pytest.mark.skipif(sys.platform != "linux", reason="only there is the search patched")
def test_weasyprint_loads_without_the_search_that_it_would_run():
    def programs_run(load):
        hook = "import sys; sys.addaudithook(lambda event, _: event == 'subprocess.Popen' and print(file=sys.stderr))"
        done = subprocess.run([sys.executable, "-c", f"{hook}\n{load}"], capture_output=True, text=True, check=True)
        return len(done.stderr.splitlines())

    patched = "from reportgen.formats.pdf import library_search as s\nwith s.no_library_search(): import weasyprint"
    assert programs_run(patched) == 0 < programs_run("import weasyprint")


@pytest.mark.parametrize("report", ["wide", "many"])
def test_nothing_is_cut_off_and_no_heading_is_stranded(report, request, tmp_path):
    built = request.getfixturevalue(report)
    pdf = reader(built.pdf)
    width, height = map(float, pdf.pages[0].mediabox[2:])
    headings = {mark.title for entry in pdf.outline for mark in (entry if isinstance(entry, list) else [entry])}
    assert "Appendix" in headings
    for page, words in zip(pdf.pages, word_boxes(built.pdf, tmp_path), strict=True):
        assert min(word[1] for word in words) > 45 and max(word[3] for word in words) < width - 45
        lowest = max((top for _, _, top, _ in words if 40 < top < height - 54), default=0)  # within the margins
        last_line = " ".join(text for text, _, top, _ in words if top == lowest)
        over_pictures = last_line in ("The fit", "Standard plots") and b" Do" in page.get_contents().get_data()
        assert last_line not in headings or over_pictures


def test_a_long_table_repeats_its_head_and_aligns_on_the_right(wide, tmp_path):
    pages = [page for page in wide.pages if re.search(rf"_\s?\d\s?\d\s?\d( {NUMBER}){{5}}", page)]
    assert len(pages) > 1 and all("Term Estimate Std. error" in page for page in pages)
    words = word_boxes(wide.pdf, tmp_path)[wide.pages.index(pages[1])]
    [edge] = [right for text, _, _, right in words if text == "Estimate"]
    assert sum(abs(right - edge) < 0.5 for text, _, _, right in words if re.fullmatch(NUMBER, text)) >= 10
    margin = (612 + 174 * 72 / 25.4) / 2
    assert [right for text, _, _, right in words if text == "p"] == [pytest.approx(margin, abs=1)]


def test_the_contents_give_the_right_pages(many):
    pdf = reader(many.pdf)
    marks = {
        mark.title: pdf.get_destination_page_number(mark) + 1 for mark in pdf.outline if not isinstance(mark, list)
    }
    for title in (many.results[5].spec.name, "Appendix"):
        assert re.search(rf"{title} ?[. ]{{9,}}{marks[title]}\b", " ".join(many.pages))


def test_pdfa_is_declared_and_has_its_colour_profile(sound):
    root = reader(report_pdf(sound.styled(pdfa=True)).data).root_object
    assert b"pdfaid" in root["/Metadata"].get_data() and root["/OutputIntents"]


def test_other_scripts_are_real_text_and_a_missing_font_is_named(sound):
    pdf = report_pdf(replace(sound.document, title="Zoë Ωμέγα Москва"))
    assert "Zoë Ωμέγα Москва" in reader(pdf.data).pages[0].extract_text()
    unknown = report_pdf(replace(sound.document, title="\U0002ebe0"))
    assert ["Install Noto Sans CJK" in warning for warning in unknown.warnings] == [True]


def test_without_pango_the_error_names_the_packages():
    code = """
import cffi
def absent(self, name, *flags):
    raise OSError(name)
cffi.FFI.dlopen = absent
from reportgen.config.settings import Style
from reportgen.formats.pdf import WRITER
WRITER.warm_up(Style())
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "" and "RenderError" in done.stderr and "libpango-1.0-0" in done.stderr.splitlines()[-1]
