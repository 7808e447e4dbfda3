"""Remakes the pictures in docs/images from the examples' reports. Needs poppler's pdftoppm."""

import shutil
import subprocess
from io import BytesIO
from pathlib import Path

from PIL import Image, ImageOps

import reportgen

EXAMPLES = Path(__file__).parent
IMAGES = EXAMPLES.parent / "docs" / "images"
SHOWN_BY_PAGE_ONE = ("quickstart", "yes-or-no", "counts", "absorbed", "mixed", "impossible", "comparison")
SHOWN_BY_THEIR_FIT = ("sound", "influence")
ABOVE_FOOTER = 0.93  # of the page's height


def save_page_one(pdf: Path, name: str, dpi: int) -> None:
    """Without the blank space below its last line."""
    page = Image.open(BytesIO(subprocess.check_output(["pdftoppm", "-png", "-r", str(dpi), "-l", "1", str(pdf)])))
    body = page.crop((0, 0, page.width, round(ABOVE_FOOTER * page.height)))
    ink = ImageOps.invert(body).getbbox()
    assert ink
    framed = ImageOps.expand(body.crop((0, 0, body.width, min(ink[3] + ink[1], body.height))), border=1, fill="#c5cad3")
    framed.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        IMAGES / f"{name}.png", optimize=True
    )


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    for config in sorted(EXAMPLES.glob("*.yaml")):
        reportgen.run(config)
        name, out = config.stem, EXAMPLES / "out" / config.stem
        if name in SHOWN_BY_PAGE_ONE:
            save_page_one(out / "report.pdf", name, 110 if name == "quickstart" else 80)  # the README shows it larger
        else:
            (figure,) = out.glob(
                "figures/*-fitted.png" if name in SHOWN_BY_THEIR_FIT else f"figures/*-cause-{name}.png"
            )
            shutil.copyfile(figure, IMAGES / f"{name}.png")


if __name__ == "__main__":
    main()
