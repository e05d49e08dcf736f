"""The `mask` column: for each row, a list of the columns whose value is missing."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from mdltable.arrays import Bools, Ints
from mdltable.errors import InputError
from mdltable.table.columns import MASK, data_columns
from mdltable.table.numbering import BATCH_CELLS, as_text, number_cells


def read_mask(frame: pd.DataFrame, columns: pd.Index) -> Bools:
    """Where the mask marks `columns` as missing, as rows × columns. Nulls are not looked at.

    Names of columns that the frame no longer has are passed over. A list of booleans has one
    entry for each column but the mask, or one for each of `columns`.
    """
    masked = np.zeros((len(frame), len(columns)), dtype=bool)
    if MASK not in frame.columns:
        return masked
    every = data_columns(frame)
    picked = every.get_indexer(columns)
    rows, names = [], []
    for row, entry in _entries(frame):
        if not isinstance(entry[0], bool | np.bool_):
            rows.append(row)
            names.append(entry)
        elif len(entry) == len(columns):
            masked[row] = _flags(entry, frame, row)
        elif len(entry) == len(every):
            masked[row] = _flags(entry, frame, row)[picked]
        else:
            raise InputError(
                f"The mask of row {frame.index[row]!r} has {len(entry)} booleans for "
                f"{len(columns)} data columns. Give one for each, or list the missing names."
            )
    if rows:
        places = _places(names, columns, every)
        cells = np.repeat(np.array(rows) * len(columns), [len(entry) for entry in names]) + places
        masked.reshape(-1)[cells if places.min() >= 0 else cells[places >= 0]] = True
    return masked


def _flags(entry: Any, frame: pd.DataFrame, row: int) -> Bools:
    if isinstance(entry, list):
        # bytes() reads a list of Python's booleans several times as fast as numpy does.
        with suppress(TypeError, ValueError):
            return np.frombuffer(bytes(entry), np.uint8).astype(bool)
    flags = np.asarray(entry)
    if flags.dtype != bool and not all(isinstance(flag, bool | np.bool_) for flag in entry):
        raise InputError(
            f"The mask of row {frame.index[row]!r} mixes booleans with other values. "
            "Give only booleans, or only the missing names."
        )
    return flags.astype(bool)


def _places(entries: Sequence[Any], columns: pd.Index, every: pd.Index) -> Ints:
    """The place among `columns` of each name in each entry, or −1."""
    place_of = {as_text(name): place for place, name in enumerate(columns.tolist())}
    names = np.fromiter(chain.from_iterable(entries), object, count=sum(map(len, entries)))
    places = []
    for start in range(0, len(names), 4 * BATCH_CELLS):
        try:
            numbers, distinct = number_cells([names[start : start + 4 * BATCH_CELLS]])
        except TypeError:
            raise InputError("The mask holds nested lists. List the missing names.") from None
        _refuse_positions(distinct, every)
        found = [-1 if name is None else place_of.get(as_text(name), -1) for name in distinct]
        places.append(np.array([*found, -1], np.int32).take(numbers))
    return np.concatenate(places)


def _refuse_positions(names: Sequence[Any], columns: pd.Index) -> None:
    """Numbers cannot be the names of dropped columns if no column is named by a number."""
    numbers = [name for name in names if isinstance(name, int | float | np.number)]
    if numbers and not any(as_text(name).replace(".", "").isdecimal() for name in columns):
        raise InputError(
            f"The mask holds the number {numbers[0]}, which names no column. "
            "List the names of the missing columns, or give True or False for each."
        )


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
    rows = np.ascontiguousarray(missing)
    lists = np.fromiter((names.take(row.nonzero()[0]).tolist() for row in rows), object, len(rows))
    mask = pd.Series(lists, index=frame.index, name=MASK, dtype=object)
    data = frame.drop(columns=MASK) if MASK in frame.columns else frame
    masked = pd.concat([data, mask], axis=1)
    masked.columns.name = frame.columns.name
    return masked
