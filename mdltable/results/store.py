"""The saved format: a folder of Arrow IPC files, described by JSON in their schema metadata.

The ledger's file carries the header, which lists the other tables. Each table names the
columns that were its index. Nothing is pickled, compressed or dictionary-encoded.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from mdltable.atomic import PathLike, staged
from mdltable.errors import InputError, listing

FORMAT_VERSION = 1
METADATA_KEY = b"mdltable"
MANY_COLUMNS = 100


def pack(frames: Mapping[str, pd.DataFrame], header: Mapping[str, Any]) -> dict[str, pa.Table]:
    """Frames as plain Arrow tables; the ledger carries `header`."""
    header = {**header, "tables": list(frames)}
    return {
        name: to_table(frame, header if name == "ledger" else {}) for name, frame in frames.items()
    }


def unpack(tables: Mapping[str, pa.Table]) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """Undo `pack`."""
    return {name: to_frame(table) for name, table in tables.items()}, _about(tables["ledger"])


def write(tables: Mapping[str, pa.Table], folder: PathLike) -> None:
    """Write packed tables in place of whatever result the folder held."""
    _check_replaceable(Path(folder).expanduser())
    with staged(folder) as draft:
        draft.mkdir()
        for name, table in tables.items():
            with pa.ipc.new_file(str(draft / f"{name}.arrow"), table.schema) as writer:
                writer.write_table(table)


def read(folder: PathLike) -> dict[str, pa.Table]:
    """Undo `write`."""
    path = Path(folder).expanduser()
    names = _about(_read_table(path, "ledger"))["tables"]
    return {name: _read_table(path, name) for name in names}


def ipc_stream(table: pa.Table, compression: pa.Codec | None = None) -> pa.Buffer:
    """A table as an Arrow IPC stream in memory."""
    sink, options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(compression=compression)
    with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
        writer.write_table(table)
    return sink.getvalue()


def _read_table(folder: Path, name: str) -> pa.Table:
    try:
        with pa.OSFile(str(folder / f"{name}.arrow")) as file:
            table = pa.ipc.open_file(file).read_all()
        table.validate(full=True)
    except (OSError, pa.ArrowException) as error:
        raise InputError(
            f"{folder} is not a whole saved result: {name}.arrow is missing or damaged. "
            "Give the folder that save() or --out wrote."
        ) from error
    return table


def _check_replaceable(folder: Path) -> None:
    present = {entry.name for entry in folder.iterdir()} if folder.is_dir() else set()
    if "ledger.arrow" in present:
        present -= {f"{name}.arrow" for name in _about(_read_table(folder, "ledger"))["tables"]}
    if present:
        raise InputError(
            f"{folder} holds files that are no part of a saved result "
            f"({listing(sorted(present))}). Save to a new folder."
        )


def _about(table: pa.Table) -> dict[str, Any]:
    text = (table.schema.metadata or {}).get(METADATA_KEY)
    if text is None:
        raise InputError("This Arrow table is not from a saved result. Give one that save() wrote.")
    about: dict[str, Any] = json.loads(text)
    if about["format"] > FORMAT_VERSION:
        raise InputError(
            f"This result has format version {about['format']}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade mdltable."
        )
    return about


def to_table(frame: pd.DataFrame, header: Mapping[str, Any]) -> pa.Table:
    """One frame, with its index as the first columns and `header` in the metadata."""
    index = frame.index
    counts_rows = index.names == [None] and index.equals(pd.RangeIndex(len(frame)))
    levels = [] if counts_rows else [index.get_level_values(i) for i in range(index.nlevels)]
    labels = [str(column) for column in frame.columns]
    for level in reversed(levels):
        label = "index" if level.name is None else str(level.name)
        while label in labels:
            label += "_"
        labels.insert(0, label)
    arrays = [_plain(level) for level in levels] + [_plain(column) for _, column in frame.items()]
    about = {"format": FORMAT_VERSION, "index": [level.name for level in levels], **header}
    return pa.table(arrays, names=labels, metadata={METADATA_KEY: json.dumps(about)})


def _plain(values: "pd.Series[Any] | pd.Index") -> pa.Array:
    """An Arrow array that the simplest readers accept."""
    try:
        array = pa.array(values, from_pandas=True)
    except (pa.ArrowInvalid, pa.ArrowTypeError):  # names of mixed types
        array = pa.array([str(value) for value in values])
    if pa.types.is_dictionary(array.type):
        array = array.cast(array.type.value_type)
    if pa.types.is_large_string(array.type) or pa.types.is_null(array.type):
        return array.cast(pa.string())
    if pa.types.is_list(array.type) and pa.types.is_null(array.type.value_type):
        return array.cast(pa.list_(pa.string()))
    return array


def to_frame(table: pa.Table) -> pd.DataFrame:
    """Undo `to_table`."""
    names = _about(table)["index"]
    frame: pd.DataFrame = _wide_text(table) if _is_wide_text(table) else table.to_pandas()
    if names:
        frame = frame.set_index(list(frame.columns[: len(names)])).rename_axis(index=names)
    return frame


def _is_wide_text(table: pa.Table) -> bool:
    """Whether there are many columns, and all but the last, which may be a mask, are text."""
    return table.num_columns > MANY_COLUMNS and set(table.schema.types[:-1]) == {pa.string()}


def _wide_text(table: pa.Table) -> pd.DataFrame:
    """The text as one block of objects, since pandas takes long over each column of its own."""
    *columns, last = table.columns
    cells = pa.chunked_array([part for column in columns for part in column.chunks], pa.string())
    coded = cells.cast(pa.large_string()).combine_chunks().dictionary_encode(null_encoding="encode")
    words = coded.dictionary.to_numpy(zero_copy_only=False)
    values = words.take(coded.indices.to_numpy()).reshape(len(columns), table.num_rows)
    *names, last_name = table.column_names
    frame = pd.DataFrame(values.T, columns=names, dtype=object, copy=False)
    frame[last_name] = last.to_pandas()
    return frame
