"""Collations in tables: delimited text, workbooks, Parquet and Arrow."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mdltable.arrays import Bools, Ints
from mdltable.errors import InputError
from mdltable.parallel import thread_map
from mdltable.readers.arrow import read_table
from mdltable.readers.collations.alignment import (
    EMPTY,
    MISSING,
    OMITTED,
    Alignment,
    Vocabulary,
    unaligned,
)
from mdltable.readers.collations.extent import check_extent, check_long_table, check_long_text
from mdltable.readers.collations.fillers import (
    with_whole_numbers,
    without_dashes,
    without_nulls,
    without_totals,
)
from mdltable.readers.collations.layout import align, without_group_names
from mdltable.readers.collations.long import read_long
from mdltable.readers.collations.presence import read_presence
from mdltable.readers.collations.sheet import Sheet
from mdltable.readers.file import File
from mdltable.readers.grid import RaggedError, read_grid
from mdltable.readers.workbook import is_workbook
from mdltable.table.columns import MASK
from mdltable.table.mask import list_in, read_mask

# The cells that one thread takes at a time.
_BLOCK = 1 << 19
# Stands for null on its way through delimited text.
_NULL = "\x01"
_LISTED = re.compile(r"\[.*\]")


@dataclass(frozen=True)
class Layout:
    """What the user says of a table; see `read_variants`."""

    witnesses: str
    empty: str
    header: bool | None
    index: bool | None
    sheet: str | int | None
    lacuna: list[str] | None
    omission: list[str] | None

    def align(self, sheet: Sheet) -> Alignment:
        """The alignment in a long or wide table, or in one with a line for each reading."""
        sheet = without_totals(sheet)
        if self.header is not False and (found := read_presence(sheet, self.witnesses)):
            return found
        sheet = sheet if self.header is False else without_group_names(sheet)
        long = read_long(sheet, self.empty) if self.witnesses in ("auto", "long") else None
        if long is None and self.witnesses == "long":
            raise InputError(f"{sheet.place}: name the columns witness, locus and reading.")
        return long or align(sheet, self.witnesses, self.header, self.index)


def read_spreadsheet(file: File, layout: Layout) -> Alignment:
    """The alignment in a delimited file or a workbook."""
    check_long_text(file)
    marked = _mark_r_nulls(file)
    try:
        grid = read_grid(marked, sheet=layout.sheet, keep_blank=True)
    except RaggedError as error:
        if error.share > 0.3:
            raise unaligned(file, f"its rows differ in length. {error}".rstrip(".")) from error
        raise
    vocabulary = Vocabulary()
    codes = _encode(grid.cells_of, len(grid.rows), grid.width, vocabulary)
    sheet = Sheet(file.name, codes, vocabulary.words())
    prose = grid.separator == " " and layout.witnesses == "auto" and len(codes) < 3
    if prose or (grid.width == 1 and layout.witnesses != "columns"):
        raise unaligned(file, "it is not a table of witnesses and loci")
    if len(codes) == 1 and layout.header is not False:
        raise InputError(f"{file} has only one row. Give it a header and readings below that.")
    corner, last = sheet.text(codes[0, [0, -1]])
    if last == MASK and all(map(_LISTED.fullmatch, masks := sheet.text(codes[1:, -1]))):
        return _saved_frame(replace(sheet, codes=codes[:, :-1]), masks)
    if last == MASK and grid.width > 2 and set(masks) <= {"", "NA"}:
        # R's readr writes nothing for a column of lists, and NA for a lacuna.
        sheet = replace(sheet, codes=(codes := codes[:, :-1]))
        if (lost := sheet.words[codes] == "NA")[1:, 1:].any():
            lost[0] = lost[:, 0] = False
            return _saved_frame(replace(sheet, codes=np.where(lost, MISSING, codes)), ["[]"])
    # This is how `write_variants` lays a table out.
    finished = corner == "witness" and not (codes == EMPTY).any()
    alignment = layout.align(sheet)
    if layout.lacuna is None and marked is file:
        alignment = without_nulls(alignment, spared=layout.omission or ())
    if layout.lacuna is None and layout.omission is None:
        alignment = without_dashes(alignment)
    return replace(alignment if finished else with_whole_numbers(alignment), finished=finished)


def _mark_r_nulls(file: File) -> File:
    """R quotes all text, so that a bare NA among quoted cells is its null and not a word."""
    if is_workbook(file) or not (start := re.match(r'"[^"\n]*"([,;\t])"', file.text)):
        return file
    between = start[1]
    cell = '(?:"(?:[^"]|"")*"|NA|[0-9.]*)'
    whole = f"^{cell}(?:[{between}\n]{cell})*$"
    if "NA" not in file.text or not pc.match_substring_regex(file.text, whole).as_py():
        return file
    parts = file.text.split('"')
    if not any("NA" in part for part in parts[::2]):
        return file
    parts[::2] = [part.replace("NA", _NULL) for part in parts[::2]]
    return File(file.name, '"'.join(parts).encode(), "utf-8")


def _saved_frame(sheet: Sheet, masks: Sequence[str]) -> Alignment:
    """A frame that pandas wrote as text. Its mask tells the lacunae from the omissions."""
    alignment = align(sheet, "rows", True, None)
    codes = np.where(alignment.codes == EMPTY, OMITTED, alignment.codes)
    codes = np.where(_masked(map(list_in, masks), alignment.loci), MISSING, codes)
    return replace(alignment, codes=codes, literal=True, finished=True)


def _masked(masks: Iterable[object], loci: Sequence[str]) -> Bools:
    """The cells that these rows of a mask hide."""
    column = pd.Series(list(masks), dtype=object)
    frame = pd.DataFrame(np.zeros((len(column), len(loci)), bool), columns=pd.Index(loci))
    return read_mask(frame.assign(mask=column), frame.columns)


def read_columnar(file: File, layout: Layout) -> Alignment:
    """The alignment in a Parquet or Arrow file, where null is a lacuna and "" an omission."""
    table = read_table(file, partial(check_extent, layout.witnesses))
    check_long_table(file, table)
    stored = (table.schema.pandas_metadata or {}).get("index_columns", [])
    index = [name for name in stored if name in table.column_names]
    masked = MASK in table.column_names and pa.types.is_nested(table[MASK].type)
    if not index and "witness" in table.column_names:
        index = ["witness"]
    names = index + [name for name in table.column_names if name not in index]
    names = [name for name in names if name != MASK or not masked]
    if not names or not table.num_rows:
        raise InputError(f"{file} holds no readings. Give it witnesses and loci.")
    vocabulary = Vocabulary(OMITTED if layout.empty == "auto" else EMPTY)

    def cells_of(block: slice) -> pa.Array:
        columns = (_as_text(file, name, table[name]) for name in names[block])
        return pa.concat_arrays([chunk for column in columns for chunk in column.chunks])

    body = _encode(cells_of, len(names), table.num_rows, vocabulary)
    codes = np.column_stack([vocabulary.codes(names), body]).T
    sheet = Sheet(file.name, codes, vocabulary.words())
    if not masked:
        return replace(layout, header=True).align(sheet)
    loci = names[1:] if index else names
    codes[1:, len(names) - len(loci) :][_masked(table[MASK].to_pylist(), loci)] = MISSING
    alignment = align(sheet, "rows", True, bool(index) or None)
    return replace(alignment, literal=True, finished=True)


def _as_text(file: File, name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    try:
        if pa.types.is_floating(column.type):
            column = pc.if_else(pc.is_nan(column), None, column)
        return column if column.type == pa.large_string() else column.cast(pa.large_string())
    except pa.ArrowException as error:
        raise InputError(
            f"{file}: column {name!r} holds {column.type}, not one reading to a cell. Drop it."
        ) from error


def _encode(
    cells_of: Callable[[slice], pa.Array], n_lines: int, length: int, vocabulary: Vocabulary
) -> Ints:
    """The codes of lines of one length, block by block. Only distinct cells pass through Python."""

    def encode(block: slice) -> pa.DictionaryArray:
        return cells_of(block).dictionary_encode(null_encoding="encode")

    step = max(_BLOCK // length, 1)
    blocks = [slice(start, start + step) for start in range(0, n_lines, step)]
    parts = thread_map(encode, blocks, "reading")
    dictionaries = pa.concat_arrays([part.dictionary for part in parts])
    distinct = dictionaries.dictionary_encode(null_encoding="encode")
    texts = (None if text == _NULL else text for text in distinct.dictionary.to_pylist())
    meanings = vocabulary.codes(texts)[distinct.indices.to_numpy()]
    meanings = meanings.astype(np.min_scalar_type(-meanings.max() - 1))
    codes = np.empty((n_lines, length), meanings.dtype)
    for block, part in zip(blocks, parts, strict=True):
        meanings.take(part.indices.to_numpy(), out=codes[block].reshape(-1), mode="clip")
        meanings = meanings[len(part.dictionary) :]
    return codes
