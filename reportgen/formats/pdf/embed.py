"""Puts pictures into a PDF without decoding them.

WeasyPrint re-encodes every PNG, which would cost more than the layout. So it is given a small blank JPEG of each
picture's shape, and the finished file's streams are swapped for the PNGs' own compressed data. Layout thus needs no
pixels, and can run while they are still being drawn. This rests on how WeasyPrint and pydyf hold a JPEG, so their
versions are capped, and one that would leave the pictures blank is refused.
"""

import re
import struct
from collections.abc import Iterator, Mapping, Sequence
from io import BytesIO
from typing import Any

import pydyf
from PIL import Image

from reportgen.core.errors import RenderError
from reportgen.formats.pdf.engine import weasyprint
from reportgen.report.picture import Picture

_ADDRESS = re.compile(r"reportgen-picture:(\d+)/(\d+)x(\d+)")
_PIXELS_PER_MM = 2


def address(number: int, picture: Picture) -> str:
    width, height = (round(size * _PIXELS_PER_MM) for size in (picture.width_mm, picture.height_mm))
    return f"reportgen-picture:{number}/{width}x{height}"


class Fetcher(weasyprint.urls.URLFetcher):  # type: ignore[misc]
    """Serves stand-ins and inline data, and stops the rendering at any other address."""

    def __init__(self) -> None:
        super().__init__(allowed_protocols={"data"}, fail_on_errors=True)

    def fetch(self, url: str, headers: Mapping[str, str] | None = None) -> Any:
        wanted = _ADDRESS.fullmatch(url)
        if wanted is None:
            return super().fetch(url, headers)
        blank = BytesIO()
        Image.new("L", (int(wanted[2]), int(wanted[3]))).save(blank, "JPEG", comment=url + ";")
        return weasyprint.urls.URLFetcherResponse(url, blank.getvalue())


def swap_in(pdf: pydyf.PDF, pictures: Sequence[Picture]) -> None:
    found = list(_stand_ins(pdf))
    if pictures and not found:
        _check_swap()
    for number, image in found:
        _fill(image, pictures[number].png)


def _check_swap() -> None:
    """A template may leave out every picture, so a page that surely has one shows whether the library is to blame."""
    found: list[object] = []
    page = weasyprint.HTML(string='<img src="reportgen-picture:0/1x1">', url_fetcher=Fetcher())
    page.write_pdf(finisher=lambda _, pdf: found.extend(_stand_ins(pdf)))
    if not found:
        versions = f"WeasyPrint {weasyprint.__version__} with pydyf {pydyf.__version__}"
        raise RenderError(f"{versions} would leave the pictures blank. Install the versions that reportgen asks for.")


def _stand_ins(pdf: pydyf.PDF) -> Iterator[tuple[int, pydyf.Stream]]:
    for image in pdf.objects:
        jpeg = isinstance(image, pydyf.Stream) and image.extra.get("Filter") == "/DCTDecode"
        if jpeg and (stand_in := _ADDRESS.search(image.stream[0].data[:100].decode("latin-1"))):
            yield int(stand_in[1]), image


def _fill(image: pydyf.Stream, png: bytes) -> None:
    """The pixel data of an 8-bit palette PNG is also a valid PDF stream."""
    chunks: dict[bytes, list[bytes]] = {}
    position = 8
    while position < len(png):
        length, kind = struct.unpack_from("!I4s", png, position)
        chunks.setdefault(kind, []).append(png[position + 8 : position + 8 + length])
        position += length + 12
    width, height = struct.unpack_from("!II", chunks[b"IHDR"][0])
    [palette] = chunks[b"PLTE"]
    image.stream = [b"".join(chunks[b"IDAT"])]
    image.extra |= {
        "Width": width,
        "Height": height,
        "ColorSpace": pydyf.Array(["/Indexed", "/DeviceRGB", len(palette) // 3 - 1, f"<{palette.hex()}>"]),
        "Filter": "/FlateDecode",
        "DecodeParms": pydyf.Dictionary({"Predictor": 15, "Columns": width}),
    }
