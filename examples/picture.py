"""Remakes the pictures in docs/images from the examples' reports. Needs poppler's pdftoppm."""

import shutil
import subprocess
from io import BytesIO
from pathlib import Path

from PIL import Image, ImageOps

import reportgen

EXAMPLES = Path(__file__).parent
IMAGES = EXAMPLES.parent / "docs" / "images"
# For each example shown by a page: its picture's name, the page, the share of it from the top, and dots to the inch.
PAGES = {
    "quickstart": ("report", 1, 1, 110),
    **{name: (name, 1, 0.6, 80) for name in ("yes-or-no", "counts", "absorbed", "mixed", "impossible")},
    "comparison": ("comparison", 2, 1, 80),
}
SHOWN_BY_THEIR_FIT = ("sound", "influence")


def save_page(pdf: Path, name: str, number: int, share: float, dpi: int) -> None:
    command = ["pdftoppm", "-png", "-r", str(dpi), "-f", str(number), "-l", str(number), str(pdf)]
    page = Image.open(BytesIO(subprocess.check_output(command)))
    framed = ImageOps.expand(page.crop((0, 0, page.width, round(share * page.height))), border=1, fill="#c5cad3")
    framed.quantize(128, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        IMAGES / f"{name}.png", optimize=True
    )


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    for config in sorted(EXAMPLES.glob("*.yaml")):
        reportgen.run(config)
        name, out = config.stem, EXAMPLES / "out" / config.stem
        if name in PAGES:
            save_page(out / "report.pdf", *PAGES[name])
        else:
            (figure,) = out.glob(
                "figures/*-fitted.png" if name in SHOWN_BY_THEIR_FIT else f"figures/*-cause-{name}.png"
            )
            shutil.copyfile(figure, IMAGES / f"{name}.png")


if __name__ == "__main__":
    main()
