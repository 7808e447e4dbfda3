"""Remakes docs/images/report.png, page 1 of the quickstart's report. Needs poppler's pdftoppm."""

import subprocess
from io import BytesIO
from pathlib import Path

from PIL import Image, ImageOps

import reportgen

EXAMPLES = Path(__file__).parent


def main() -> None:
    reportgen.run(EXAMPLES / "quickstart.yaml")
    pdf = EXAMPLES / "out" / "quickstart" / "report.pdf"
    page = Image.open(BytesIO(subprocess.check_output(["pdftoppm", "-png", "-r", "100", "-l", "1", pdf])))
    framed = ImageOps.expand(page, border=1, fill="#c5cad3")
    framed.quantize(128, Image.Quantize.FASTOCTREE).save(EXAMPLES.parent / "docs/images/report.png", optimize=True)


if __name__ == "__main__":
    main()
