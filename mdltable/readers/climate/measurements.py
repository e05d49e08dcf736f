"""Telling a table's measurements from its labels, and reading each as what it is."""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mdltable.arrays import Floats
from mdltable.errors import InputError
from mdltable.readers.climate import noaa, numbers
from mdltable.table.columns import MASK

# The rows in which a leading zero marks a column of codes.
HEAD_ROWS = 100
# Floats hold every whole number below this.
EXACT_INTEGERS = 2**53

_IDENTIFIER = re.compile(r"(.*[\W_])?id|(station|stn|site|cell|wmo|row)(\W|_)?(id|no|nr|number)?|")
_LABEL = re.compile(r"(.*[\W_])?(name|label|class|code|type|zone|region|group|notes?|comments?)")


@dataclass(frozen=True)
class Dialect:
    """What the user said of a table: see `read_cells`. `text` lists the columns kept as text."""

    header: bool | None
    decimal: str | None
    marks: Sequence[str]
    text: Sequence[Hashable]


def is_identifier(name: Hashable) -> bool:
    """Whether a column's name says that it names the rows, as wmo_id and Station do."""
    words = re.sub("(?<=[a-z])I[dD]$", "_id", str(name)).lower()
    return _IDENTIFIER.fullmatch(words) is not None


def typed(
    columns: Mapping[str, pa.Array],
    dialect: Dialect,
    place: Callable[[int], str],
    usual_decimal: str | None,
) -> dict[str, Any]:
    """Columns of strings as floats or as labels. `place` says where a row is, for a message.

    `usual_decimal` is the mark to assume where 1.234 alone would leave a doubt.
    """
    text = {MASK, *dialect.text, *noaa.text_columns(columns)}
    candidates = {
        name: cells
        for name, cells in columns.items()
        if name not in text and not _is_code(name, cells)
    }
    quick = {name: numbers.plain(cells) for name, cells in candidates.items()}
    decimal = dialect.decimal or _decimal(candidates, quick, place, usual_decimal)
    read = {}
    for name, cells in columns.items():
        values = quick.get(name) if decimal == "." else None
        if name in candidates and values is None:
            values = _measurements(name, cells, decimal, dialect.marks, place)
        read[name] = _labels(cells) if values is None or _is_rounded(values, cells) else values
    return read


def _is_rounded(values: Floats, cells: pa.Array) -> bool:
    """Whether a column is whole numbers too long for a float, which are codes."""
    if not (np.abs(values) >= EXACT_INTEGERS).any():
        return False
    return bool(numbers.matches(cells.filter(~np.isnan(values)), r"^\s*-?\d+\s*$").all())


def _is_code(name: str, cells: pa.Array) -> bool:
    """Whether a column is text even if it looks like numbers."""
    if is_identifier(name):
        return True
    head = numbers.trimmed(cells[:HEAD_ROWS])
    if not (numbers.matches(head, r"^0\d+$").any() and numbers.matches(head, r"^\d*$").all()):
        return False
    # Padded measurements repeat; codes do not, or are named as such.
    return len(head.unique()) == len(head) or _LABEL.fullmatch(name.lower()) is not None


def _decimal(
    columns: Mapping[str, pa.Array],
    quick: Mapping[str, Floats | None],
    place: Callable[[int], str],
    usual: str | None,
) -> str:
    """The decimal mark that reads more of the table. A tie that matters is an error."""
    if usual and all(values is not None for values in quick.values()):
        return usual
    lead, doubt = 0, None
    for name, cells in columns.items():
        found = pc.match_substring(cells, ",") if usual else pc.match_substring_regex(cells, "[.,]")
        marked = np.flatnonzero(pc.fill_null(found, False))
        if not len(marked):
            continue
        point, comma = numbers.readable(cells.take(marked))
        lead += int(point.sum()) - int(comma.sum())
        if doubt is None and (point & comma).any():
            doubt = name, int(marked[(point & comma).argmax()])
    if usual and (lead < 0 or (doubt and not lead)):
        # Only commas were counted so far. Now the points have their say.
        return _decimal(columns, quick, place, None)
    if doubt and not lead:
        name, row = doubt
        raise InputError(
            f"{place(row)}, column {name!r}: {columns[name][row].as_py()!r} may have decimals or "
            "thousands. Say which mark is the decimal one: decimal='.' or decimal=','."
        )
    return "," if lead < 0 else "."


def _measurements(
    name: str, cells: pa.Array, decimal: str, marks: Sequence[str], place: Callable[[int], str]
) -> Floats | None:
    """A column's numbers, or None if it holds labels. A mixture is an error."""
    if not numbers.matches(cells[:HEAD_ROWS], r"\d").any():
        distinct = cells.unique()
        if not numbers.matches(distinct, r"\d").any() and not numbers.gaps(distinct, marks).all():
            return None
    parsed = numbers.parse(cells, decimal, marks)
    if not parsed.text.any():
        return parsed.values
    if _LABEL.fullmatch(name.lower()):
        return None
    words, values = cells.filter(parsed.text), parsed.values[~np.isnan(parsed.values)]
    mostly_words = len(words) > len(values) and len(words.unique()) > len(np.unique(values))
    if mostly_words and not numbers.has_units(words):
        return None
    row = int(parsed.text.argmax())
    word = cells[row].as_py().strip()
    raise InputError(
        f"{place(row)}, column {name!r}: {word!r} is not a number (with decimal={decimal!r}). "
        f"Mend it, or pass missing={word!r} if it marks a gap, or labels={name!r} to keep the "
        "column as text."
    )


def _labels(cells: pa.Array) -> Any:
    """Text, in which only an empty cell is missing: NA is Namibia."""
    cells = numbers.trimmed(cells)
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        cells = pc.replace_substring(pc.utf8_normalize(cells, "NFC"), "\xa0", " ")
    return pc.if_else(pc.equal(cells, ""), None, cells).to_pandas().array
