"""The `mask` column: for each row, a list of the columns whose value is missing."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from mdltable.arrays import Bools
from mdltable.errors import InputError
from mdltable.table.columns import MASK, data_columns


def read_mask(frame: pd.DataFrame, columns: pd.Index) -> Bools:
    """Where the mask marks `columns` as missing, as rows × columns. Nulls are not looked at.

    Names of columns that the frame no longer has are passed over. A list of booleans has one
    entry for each column but the mask, or one for each of `columns`.
    """
    masked = np.zeros((len(frame), len(columns)), dtype=bool)
    if MASK not in frame.columns:
        return masked
    rows, names = [], []
    every = data_columns(frame)
    picked = every.get_indexer(columns)
    for row, entry in _entries(frame):
        if not isinstance(entry[0], bool | np.bool_):
            rows.append(row)
            names.append(entry)
        elif len(entry) == len(columns):
            masked[row] = entry
        elif len(entry) == len(every):
            masked[row] = np.asarray(entry)[picked]
        else:
            raise InputError(
                f"The mask of row {frame.index[row]!r} has {len(entry)} booleans for "
                f"{len(columns)} data columns. Give one for each, or list the missing names."
            )
    lengths = [len(entry) for entry in names]
    flat = np.fromiter(chain.from_iterable(names), dtype=object, count=sum(lengths))
    codes, distinct = pd.factorize(flat)
    place = np.append(columns.astype(str).get_indexer(pd.Index(distinct).astype(str)), -1)[codes]
    known = place >= 0
    masked[np.repeat(np.array(rows, dtype=int), lengths)[known], place[known]] = True
    return masked


def _entries(frame: pd.DataFrame) -> Iterator[tuple[int, Any]]:
    """The masks that are not empty, with their row numbers."""
    for row, entry in enumerate(frame[MASK].tolist()):
        if isinstance(entry, list | tuple | np.ndarray | set):
            if len(entry):
                yield row, list(entry) if isinstance(entry, set) else entry
        elif not (pd.api.types.is_scalar(entry) and pd.isna(entry)):
            raise InputError(
                f"The mask of row {frame.index[row]!r} is {entry!r}, not a list of column "
                "names. If this column holds data, rename it."
            )


def with_mask(frame: pd.DataFrame, missing: Bools, columns: pd.Index) -> pd.DataFrame:
    """The frame with a mask that names, for each row, the `columns` that are `missing`."""
    names = columns.to_numpy(dtype=object)
    lists = np.fromiter((names[row].tolist() for row in missing), dtype=object, count=len(frame))
    mask = pd.Series(lists, index=frame.index, name=MASK, dtype=object)
    data = frame.drop(columns=MASK) if MASK in frame.columns else frame
    masked = pd.concat([data, mask], axis=1)
    masked.columns.name = frame.columns.name
    return masked
