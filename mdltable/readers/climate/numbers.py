"""Numbers as people and spreadsheets write them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mdltable.arrays import Bools, Floats

_GAP_MARKS = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "--", "–", "—", ".", "?")

_SPACES = " '’\u00a0\u202f"


def _number(decimal: str, thousands: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands}{_SPACES}]\d{{3}})+)"
    digits = rf"({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+−]?\d+)?"
    return rf"^[-+−]?({digits}|(?i:inf(inity)?))$"


_NUMBER = {".": _number(".", ","), ",": _number(",", ".")}
_QUANTITY = r"^[-+−<>$€£]*\s?\d[\d.,]*\s?(%|°\s?[CFNSEW]?|[KCF]|[mck]?m|[$€£])?$"


@dataclass(frozen=True, eq=False)
class Parsed:
    """A column of text as numbers: NaN at each gap, and where `text` marks something else."""

    values: Floats
    text: Bools


def parse(column: pa.Array, decimal: str, marks: Sequence[str]) -> Parsed:
    """Read a column with the given decimal mark. `marks` and the usual words are gaps."""
    column = trimmed(column)
    gap = gaps(column, marks)
    number = matches(column, _NUMBER[decimal]) & ~gap
    thousands = "," if decimal == "." else "."
    digits = pc.replace_substring_regex(column.filter(number), f"[{thousands}{_SPACES}]", "")
    digits = pc.replace_substring(pc.replace_substring(digits, ",", "."), "−", "-")
    values = np.full(len(column), np.nan)
    values[number] = np.asarray(pc.cast(digits, pa.float64()))
    return Parsed(values, ~(number | gap))


def plain(column: pa.Array) -> Floats | None:
    """The quick way: a column as programs write it, or None if anything in it needs `parse`."""
    filled = pc.if_else(pc.equal(column, ""), None, column)
    try:
        # A cast that fails is slow, so a few cells go first.
        pc.cast(filled[:8], pa.float64())
        return np.asarray(pc.cast(filled, pa.float64()))
    except pa.ArrowInvalid:
        return None


def readable(column: pa.Array) -> tuple[Bools, Bools]:
    """Which cells are numbers with a decimal point, and which with a decimal comma."""
    column = trimmed(column)
    return matches(column, _NUMBER["."]), matches(column, _NUMBER[","])


def gaps(column: pa.Array, marks: Sequence[str]) -> Bools:
    """Which cells hold one of `marks`, or a usual word for a gap, in any case."""
    words = pa.array([*_GAP_MARKS, *map(str.lower, marks)])
    return np.asarray(pc.is_in(pc.utf8_lower(trimmed(column)), words))


def has_units(column: pa.Array) -> bool:
    """Whether every cell is a number with some sign attached, such as 12% or 3.5 mm."""
    return bool(matches(trimmed(column), _QUANTITY).all())


def matches(column: pa.Array, pattern: str) -> Bools:
    """Which cells contain a regular expression."""
    return np.asarray(pc.fill_null(pc.match_substring_regex(column, pattern), False))


def trimmed(column: pa.Array) -> pa.Array:
    """Without stray spaces, and with "" for null."""
    return pc.utf8_trim_whitespace(pc.fill_null(column, ""))
