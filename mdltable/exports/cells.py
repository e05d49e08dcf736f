"""A table of cells, or of their assignments, as a file that `read_cells` reads back."""

import csv
from pathlib import Path

import pandas as pd
import pyarrow as pa

from mdltable.atomic import PathLike, staged
from mdltable.errors import InputError
from mdltable.table.columns import MASK
from mdltable.table.formulas import guard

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
            pq.write_table(pa.Table.from_pandas(frame), draft)
        else:
            feather.write_feather(frame, draft, compression="uncompressed")


def check_cell_format(path: PathLike) -> str:
    """The path's suffix, if `write_cells` knows it."""
    if (suffix := Path(path).suffix.lower()) not in CELL_FORMATS:
        raise InputError(f"{path} names no table format. End it in {', '.join(CELL_FORMATS)}.")
    return suffix


def cell_text(frame: pd.DataFrame, separator: str = ",") -> str:
    """Delimited text in which no cell runs as a formula. Gaps are empty, so no mask is written."""
    flat = frame.drop(columns=MASK, errors="ignore")
    flat = flat.reset_index(drop=isinstance(flat.index, pd.RangeIndex), allow_duplicates=True)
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
