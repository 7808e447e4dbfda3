"""Opens the HTML in headless Chromium. Frames give it the widths, as its window cannot be as narrow as a phone."""

import html
import json
import re
import subprocess

import pandas as pd
import pytest
from PIL import Image
from pypdf import PdfReader

from tests.built_reports import report_html
from tests.conftest import Project

REPORTS = ("sound", "faulty", "wide", "many")
PAGES = (*REPORTS, "branded", "index")
WIDTHS = {"phone": 320, "phone at 200%": 188, "laptop at 200%": 683, "laptop": 1366}  # zoom halves the CSS pixels
LONG = "A_NAME_OF_SIXTY_CHARACTERS_THAT_HAS_NO_PLACE_TO_BREAK_AT_ALL"
MEASURE = """<script>
const lines = node => {
  const range = new Range()
  range.selectNodeContents(node)
  return new Set([...range.getClientRects()].map(box => Math.round(box.top))).size
}
const measure = page => {
  const all = query => [...page.querySelectorAll(query)], box = element => element.getBoundingClientRect()
  const width = page.documentElement.clientWidth, logo = page.querySelector(".logo")
  const link = page.querySelector("tbody th a"), row = link?.closest("tr")
  row?.scrollIntoView({block: "center"})
  const rowIsLink = row && page.elementFromPoint(box(row).left + 0.6 * box(row).width, box(row).bottom - 4) == link
  page.defaultView.scrollTo(0, 1e6)
  return {
    overflow: page.documentElement.scrollWidth - width,
    images: all("figure img").length,
    broken: all("figure img").filter(image => !image.naturalWidth || image.alt.length < 20 || image.width < 150).length,
    split: all(".figures td").filter(cell => lines(cell) > 1).map(cell => cell.textContent),
    hidden: all(".scroll").filter(table => table.scrollWidth > table.clientWidth + 1).length,
    links: all("a[href^='#']").length,
    dead: all("a[href^='#']").map(a => a.getAttribute("href")).filter(to => !page.getElementById(to.slice(1))),
    unlisted: all("h2[id]:not(.question), h3[id^=model]").filter(h => !all(`nav [href='#${h.id}']`).length).length,
    topInReach: all(".top").some(a => box(a).top > 0 && box(a).bottom < page.defaultView.innerHeight),
    logo: logo && box(logo).right <= width && box(logo).width / box(logo).height,
    rowIsLink,
    fetched: page.defaultView.performance.getEntriesByType("resource").length + page.scripts.length,
  }
}
onload = () => document.body.textContent = JSON.stringify(Object.fromEntries(
  [...document.querySelectorAll("iframe")].map(frame => [frame.name, measure(frame.contentDocument)])))
</script>"""


def chromium(folder, *arguments):
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--hide-scrollbars", "--disable-background-networking"]
    command = ["chromium", *flags, f"--user-data-dir={folder / 'profile'}", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout


@pytest.fixture(scope="module")
def pages(request, build, shops, tmp_path_factory):
    """With a logo and long names, and the index of a batch in which a group failed."""
    project = Project(tmp_path_factory.mktemp("batch"))
    project.run(pd.concat([project.shops("2", LONG), project.line(rows=1).assign(shop="tiny")]), by="shop")
    Image.new("RGB", (1200, 200), "#7a1f3d").save(logo := project.folder / "logo.png")
    model = {"formula": "sound ~ spend + region", "focus": "region", "question": LONG}
    branded = build(shops.replace("south", LONG), [model], title=LONG, author=LONG, style={"footer": LONG})
    found = {name: request.getfixturevalue(name).html for name in REPORTS}
    index = (project.out / "index.html").read_text(encoding="utf-8")
    return found | {"branded": report_html(branded.styled(logo=logo)), "index": index}


@pytest.fixture(scope="module")
def seen(pages, tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser")
    frames = [
        f'<iframe name="{name} {screen}" width={px} height=600 srcdoc="{html.escape(page)}"></iframe>'
        for name, page in pages.items()
        for screen, px in WIDTHS.items()
    ]
    (page := folder / "frames.html").write_text('<meta charset="utf-8">' + MEASURE + "".join(frames), encoding="utf-8")
    shown = chromium(folder, "--dump-dom", page.as_uri())
    return json.loads(html.unescape(re.search(r"<body>(.*)</body>", shown, re.S)[1]))


@pytest.mark.parametrize("screen", WIDTHS)
@pytest.mark.parametrize("name", PAGES)
def test_no_sideways_scroll_split_number_broken_image_or_dead_link(seen, name, screen):
    page = seen[f"{name} {screen}"]
    assert (page["overflow"], page["split"], page["broken"], page["dead"], page["fetched"]) == (0, [], 0, [], 0)
    assert page["topInReach"]


@pytest.mark.parametrize("name", REPORTS)
def test_every_picture_shows_and_the_contents_reach_every_section(seen, request, name):
    page = seen[f"{name} phone"]
    assert page["images"] == len(request.getfixturevalue(name).document.all_pictures)
    assert page["links"] >= 4 and page["unlisted"] == 0 and (page["images"] or name == "many")


@pytest.mark.parametrize("name", PAGES)
def test_on_a_phone_no_figure_hides_beyond_its_tables_edge(seen, name):
    assert seen[f"{name} phone"]["hidden"] == 0


@pytest.mark.parametrize("screen", WIDTHS)
def test_a_wide_logo_keeps_its_shape_and_a_groups_whole_row_is_its_link(seen, screen):
    assert seen[f"branded {screen}"]["logo"] == pytest.approx(6, rel=0.02) and seen[f"index {screen}"]["rowIsLink"]


def test_the_index_says_why_a_group_failed(pages):
    rows = re.findall(r'<th scope="row">(.*?)</tr>', pages["index"])
    assert "tiny" in rows[0] and "1 row" in rows[0] and "Failed" in rows[0] and "shop 2" in rows[1]


def test_a_browser_prints_all_of_the_report_and_none_of_its_navigation(faulty, tmp_path):
    (page := tmp_path / "report.html").write_text(faulty.html, encoding="utf-8")
    chromium(tmp_path, "--no-pdf-header-footer", f"--print-to-pdf={tmp_path / 'printed.pdf'}", page.as_uri())
    printed = PdfReader(tmp_path / "printed.pdf").pages
    text = "".join("".join(each.extract_text().split()) for each in printed)
    coefficients = faulty.document.models[0].details.coefficients
    assert all("".join("".join(row.cells).split()) in text for row in coefficients.rows)
    assert "Onaverage" in text and "Versions" in text and "Contents" not in text and "↑" not in text
    assert sum(len(each.images) for each in printed) >= len(faulty.document.all_pictures)
    assert len(printed) <= len(faulty.pages) + 2
