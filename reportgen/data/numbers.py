"""Text to numbers, when every cell of a column fits one spelling."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from reportgen.config.settings import DataSource
from reportgen.core.arrays import Floats, Mask
from reportgen.data.arrow import to_mask
from reportgen.data.raw_table import BadCell, RawTable
from reportgen.data.spelling import ACCOUNTING_ZERO, NUMBER, STATUS_FLAG, marks_shown
from reportgen.data.words import FEW_LEVELS, Words, floats

_DIGITS, _DECIMAL = r"\d[\d.,]*( \d{3}[\d.,]*)*", r"\d+([., ]\d{3})*[.,]\d+"
_CLOCK = r"\d+(:\d\d){1,3}([.,]\d+)?"
# Measurements that cannot be read as they stand. "36 months" and "60 months" are levels; many weights in kg are not.
_MEASURES = {
    "a time or a duration": rf"(?i)^-?((\d+ days?,? \+?)?{_CLOCK}( ?[ap]m)?|PT?\d[\d.YMWDTHS]*[YMWDHS]"
    r"|(\d+([.,]\d+)? ?([dhmsw]|mo|y|yr|hr|min|sec|hour|minute|second|day|week|month|year)s?\.?,? ?){2,}|\d+h\d\d)$",
    "a number with a unit or a flag": rf"^-?{_DIGITS}( \D{{1,8}}|[a-zµ°'\"*#†]\D{{0,7}})$"
    rf"|^\D{{0,5}}{_DECIMAL}\D{{0,8}}$",
    "a number in a spelling that cannot be read": r"^'-?[\d.,]+$|^\d+ \d/\d+$|^[０-９．，－]+$",
}
_SURE_DURATION = r"^-?(\d+ days?,? \+?\d+:|0:\d\d:\d\d|PT\d)"  # however few there are
_TIME_SLOT = r"(?i)^([01]\d|2[0-4]):[03]0(:00)?$|^\d\d?:[03]0 ?[ap]m$"  # levels, however many there are
_FLAGGED_DISTANCE = 3  # the farthest that a flagged number may lie, in ranges of the unflagged ones
# Levels that would pass for numbers: bands such as 50- and 55-, and codes such as CAD1 and CAD2.
_LEVELS = (r"^\d+-$", r"^[A-Za-z]+\.?\d\d?$")
IF_LEVELS = "If the column holds categories, write C(...) around it."
_IF_FLAG = "A mark after a number that leaves its value as it is goes in `flags`."


def stray_cell(words: Words, stray: Mask, kind: str, required: bool) -> BadCell:
    """`required` is true if the column must be of this kind, and false if its other cells suggest so."""
    if required:
        return words.bad_cell(stray, f"is not {kind}, which is needed here.")
    advice = f"Correct the cell, or list it in `missing` under `data` if it means no value. {IF_LEVELS}"
    if kind == "a number" and words.matching(r"^-?[\d.,]+ ?\D{1,3}$")[stray.argmax()]:
        advice += f" {_IF_FLAG}"
    return words.bad_cell(stray, f"is not {kind}, as others in the column are. {advice}")


def read_numbers(words: Words, source: DataSource, raw: RawTable, required: bool) -> tuple[Floats, str] | None:
    """The values and a phrase on their spelling, or None if the column is not one of numbers."""
    pattern = _flagged(source.flags, STATUS_FLAG)
    flagged = words.matching(pattern)
    if not flagged.any():
        return _read_numbers(words, source.decimal, raw, required)
    if source.flags:  # those that the config names need no proof
        flagged &= ~words.matching(_flagged(source.flags))
    lettered = flagged & words.matching(r"^[^#]*[A-Za-z][)\]]?$")
    bare = words.present & ~lettered
    # On every cell a letter is a unit. Among a few repeated values any flag makes a level, as in 2 and 2 b.
    if not bare.any() or (flagged.any() and words.repeat()):
        return _read_numbers(words, source.decimal, raw, required)
    unflagged = replace(words, distinct=pc.replace_substring_regex(words.distinct, pattern, r"\1"))
    if (found := _read_numbers(unflagged, source.decimal, raw, required)) is None:
        return None
    values, how = found
    plain = values[np.append(bare, False)[words.codes]]
    centre = np.median(plain)
    far = np.abs(values - centre) > _FLAGGED_DISTANCE * max(np.ptp(plain), abs(centre) / 10)
    if far.any():
        stray = np.arange(len(bare)) == words.codes[far.argmax()]
        raise words.bad_cell(stray, f"is far from the unmarked numbers, so it may be in another unit. {_IF_FLAG}")
    return values, " and ".join(filter(None, (how, "the flags after them dropped")))


def _flagged(flags: Collection[str], usual: str = "") -> str:
    """The pattern of a number's last sign and the flags after it."""
    given = "|".join(re.escape(flag) for flag in flags if flag)
    return rf"([\d%])(?:{'|'.join(filter(None, (usual, given and f' *(?:{given})+')))})$"


