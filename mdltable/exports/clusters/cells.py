"""A table of cells, or of their assignments, as a file that `read_cells` reads back."""

import csv
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pyarrow as pa

from mdltable.atomic import PathLike, staged
from mdltable.errors import InputError
from mdltable.table.columns import MASK
from mdltable.table.formulas import guard
from mdltable.table.index import counts_rows, level_to_arrow, levels_of

CELL_FORMATS = (".csv", ".tsv", ".parquet", ".arrow")


def write_cells(frame: pd.DataFrame, path: PathLike) -> None:
    """Write a table, whole or not at all, in the format that the path's suffix names."""
    import pyarrow.feather as feather
    import pyarrow.parquet as pq

    suffix = check_cell_format(path)
    with staged(path) as draft:
        if suffix in (".csv", ".tsv"):
            text = cell_text(frame, "," if suffix == ".csv" else "\t")
            draft.write_text(text, encoding="utf-8", newline="")
        elif suffix == ".parquet":
            pq.write_table(cell_table(frame), draft)
        else:
            feather.write_feather(cell_table(frame), draft, compression="uncompressed")


def cell_table(frame: pd.DataFrame) -> pa.Table:
    """The frame as pandas stores it, but with any ids in columns, where every tool sees them."""
    index = frame.index
    if counts_rows(index):
        return pa.Table.from_pandas(frame.reset_index(drop=True))
    levels = [_storable(level) for level in levels_of(index)]
    # Two columns cannot share a name.
    names = [level.name for level in levels]
    names = [None if name in names[:place] else name for place, name in enumerate(names)]
    index = pd.MultiIndex.from_arrays(levels, names=names) if len(levels) > 1 else levels[0]
    return pa.Table.from_pandas(frame.set_axis(index), preserve_index=True)


def _storable(level: pd.Index) -> pd.Index:
    """Names of mixed types, and tuples, become text. So does the name of the level."""
    level = level.set_names([None if level.name is None else str(level.name)])
    if isinstance(level, pd.CategoricalIndex) and level.categories.inferred_type != "string":
        level = pd.Index(level.tolist(), name=level.name, tupleize_cols=False)
    with suppress(pa.ArrowException, OverflowError):
        if level.dtype != object or not pa.types.is_nested(pa.infer_type(level, from_pandas=True)):
            pa.array(level, from_pandas=True)
            return level
    text: pd.Index = pd.Index(level_to_arrow(level)[0].to_pandas(), name=level.name)
    return text


def check_cell_format(path: PathLike) -> str:
    """The path's suffix, if `write_cells` knows it."""
    if (suffix := Path(path).suffix.lower()) not in CELL_FORMATS:
        raise InputError(f"{path} names no table format. End it in {', '.join(CELL_FORMATS)}.")
    return suffix


def cell_text(frame: pd.DataFrame, separator: str = ",") -> str:
    """Delimited text in which no cell runs as a formula. Gaps are empty, so no mask is written."""
    flat = frame.drop(columns=MASK, errors="ignore")
    numbered = counts_rows(flat.index)
    # An empty heading tells `read_cells`, pandas and R that the column names the rows.
    flat = flat.rename_axis(index="") if flat.index.names == [None] else flat
    flat = flat.reset_index(drop=numbered, allow_duplicates=True)
    columns = [
        column if column.dtype.kind in "iufbM" else column.map(_guarded)
        for _, column in flat.items()
    ]
    header = [_guarded(name) for name in flat.columns]
    table = pd.concat(columns, axis=1).set_axis(header, axis=1)
    return table.to_csv(
        sep=separator, index=False, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC
    )


def _guarded(value: object) -> object:
    return guard(value) if isinstance(value, str) else value
