"""Parquet and Arrow IPC files, as pandas, R's arrow and others write them."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd
import pyarrow as pa

from mdltable import limits
from mdltable.errors import InputError
from mdltable.readers.file import File
from mdltable.table.columns import MASK, check_unique
from mdltable.table.index import counts_rows

_PARQUET, _IPC_FILE, _IPC_STREAM = b"PAR1", b"ARROW1", b"\xff\xff\xff\xff"


def is_arrow(file: File) -> bool:
    """Whether the file starts as Parquet or Arrow IPC (Feather) does."""
    return file.data.startswith((_PARQUET + b"\x15", _IPC_FILE + b"\0", _IPC_STREAM))


def read_table(file: File) -> pa.Table:
    """The file's table. Its size is checked from the metadata, or batch by batch."""
    source = pa.BufferReader(file.data)
    try:
        table = _parquet(file, source) if file.data.startswith(_PARQUET) else _ipc(file, source)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file} is damaged ({error}). Save or fetch it again.") from error
    check_unique(pd.Index(table.column_names), f"columns of {file}")
    return _with_ids(table)


def read_frame(file: File) -> pd.DataFrame:
    """The file's table, with the index that pandas stored, if any, and a mask of plain lists."""
    table = read_table(file)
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


def _parquet(file: File, source: pa.BufferReader) -> pa.Table:
    from pyarrow.parquet import ParquetFile

    parquet = ParquetFile(source)
    facts = parquet.metadata
    unpacked = sum(facts.row_group(group).total_byte_size for group in range(facts.num_row_groups))
    _check_size(file, facts.num_rows * facts.num_columns, unpacked)
    return parquet.read()


def _ipc(file: File, source: pa.BufferReader) -> pa.Table:
    if file.data.startswith(_IPC_FILE):
        reader = pa.ipc.open_file(source)
        stream = map(reader.get_batch, range(reader.num_record_batches))
    else:
        stream = reader = pa.ipc.open_stream(source)
    batches, n_cells, n_bytes = [], 0, 0
    for batch in stream:
        n_cells += batch.num_rows * batch.num_columns
        n_bytes += batch.nbytes
        _check_size(file, n_cells, n_bytes)
        batches.append(batch)
    return pa.Table.from_batches(batches, reader.schema)


def _check_size(file: File, n_cells: int, n_bytes: int) -> None:
    limits.check_limit(file, n_cells, limits.CELLS, "cells")
    limits.check_limit(file, n_bytes, limits.UNPACKED_BYTES, "unpacked bytes")
