"""Stata, SPSS and SAS files, with their variable and value labels."""

import io
from typing import Any

import pyreadstat

from reportgen.config.settings import DataSource
from reportgen.data.arrow import from_objects
from reportgen.data.opened import Cells, Opened, Wanted

_READERS: dict[str, tuple[str, Any]] = {
    ".dta": ("Stata", pyreadstat.read_dta),
    ".sav": ("SPSS", pyreadstat.read_sav),
    ".zsav": ("SPSS", pyreadstat.read_sav),
    ".por": ("SPSS", pyreadstat.read_por),
    ".sas7bdat": ("SAS", pyreadstat.read_sas7bdat),
    ".xpt": ("SAS", pyreadstat.read_xport),
}


def open_statistical(raw: bytes, suffix: str, source: DataSource) -> Opened:
    program, reader = _READERS[suffix]
    options = {"output_format": "dict"} | ({"encoding": source.encoding} if source.encoding else {})
    about = reader(io.BytesIO(raw), metadataonly=True, **options)[1]
    names = about.column_names

    def read(wanted: Wanted) -> list[Cells]:
        columns = reader(io.BytesIO(raw), usecols=[names[k] for k in wanted], **options)[0]
        return [from_objects(columns[names[k]], as_text=False) for k in wanted]

    return Opened(
        names,
        read,
        [f"Read in {program} format."],
        labels={k: label.strip() for k, label in enumerate(about.column_labels) if label},
        value_labels={
            k: {code: label for code, label in coded.items() if not isinstance(code, str)}
            for k, name in enumerate(names)
            if (coded := about.variable_value_labels.get(name))
        },
    )
