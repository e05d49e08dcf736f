"""Parquet and Arrow IPC files, as pandas, R's arrow and others write them."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd
import pyarrow as pa

from mdltable import limits
from mdltable.errors import InputError
from mdltable.readers.file import File
from mdltable.readers.survey import Check, Extent, any_extent
from mdltable.table.columns import MASK, check_unique
from mdltable.table.index import counts_rows

_PARQUET, _IPC_FILE, _IPC_STREAM = b"PAR1", b"ARROW1", b"\xff\xff\xff\xff"
# The most bytes of an IPC file that are held before all of it is known to be within the limits.
_HELD = 1 << 28


def is_arrow(file: File) -> bool:
    """Whether the file starts as Parquet or Arrow IPC (Feather) does."""
    return file.data.startswith((_PARQUET + b"\x15", _IPC_FILE + b"\0", _IPC_STREAM))


def read_table(file: File, check: Check = any_extent) -> pa.Table:
    """The file's table. Its size is checked from the metadata, or batch by batch."""
    try:
        table = (_parquet if file.data.startswith(_PARQUET) else _ipc)(file, check)
    except MemoryError:
        raise
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file} is damaged ({error}). Save or fetch it again.") from error
    check_unique(pd.Index(table.column_names), f"columns of {file}")
    return _with_ids(table)


def read_frame(file: File, check: Check) -> pd.DataFrame:
    """The file's table, with the index that pandas stored, if any, and a mask of plain lists."""
    table = read_table(file, check)
    frame: pd.DataFrame = table.to_pandas(integer_object_nulls=True)
    if MASK in frame.columns and pa.types.is_nested(table[MASK].type):
        frame[MASK] = pd.Series(table[MASK].to_pylist(), frame.index, dtype=object)
    frame.attrs = {}
    return frame


def parquet_frames(files: Iterable[str], n_rows: int) -> Iterator[pd.DataFrame]:
    """Parquet files in frames of up to `n_rows`. Rows without names are numbered throughout."""
    from pyarrow.parquet import ParquetFile

    earlier = 0
    for file in files:
        # A dataset's own scanner reads far ahead of a slow consumer.
        with ParquetFile(file, pre_buffer=False) as parquet:
            size = parquet.metadata.num_rows
            ids = _stored_range(parquet.schema_arrow, size)
            ids, earlier = ids + earlier if counts_rows(ids) else ids, earlier + size
            for batch in parquet.iter_batches(n_rows):
                frame = batch.to_pandas()
                if all(isinstance(level, dict) for level in _stored_levels(batch.schema)):
                    frame.index, ids = ids[: len(frame)], ids[len(frame) :]
                yield frame


def _with_ids(table: pa.Table) -> pa.Table:
    """The table with evenly spaced ids as a column, which is how pandas stores any others."""
    ids = _stored_range(table.schema, table.num_rows)
    if counts_rows(ids):
        return table
    field = "__index_level_0__" if ids.name in (None, *table.column_names) else str(ids.name)
    about = table.schema.pandas_metadata | {"index_columns": [field]}
    types = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
    about["columns"].append({"name": ids.name, "field_name": field, **types})
    table = table.append_column(field, pa.array(ids.to_numpy()))
    return table.replace_schema_metadata({"pandas": json.dumps(about)})


def _stored_levels(schema: pa.Schema) -> list[str | dict[str, Any]]:
    return list((schema.pandas_metadata or {}).get("index_columns", []))


def _stored_range(schema: pa.Schema, size: int) -> pd.Index:
    """Evenly spaced ids, which pandas keeps in the metadata alone."""
    for level in _stored_levels(schema):
        if isinstance(level, dict):
            ids = pd.RangeIndex(level["start"], level["stop"], level["step"], name=level["name"])
            if len(ids) == size:
                return ids
    return pd.RangeIndex(size)


def _parquet(file: File, check: Check) -> pa.Table:
    from pyarrow.parquet import ParquetFile

    parquet = ParquetFile(pa.BufferReader(file.data))
    facts = parquet.metadata
    unpacked = sum(facts.row_group(group).total_byte_size for group in range(facts.num_row_groups))
    _check_size(
        Extent(file, parquet.schema.names, facts.num_rows, facts.num_columns), unpacked, check
    )
    return parquet.read()


def _ipc(file: File, check: Check) -> pa.Table:
    schema, stream = _batches(file)
    names, batches, n_rows, n_bytes = schema.names, [], 0, 0
    for batch in stream:
        n_rows, n_bytes = n_rows + batch.num_rows, n_bytes + batch.nbytes
        _check_size(Extent(file, names, n_rows, len(names)), n_bytes, check)
        batches += [batch] * (n_bytes <= _HELD)
    return pa.Table.from_batches(batches if n_bytes <= _HELD else _batches(file)[1], schema)


def _batches(file: File) -> tuple[pa.Schema, Iterable[pa.RecordBatch]]:
    source = pa.BufferReader(file.data)
    if file.data.startswith(_IPC_FILE):
        reader = pa.ipc.open_file(source)
        return reader.schema, map(reader.get_batch, range(reader.num_record_batches))
    reader = pa.ipc.open_stream(source)
    return reader.schema, reader


def _check_size(extent: Extent, n_bytes: int, check: Check) -> None:
    limits.check_limit(extent.place, extent.n_rows * extent.n_columns, limits.CELLS, "cells")
    limits.check_limit(extent.place, n_bytes, limits.UNPACKED_BYTES, "unpacked bytes")
    check(extent)
