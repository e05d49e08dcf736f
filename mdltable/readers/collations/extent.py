"""Refusing a table that is too large for a collation, before its cells are held."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import pyarrow as pa

from mdltable import limits
from mdltable.errors import LimitError
from mdltable.readers.collations.long import named_columns
from mdltable.readers.collations.sheet import LOCUS_LABEL, WITNESS_LABEL, looks_of
from mdltable.readers.file import File
from mdltable.readers.survey import Extent

_BLOCK, _NAMES = 1 << 24, 50


def check_extent(witnesses: str, extent: Extent) -> None:
    """Hold each side of a table to the limit of loci, or of witnesses if they plainly run so."""
    limits.check_limit(extent.place, extent.n_columns, limits.LOCI, "or more columns")
    if max(extent.n_rows, extent.n_columns) <= limits.WITNESSES or named_columns(extent.headings):
        return
    if witnesses == "auto":
        witnesses = _plain_orientation(extent.headings)
    count = {"rows": extent.n_rows, "columns": extent.n_columns}.get(witnesses, 0)
    limits.check_limit(extent.place, count, limits.WITNESSES, f"or more witnesses as {witnesses}")
    if extent.n_rows > limits.LOCI:
        raise LimitError(
            f"{extent.place} has {extent.n_rows:,} or more rows, and the limit is {limits.LOCI:,} "
            "loci. Take it in smaller parts or, if it is a long table, name its columns witness, "
            "locus and reading."
        )


def _plain_orientation(headings: Sequence[str]) -> str:
    """Which way the witnesses run, if both the corner and the names beside it say so."""
    corner, looks = next(iter(headings), ""), looks_of(headings[1:_NAMES])
    if WITNESS_LABEL.fullmatch(corner) and looks > 0:
        return "rows"
    return "columns" if LOCUS_LABEL.fullmatch(corner) and looks < 0 else "auto"


def check_long_text(file: File) -> None:
    """Count the witnesses and loci of a long table whose lines alone would fill the memory."""
    if len(file.data) <= limits.LOCI or file.data.count(b"\n") <= limits.LOCI:
        return
    from pyarrow import csv

    first = file.data[: file.data.index(b"\n")].decode("utf-8-sig", "replace")
    separator = max(",;\t|", key=first.count)
    header = [name.strip(' "\r') for name in first.split(separator)]
    keys = [f"f{place}" for place in named_columns(header)[:2]]
    # What pyarrow cannot parse is left to the careful reader.
    with suppress(pa.ArrowInvalid, pa.ArrowKeyError):
        reading = csv.ReadOptions(block_size=_BLOCK, skip_rows=1, autogenerate_column_names=True)
        types = csv.ConvertOptions(
            include_columns=keys, column_types=dict.fromkeys(keys, pa.binary())
        )
        parsing = csv.ParseOptions(delimiter=separator)
        if keys:
            _count(file, csv.open_csv(pa.BufferReader(file.data), reading, parsing, types))


def check_long_table(file: File, table: pa.Table) -> None:
    """The same for a table from Parquet or Arrow, before its cells become text."""
    if table.num_rows > limits.LOCI and (places := named_columns(table.column_names)):
        _count(file, table.select(places[:2]).to_batches(limits.LOCI))


def _count(file: File, pairs: Iterable[pa.RecordBatch]) -> None:
    seen: list[pa.Array] = []
    for batch in pairs:
        columns = zip(seen or batch.columns, batch.columns, strict=True)
        seen = [pa.chunked_array(parts).unique() for parts in columns]
        limits.check_collation(f"The start of {file}", *map(len, seen))
