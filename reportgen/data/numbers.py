"""Text to numbers, when every cell of a column fits one spelling."""

import re

import numpy as np
import pyarrow.compute as pc

from reportgen.arrays import Floats, Mask
from reportgen.data.arrow import to_mask
from reportgen.data.opened import Opened
from reportgen.data.spelling import NUMBER, marks_shown
from reportgen.data.words import Words, floats

STRAY_ADVICE = (
    "Correct the cell, or list it in `missing` under `data` if it means no value. "
    "If the column holds categories, write C(...) around it."
)


def read_numbers(words: Words, decimal: str | None, opened: Opened, required: bool) -> tuple[Floats, str] | None:
    """The values and a phrase on their spelling, or None if the column is not one of numbers."""
    fits = {mark: words.matching(pattern) for mark, pattern in NUMBER.items()}
    if words.present.any() and not required and not words.mostly(fits["."] | fits[","]):
        return None
    mark = decimal or max(fits, key=lambda mark: fits[mark].sum())
    if (stray := words.present & ~fits[mark]).any():
        if (fits["."] | fits[","])[stray.argmax()]:
            why = "as `decimal` says" if decimal else "as the rest of the column does"
            raise words.bad_cell(stray, f'does not use "{mark}" as its decimal mark, {why}. Spell them all alike.')
        raise words.bad_cell(stray, f"is not a number{'' if required else ', as others here are'}. {STRAY_ADVICE}")
    if not decimal and (fits["."] == fits[","]).all():
        mark = _settled(words, opened)
    before, digits, after = pc.extract_regex(words.distinct, NUMBER[mark]).flatten()
    plain = pc.replace_substring_regex(digits, f"[^-+0-9eE{mark}]", "")
    values = floats(pc.replace_substring(plain, ",", "."), words.present)
    values[words.matching(r"^[^0-9]*[-−–(]|-$")] *= -1
    signs = _signs(words, [*pc.unique(before).to_pylist(), *pc.unique(after).to_pylist()], values)
    features = ["a decimal comma"] if mark == "," else []
    features += ["thousands marks"] if (to_mask(pc.not_equal(plain, digits)) & words.present).any() else []
    return words.spread(values), " and ".join(features + [f"the sign {sign} dropped" for sign in signs])


def _settled(words: Words, opened: Opened) -> str:
    """The decimal mark of a column that fits both spellings, if the rest of the table shows it."""
    for mark in ",.":
        marked = words.matching(f"[0-9][{mark}][0-9]")
        if not marked.any():
            continue
        shown = marks_shown(opened.first_rows, mark)
        if len(shown) == 1:
            return shown.pop()
        if (mark == "." and not opened.comma_country) or (mark == "," and words.matching("^-?[$£]").any()):
            return "."
        raise words.bad_cell(
            marked,
            f'has two readings: "{mark}" may be a decimal mark or a thousands mark. '
            "Settle it with `decimal: '.'` or `decimal: ','` under `data`.",
        )
    return "."


def _signs(words: Words, affixes: list[str | None], values: Floats) -> list[str]:
    """The column's currency or percent sign. Cells in different units cannot be compared."""
    signs = list(dict.fromkeys(sign for affix in affixes if (sign := re.sub(r"[-+−–()\s]", "", affix or ""))))
    if len(signs) > 1:
        raise words.bad_cell(
            _signed(words, signs[1]), f"is in {signs[1]}, but other cells are in {signs[0]}. Use one unit."
        )
    if signs == ["%"] and (bare := words.present & ~_signed(words, "%") & (np.abs(values) > 0)).any():
        raise words.bad_cell(bare, "has no % sign, as other cells do, so its scale is unclear. Spell them all alike.")
    return signs


def _signed(words: Words, sign: str) -> Mask:
    return to_mask(pc.match_substring(words.distinct, sign)) & words.present
