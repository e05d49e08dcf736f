"""Frames as Arrow IPC bytes, to and from the R package.

R and Arrow both spend time on every column, and a collation has thousands. So a matrix, or a
collation, crosses as one long column: the `block`, in R's column-major order.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mdltable.errors import InputError
from mdltable.results import store
from mdltable.table.clusters.coordinates import coordinate_names
from mdltable.table.columns import MASK, SIGLUM_HEADINGS, data_columns
from mdltable.table.mask import read_mask

Message = Mapping[str, Any]

# "x" and "...1" are what R's readers call a column of row names with no heading.
NAME_COLUMNS = ("id", "name", "ms", "mss", "manuscript", "taxon", "rowname", "x", "...1")


def write_ipc(table: pa.Table) -> bytearray:
    """An uncompressed stream. reticulate turns a bytearray into a raw vector."""
    return bytearray(store.ipc_stream(table))


def read_ipc(stream: bytes) -> pa.Table:
    """Undo `write_ipc`."""
    table = pa.ipc.open_stream(stream).read_all()
    try:
        table.validate(full=True)
    except pa.ArrowInvalid as error:
        raise InputError(
            "Some text is not valid in R's encoding. Read the file with read_variants(), "
            "or give R's reader the file's encoding."
        ) from error
    return table


def read_column(stream: bytes) -> Any:
    """A vector from R, as an array."""
    return read_ipc(stream).column(0).to_numpy()


def send_column(values: Any) -> bytearray:
    """A vector. NaN becomes null, which R reads as NA."""
    return write_ipc(pa.table({"values": pa.array(values, from_pandas=True)}))


def send_frame(frame: pd.DataFrame) -> Message:
    """A frame as a table of a saved result has it."""
    if set(frame.index.names) <= set(frame.columns):
        frame = frame.reset_index(drop=True)
    return {"type": "frame", "table": write_ipc(store.to_table(frame, {}))}


def is_collation(frame: pd.DataFrame) -> bool:
    """Whether a frame has a mask, and beside it only text."""
    return (
        MASK in frame.columns
        and frame.shape[1] > 1
        and all(dtype.kind in "OU" for dtype in frame.dtypes)
    )


def send_collation(frame: pd.DataFrame) -> Message:
    """A table of readings, with a null wherever the mask or a null marks a lacuna."""
    loci = data_columns(frame)
    places, readings = pd.factorize(frame[loci].to_numpy(dtype=object).ravel(order="F"))
    missing = (places < 0) | read_mask(frame, loci).ravel(order="F")
    return {
        "type": "variants",
        "witnesses": [str(witness) for witness in frame.index.tolist()],
        "loci": [str(locus) for locus in loci.tolist()],
        "readings": send_column(pa.array(map(str, readings), pa.string())),
        "block": send_column(pa.array(places.astype(np.int32) + 1, mask=missing)),
    }


def receive_frame(message: Message) -> pd.DataFrame:
    """A frame from its row names (`index`), its `block`, and a `table` of its other columns."""
    index = pd.Index(read_column(message["index"]))
    parts = []
    if message.get("block") is not None:
        values = read_column(message["block"]).copy()  # Arrow's own memory is read-only
        matrix = values.reshape((len(index), -1), order="F")
        columns = pd.Index(message["columns"], dtype=object)
        parts.append(pd.DataFrame(matrix, columns=columns, dtype=matrix.dtype, copy=False))
    if message.get("table") is not None:
        parts.append(to_pandas(read_ipc(message["table"])))
    frame = parts[0] if len(parts) == 1 else pd.concat(parts, axis=1)
    frame.index = index
    return _named_by_columns(frame) if index.dtype.kind == "i" else frame


def _named_by_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Tibbles have no row names, so R users name rows by a column of sigla, or by place."""
    sigla = [name for name in frame.columns if name.lower() in SIGLUM_HEADINGS]
    keys = sigla[:1] or coordinate_names(frame.columns) or _leading_names(frame)
    return frame.set_index(keys) if keys else frame


def _leading_names(frame: pd.DataFrame) -> list[str]:
    """The first column, if it is headed like names and holds text that tells every row apart."""
    first = frame.iloc[:, 0]
    distinct = first.dtype.kind in "OU" and first.notna().all() and first.is_unique
    return [frame.columns[0]] if frame.columns[0].lower() in NAME_COLUMNS and distinct else []


def to_pandas(table: pa.Table) -> pd.DataFrame:
    """Integers stay integers beside an NA, so that the label 1 does not become "1.0"."""
    gappy = any(column.null_count for column in table.columns if column.type == pa.int32())
    types = {pa.int32(): pd.Int32Dtype()} if gappy else {}
    frame: pd.DataFrame = table.replace_schema_metadata().to_pandas(types_mapper=types.get)
    return frame
