"""The saved format: a folder of Arrow IPC files, described by JSON in their schema metadata.

The ledger's file carries the header, which lists the other tables with their files' checksums,
and a checksum of its own. Each table describes the columns that were its index. Nothing is
pickled, compressed or dictionary-encoded. Format 1 had no checksums, and no types for an index.
"""

import json
import re
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from mdltable.atomic import PathLike
from mdltable.errors import InputError
from mdltable.results.folder import read_folder, write_folder
from mdltable.table.index import (
    counts_rows,
    level_from_arrow,
    level_to_arrow,
    levels_of,
    name_from_json,
    name_to_json,
)

FORMAT_VERSION = 2
METADATA_KEY = b"mdltable"
MANY_COLUMNS = 100
LEDGER = "ledger.arrow"

# The ledger's own checksum is that of its file with this in the checksum's place. Arrow writes
# the schema twice, so damage to one copy cannot pass the file off as one without a checksum.
_BLANK_SEAL = "mdltable-crc32:00000000"
_SEAL = re.compile(rb"mdltable-crc32:[0-9a-f]{8}")
# What pyarrow and json raise on bytes that are not what they should be.
_DAMAGE = (OSError, pa.ArrowException, ValueError, KeyError, TypeError)


def pack(frames: Mapping[str, pd.DataFrame], header: Mapping[str, Any]) -> dict[str, pa.Table]:
    """Frames as plain Arrow tables; the ledger carries `header`."""
    header = {**header, "tables": list(frames)}
    return {
        name: to_table(frame, header if name == "ledger" else {}) for name, frame in frames.items()
    }


def unpack(tables: Mapping[str, pa.Table]) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """Undo `pack`."""
    frames = {name: to_frame(table) for name, table in tables.items()}
    return frames, _about(tables["ledger"].schema)


def write(tables: Mapping[str, pa.Table], folder: PathLike) -> None:
    """Write packed tables in place of whatever result the folder held."""
    files = {
        f"{name}.arrow": _ipc_file(table) for name, table in tables.items() if name != "ledger"
    }
    checksums = {name: zlib.crc32(content) for name, content in files.items()}
    header = _about(tables["ledger"].schema) | {"checksums": checksums, "seal": _BLANK_SEAL}
    ledger = tables["ledger"].replace_schema_metadata({METADATA_KEY: json.dumps(header)})
    write_folder(folder, {**files, LEDGER: _sealed(bytes(_ipc_file(ledger)))}, LEDGER, _listed)


def read(folder: PathLike) -> dict[str, pa.Table]:
    """Undo `write`."""
    path = Path(folder).expanduser()
    header, files = read_folder(path, LEDGER, lambda fetch: _read_files(path, fetch))
    for name, checksum in header.get("checksums", {}).items():
        if zlib.crc32(files[name]) != checksum:
            raise _damaged(path, name)
    return {name.removesuffix(".arrow"): _parsed(files[name], path, name) for name in files}


def ipc_stream(table: pa.Table, compression: pa.Codec | None = None) -> pa.Buffer:
    """A table as an Arrow IPC stream in memory."""
    sink, options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(compression=compression)
    with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
        writer.write_table(table)
    return sink.getvalue()


def _ipc_file(table: pa.Table) -> memoryview:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_file(sink, table.schema) as writer:
        writer.write_table(table)
    return memoryview(sink.getvalue())


def _sealed(ledger: bytes) -> bytes:
    checksum = zlib.crc32(_SEAL.sub(_BLANK_SEAL.encode(), ledger))
    return _SEAL.sub(b"mdltable-crc32:%08x" % checksum, ledger)


def _read_files(
    folder: Path, fetch: Callable[[str], bytes]
) -> tuple[dict[str, Any], dict[str, bytes]]:
    def fetched(name: str) -> bytes:
        with suppress(OSError):
            return fetch(name)
        raise _damaged(folder, name)

    header = _header(ledger := fetched(LEDGER), folder)
    if _sealed(ledger) != ledger:
        raise _damaged(folder, LEDGER)
    names = [f"{name}.arrow" for name in header["tables"]]
    return header, {name: ledger if name == LEDGER else fetched(name) for name in names}


def _listed(folder: Path) -> list[str]:
    return [f"{name}.arrow" for name in _header((folder / LEDGER).read_bytes(), folder)["tables"]]


def _header(ledger: bytes, folder: Path) -> dict[str, Any]:
    try:
        header = _about(pa.ipc.open_file(ledger).schema)
        return header | {"tables": list(header["tables"])}
    except InputError:
        raise
    except _DAMAGE as error:
        raise _damaged(folder, LEDGER) from error


def _parsed(content: bytes, folder: Path, name: str) -> pa.Table:
    try:
        table = pa.ipc.open_file(content).read_all()
        table.validate(full=True)
    except _DAMAGE as error:
        raise _damaged(folder, name) from error
    return table


def _damaged(folder: Path, name: str) -> InputError:
    return InputError(
        f"{folder} is not a whole saved result: {name} is missing or damaged. "
        "Give the folder that save() or --out wrote."
    )


def _about(schema: pa.Schema) -> dict[str, Any]:
    text = (schema.metadata or {}).get(METADATA_KEY)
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
    levels = [] if counts_rows(index) else levels_of(index)
    labels = [str(column) for column in frame.columns]
    for level in reversed(levels):
        label = "index" if level.name is None else str(level.name)
        while label in labels:
            label += "_"
        labels.insert(0, label)
    stored = [level_to_arrow(level) for level in levels]
    arrays = [array for array, _ in stored] + [_plain(column) for _, column in frame.items()]
    about = {
        "format": FORMAT_VERSION,
        "index": [name_to_json(level.name) for level in levels],
        "levels": [facts for _, facts in stored],
        "multi": isinstance(index, pd.MultiIndex),
        **header,
    }
    return pa.table(arrays, names=labels, metadata={METADATA_KEY: json.dumps(about)})


def _plain(values: "pd.Series[Any]") -> pa.Array:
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
    about = _about(table.schema)
    names = [name_from_json(name) for name in about["index"]]
    data = table.select(range(len(names), table.num_columns)) if names else table
    frame: pd.DataFrame = _wide_text(data) if _is_wide_text(data) else data.to_pandas()
    if not names:
        return frame
    facts = about.get("levels", [{}] * len(names))
    levels = [level_from_arrow(table.column(place), each) for place, each in enumerate(facts)]
    several = about.get("multi", len(names) > 1)
    index = (
        pd.MultiIndex.from_arrays(levels, names=names) if several else levels[0].set_names(names)
    )
    return frame.set_axis(index) if data.num_columns else pd.DataFrame(index=index)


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