def _read_numbers(words: Words, decimal: str | None, raw: RawTable, required: bool) -> tuple[Floats, str] | None:
    if words.matching(ACCOUNTING_ZERO).any():
        words = replace(words, distinct=pc.replace_substring_regex(words.distinct, ACCOUNTING_ZERO, "0"))
    lone_bracket = words.matching(r"^[^(]*\)|\([^)]*$")
    fits = {mark: words.matching(pattern) & ~lone_bracket for mark, pattern in NUMBER.items()}
    if words.present.any() and not required and not _are_numbers(words, fits["."] | fits[","]):
        return None
    mark = decimal or max(fits, key=lambda mark: fits[mark].sum())
    if (stray := words.present & ~fits[mark]).any():
        if (fits["."] | fits[","])[stray.argmax()]:
            why = "as `decimal` says" if decimal else "as the rest of the column does"
            raise words.bad_cell(stray, f'does not use "{mark}" as its decimal mark, {why}. Spell them all alike.')
        raise stray_cell(words, stray, "a number", required)
    if not decimal and (fits["."] == fits[","]).all():
        mark = _settled(words, raw)
    before, digits, after = pc.extract_regex(words.distinct, NUMBER[mark]).flatten()
    digits = pc.utf8_rtrim(digits, "-–")
    plain = pc.replace_substring_regex(digits, f"[^-+0-9eE{mark}]", "")
    values = floats(pc.replace_substring(plain, ",", "."), words.present)
    values[words.matching(r"^[^0-9]*[-−–(]|[^-.,]-$")] *= -1
    signs = _signs(words, [*pc.unique(before).to_pylist(), *pc.unique(after).to_pylist()], values)
    features = ["a decimal comma"] if mark == "," else []
    features += ["thousands marks"] if (to_mask(pc.not_equal(plain, digits)) & words.present).any() else []
    return words.spread(values), " and ".join(features + [f"the sign {sign} dropped" for sign in signs])


def _are_numbers(words: Words, fitting: Mask) -> bool:
    if words.all_match(r"^(0[1-9]|1[0-2])\.(19|20)\d\d$") and words.matching("^0").any():  # months
        return False
    if words.present.sum() > FEW_LEVELS:
        return words.mostly(fitting) or bool((fitting & words.matching(r"[.,]\d")).sum() > FEW_LEVELS)
    open_ended = words.all_match(r"^\d+\+?$") and words.matching(r"\+$").sum() == 1  # such as 0, 1, 2 and 3+
    return words.mostly(fitting) and not open_ended and not any(map(words.all_match, _LEVELS))


def refuse_measures(words: Words) -> None:
    if not words.mostly(words.matching(r"\pN")) or words.all_match(_TIME_SLOT):
        return
    kinds = {what: words.matching(pattern) for what, pattern in _MEASURES.items()}
    measured = np.any([*kinds.values(), words.matching(NUMBER["."])], axis=0)
    many = measured.sum() > FEW_LEVELS or (measured.sum() > FEW_LEVELS / 2 and not words.repeat())
    if (many or words.matching(_SURE_DURATION).any()) and words.mostly(measured):
        for what, cells in kinds.items():
            if (cells := cells & ~words.matching(NUMBER["."])).any():
                advice = f"{IF_LEVELS} {_IF_FLAG}" if "flag" in what else IF_LEVELS
                raise words.bad_cell(cells, f"is {what}. Give each cell as a plain number. {advice}")


def _settled(words: Words, raw: RawTable) -> str:
    """The decimal mark of a column that fits both spellings, if the rest of the table shows it."""
    for mark in ",.":
        marked = words.matching(f"[0-9][{mark}][0-9]")
        if not marked.any():
            continue
        if (mark == "." and not raw.comma_country) or (mark == "," and words.matching("^[-−( ]*[$£]").any()):
            return "."
        if len(shown := marks_shown(raw.first_rows, mark)) == 1:
            return shown.pop()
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
