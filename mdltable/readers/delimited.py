"""Cutting delimited text into records: which separator it has, and what its quotes mean."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from mdltable.errors import InputError
from mdltable.readers.file import File

# What joins a record's cells once quotes are resolved. No text holds it.
JOINT = "\0"

_SEPARATORS = "\t;|,"
_SAMPLE = 60
_QUOTED = re.compile(r'"[^"]*"')


@dataclass(frozen=True, eq=False)
class Records:
    """Rows as strings, in which `joint` parts the cells, and the line on which each starts.

    `margin` counts the empty columns that have been cut off at the left.
    """

    rows: Sequence[str]
    lines: Sequence[int]
    joint: str
    separator: str | None
    margin: int = 0


def readings_of(file: File) -> Iterator[Records]:
    """The ways to cut the text, the likeliest first.

    Collations often hold quotation marks that are part of the text. They count as such unless
    they stand as a spreadsheet would have written them, or the table is ragged without them.
    """
    lines, first = file.text.split("\n"), 1
    if declared := re.fullmatch(r'"?sep=(.)"?\1*', lines[0]):
        lines, first = lines[1:], 2
    separator = declared[1] if declared else _separator(lines)
    if separator == " ":
        lines = [" ".join(line.split()) for line in lines]
    bare = Records(lines, range(first, first + len(lines)), separator, separator)
    quoted = [line for line in lines if '"' in line]
    if not quoted or not _written_with_quotes(quoted, lines, separator):
        yield bare
    if quoted:
        yield _unquote(file, bare)


def _separator(lines: Sequence[str]) -> str:
    """The separator that most lines have equally often, or else spaces if those are regular."""
    # An odd step does not land only on the blank lines of a file that is double-spaced.
    spread = lines[:: len(lines) // _SAMPLE | 1]
    sample = [line for line in spread if line.strip(" ") and not line.startswith("# ")]
    sample = sample or [max(lines, key=len)]
    # Quotes hide separators, or are text: whichever makes the lines more regular.
    forms = [sample, [_QUOTED.sub("_", line) for line in sample]]

    def merit(separator: str) -> tuple[float, int]:
        share, count = max(_regularity([line.count(separator) for line in form]) for form in forms)
        # Decimal commas can be as regular as the separator, but only one to a cell.
        return share, count if separator == "," else 2 * count + 1

    best = max(_SEPARATORS, key=merit)
    spaced = _regularity([len(line.split()) - 1 for line in forms[1][len(sample) > 2 :]])[0]
    return " " if merit(best)[0] < 0.3 and spaced > 0.9 else best


def _regularity(counts: Sequence[int]) -> tuple[float, int]:
    """The share of lines that have the commonest count but zero, and that count."""
    tally = Counter(filter(None, counts))
    return max(((n / len(counts), count) for count, n in tally.items()), default=(0.0, 0))


def _written_with_quotes(quoted: Sequence[str], lines: Sequence[str], separator: str) -> bool:
    """Whether the header is quoted, or else each quote encloses a cell that had need of it."""
    if quoted[0] is lines[0] and 2 * lines[0].count(f'"{separator}"') > lines[0].count(separator):
        return True
    between = re.escape(separator)
    cell = f'(?: *"(?:[^"]|"")*" *|[^"{between}]*)'
    whole = pc.match_substring_regex(pa.array(quoted), f"^{cell}(?:{between}{cell})*$")
    if not pc.all(whole).as_py():
        return False
    if separator != "\t" or 2 * len(quoted) > len(lines) or quoted[0] is lines[0]:
        return True
    inner = (part for line in quoted for part in line.split('"')[1::2])
    return any('""' in line for line in quoted) or any(re.search(r"[\s,;]", p) for p in inner)


def _unquote(file: File, bare: Records) -> Records:
    """Resolve quotes. Only the lines that have them go through the slower `csv` module."""
    rows, numbers = [], []
    rest = zip(bare.lines, bare.rows, strict=True)
    padded = re.compile(f'("(?:[^"]|"")*+") *(?={re.escape(bare.joint)}|$)')
    for number, line in rest:
        numbers.append(number)
        if '"' not in line:
            rows.append(line.replace(bare.joint, JOINT))
            continue
        if '" ' in line and bare.joint != " " and not line.count('"') % 2:
            line = padded.sub(r"\1", line)
        source = (f"{text}\n" for _, text in chain([(number, line)], rest))
        reader = csv.reader(source, delimiter=bare.joint, skipinitialspace=True, strict=True)
        try:
            rows.append(JOINT.join(next(reader)))
        except csv.Error as error:
            raise InputError(
                f"{file}, line {number}: a quotation mark opens a cell and does not close it. "
                'Put the cell in quotes, and double each " within it.'
            ) from error
    return Records(rows, numbers, JOINT, bare.separator)
