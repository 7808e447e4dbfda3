"""The table that describes the data: each column used, by the focus's levels where it has a few."""

from collections.abc import Iterator, Mapping

import numpy as np

from reportgen.config.names import Names
from reportgen.core.arrays import Floats, Mask
from reportgen.core.wording import count, decimals_for
from reportgen.data.table import Column
from reportgen.report.blocks import Row, TextTable
from reportgen.report.cells import as_typed, cell, share, text_width
from reportgen.report.labels import are_no_and_yes
from reportgen.results.model import Analysis, ModelResult

_MOST_COLUMNS = 16
_MOST_SIDES = 4  # levels of the focus that stand side by side
_MOST_LEVELS = 12
_LONGEST_HEAD = 18  # characters; longer names are numbered, and spelt out under the table

Sides = Mapping[str, Mask | slice]


def data_table(model: ModelResult, analysis: Analysis) -> TextTable:
    variables, names = analysis.observations.variables, model.names
    kept = [*(name for name in variables if name not in analysis.predictors), *analysis.predictors][:_MOST_COLUMNS]
    split = next((name for name in model.spec.focus if _levels(variables[name], _MOST_SIDES)), None)
    sides: Sides = _sides(split, variables[split], names) if split else {"All rows": slice(None)}
    any_gaps = any(analysis.gaps.get(name) for name in kept)
    sizes = [np.count_nonzero(rows) if isinstance(rows, np.ndarray) else analysis.fit.n for rows in sides.values()]

    def gaps(name: str | None) -> list[str]:
        if not any_gaps:
            return []
        return [f"{analysis.gaps.get(name, 0):,}" if name else ""]

    rows = [Row("Rows used", (*(f"{size:,}" for size in sizes), "", *gaps(split)))]
    for name in (name for name in variables if name in kept and name != split):
        most = _MOST_LEVELS if name in analysis.predictors else 2  # the rest are the response, and groupings
        for place, (label, cells) in enumerate(_described(name, variables[name], sides, names, most)):
            rows.append(Row(label, (*cells, *gaps(None if place else name))))
    caption = "A number is given as its mean (and SD), and a level as its count (and share)."
    if any_gaps:
        caption += " Gaps are the rows read that lack a value."
    if len(variables) > len(kept):
        caption += f" These are the response and the strongest of {len(variables):,} columns."
    heads = [*sides]
    if max(map(text_width, heads)) > _LONGEST_HEAD:
        heads = [f"({number})" for number in range(1, len(sides) + 1)]
        caption = f"{'; '.join(map(' '.join, zip(heads, sides, strict=True)))}. {caption}"
    head = (f"By {names.prose(split)}" if split else "Column", *heads, "Range", *(["Gaps"] if any_gaps else []))
    return TextTable(head, tuple(rows), caption)


def _levels(column: Column, most: int) -> list[tuple[str, float]]:
    """Each with its code, if the column is a factor of few levels or a number of two values."""
    if column.kind == "text":
        return [(level, code) for code, level in enumerate(column.levels)] if len(column.levels) <= most else []
    ends = sorted({int(column.values.argmin()), int(column.values.argmax())}, key=column.values.__getitem__)
    two = len(ends) == 2 and all(
        np.isin(some, column.values[ends]).all() for some in (column.values[:200], column.values)
    )
    return [(as_typed(column.text(at)), column.values[at]) for at in ends] if two else []


def _sides(name: str, column: Column, names: Names) -> Sides:
    return {names.level(name, level): column.values == code for level, code in _levels(column, _MOST_SIDES)}


def _described(name: str, column: Column, sides: Sides, names: Names, most: int) -> Iterator[tuple[str, list[str]]]:
    if levels := _levels(column, most):
        yes_or_no = len(levels) == 2 and are_no_and_yes(levels[0][0], levels[1][0])
        for level, code in levels[1:] if yes_or_no else levels:
            met = [column.values[rows] == code for rows in sides.values()]
            counts = [
                f"{np.count_nonzero(each):,} ({share(float(each.mean())).replace('under ', '<').replace('over ', '>')})"
                for each in met
            ]
            yield f"{names.label(name)}: {names.level(name, level)}", [*counts, ""]
    elif column.kind == "text":
        yield (
            names.label(name),
            [*(count(int(np.count_nonzero(np.bincount(column.values[rows]))), "level") for rows in sides.values()), ""],
        )
    elif column.kind == "date":
        first, last = (column.text(int(at))[:10] for at in (column.values.argmin(), column.values.argmax()))
        yield names.label(name), [*[""] * len(sides), f"{first} to {last}"]
    else:
        yield names.axis(name), _numbers(column.values, sides, years=not names.spec(name).unit)


def _numbers(values: Floats, sides: Sides, *, years: bool) -> list[str]:
    low, high = float(values.min()), float(values.max())
    unit = max(-low, high) or 1  # so that no square overflows
    spreads = [
        (own.mean(), (own / unit).std(ddof=1) * unit if len(own) > 1 else np.nan)
        for own in map(values.__getitem__, sides.values())
    ]
    decimals = max(decimals_for(max((spread for _, spread in spreads if spread > 0), default=unit), 2), 0)
    whole = not (values[:1000] % 1).any()
    decimals += decimals == 0 and high - low < 100 and not whole
    ends = [cell(end, 0 if whole else decimals) for end in (low, high)]
    cells = [
        *(f"{cell(float(mean), decimals)} ({cell(float(spread), decimals)})" for mean, spread in spreads),
        " to ".join(ends),
    ]
    return [text.replace(",", "") for text in cells] if years and whole and low > 1500 and high < 2100 else cells
