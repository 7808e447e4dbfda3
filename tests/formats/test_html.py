"""Opens the HTML in headless Chromium. Frames give it the widths, as its window cannot be as narrow as a phone."""

import html
import json
import re
import subprocess

import pytest

REPORTS = ("sound", "faulty", "wide", "many")
WIDTHS = (375, 1366)
MEASURE = """<script>
const iframes = () => [...document.querySelectorAll("iframe")]
onload = () => document.body.textContent = JSON.stringify(Object.fromEntries(iframes().map(
  ({name, contentDocument: page}) => [name, {
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    images: page.images.length,
    broken: [...page.images].filter(image => !image.naturalWidth || image.alt.length < 20 || image.width < 200).length,
    links: page.links.length,
    dead: [...page.links].map(a => a.getAttribute("href")).filter(to => !page.getElementById(to.slice(1))),
    fetched: page.defaultView.performance.getEntriesByType("resource").length + page.scripts.length,
  }])))
</script>"""


@pytest.fixture(scope="module")
def seen(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser")
    pages = {name: html.escape(request.getfixturevalue(name).html) for name in REPORTS}
    frames = [
        f'<iframe name="{name} {px}" width={px} srcdoc="{pages[name]}"></iframe>' for name in pages for px in WIDTHS
    ]
    page = folder / "frames.html"
    page.write_text('<meta charset="utf-8">' + MEASURE + "".join(frames), encoding="utf-8")
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--hide-scrollbars", "--disable-background-networking"]
    command = ["chromium", *flags, f"--user-data-dir={folder / 'profile'}", "--dump-dom", page.as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    return json.loads(html.unescape(re.search(r"<body>(.*)</body>", shown, re.S)[1]))


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("name", REPORTS)
def test_no_sideways_scroll_broken_image_or_dead_link(seen, request, name, width):
    page = seen[f"{name} {width}"]
    assert (page["overflow"], page["broken"], page["dead"], page["fetched"]) == (0, 0, [], 0)
    assert page["images"] == len(request.getfixturevalue(name).document.all_pictures) and page["links"] >= 4
    assert page["images"] or name == "many"
