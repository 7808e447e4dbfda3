"""results.json, of a report and of a batch."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from reportgen.formats.writer import Writer, Written

if TYPE_CHECKING:
    from reportgen.report.document import Document
    from reportgen.report.overview import Overview
    from reportgen.results.model import ModelResult


class Json(Writer):
    file = "results.json"
    media_type = "application/json"
    linked = True
    in_overview = "always"

    def extract(self, result: ModelResult) -> bytes:
        from reportgen.formats.json.encoding import model_json

        return model_json(result)

    def write(self, document: Document, extracts: Mapping[str, bytes]) -> Written:
        from reportgen.formats.json.encoding import report_json

        return Written({self.file: report_json(document, extracts.values())})

    def overview(self, overview: Overview) -> Written:
        from reportgen.formats.json.encoding import overview_json

        return Written({self.file: overview_json(overview)})


WRITER = Json()
