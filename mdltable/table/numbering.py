"""Numbering the distinct values in columns of any type, each type in its quickest way."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mdltable.arrays import Ints
from mdltable.table.strings import number_objects, number_strings

# The cells handled at a time, so that they stay in the processor's cache.
BATCH_CELLS = 1 << 17
# Fewer cells than this are not worth compiling or loading a kernel for.
FEW_CELLS = 1 << 16

Numbered = tuple[Ints, Sequence[Any]]


def batches(places: Sequence[int], n_rows: int) -> list[Sequence[int]]:
    """Cut the places of columns into runs of about `BATCH_CELLS` cells."""
    width = max(BATCH_CELLS // max(n_rows, 1), 1)
    return [places[start : start + width] for start in range(0, len(places), width)]


def storage(column: Any) -> object:
    """A key that is equal for columns that can be numbered together."""
    if isinstance(column, pd.arrays.ArrowExtensionArray):
        return column.__arrow_array__().type
    return pd.Categorical if isinstance(column, pd.Categorical) else column.dtype


def number_cells(columns: Sequence[Any]) -> Numbered:
    """Number the cells of arrays of one length and `storage`, one array after another.

    Returns each cell's place in a list of values. A null is −1 or a None in that list, and a value
    may be listed twice. A cell that cannot be hashed raises TypeError.
    """
    return _way(columns[0], len(columns) * len(columns[0]))(columns)


def _way(column: Any, n_cells: int) -> Callable[[Sequence[Any]], Numbered]:
    if isinstance(column, pd.Categorical):
        return _categories
    if isinstance(column, np.ndarray) and column.dtype != object:
        return _numbers
    if isinstance(column, pd.arrays.IntegerArray | pd.arrays.FloatingArray):
        return _nullable_numbers
    if n_cells < FEW_CELLS:
        return _anything
    if isinstance(column, np.ndarray | pd.arrays.StringArray):
        return _objects
    if isinstance(column, pd.arrays.ArrowExtensionArray):
        kind = storage(column)
        if pa.types.is_string(kind) or pa.types.is_large_string(kind):
            return _arrow_strings
    return _anything


def _numbers(columns: Sequence[Any]) -> Numbered:
    numbers, distinct = pd.factorize(np.concatenate(columns))
    return numbers, list(distinct)


def _nullable_numbers(columns: Sequence[Any]) -> Numbered:
    numbers, distinct = pd.factorize(columns[0]._concat_same_type(columns))
    return numbers, list(distinct)


def _arrow_strings(columns: Sequence[Any]) -> Numbered:
    return number_strings([part for column in columns for part in column.__arrow_array__().chunks])


def _objects(columns: Sequence[Any]) -> Numbered:
    return number_objects([np.asarray(column) for column in columns]) or _anything(columns)


def _categories(columns: Sequence[Any]) -> Numbered:
    """Columns that share their categories list them once."""
    values: list[Any] = []
    starts: dict[int, int] = {}
    for column in columns:
        if id(column.dtype) not in starts:
            starts[id(column.dtype)] = len(values) + 1
            values += [None, *column.categories.tolist()]
    shifts = np.array([starts[id(column.dtype)] for column in columns], np.int32)
    return (np.stack([column.codes for column in columns]) + shifts[:, None]).ravel(), values


def _anything(columns: Sequence[Any]) -> Numbered:
    # With a None among them, pandas compares strings whole, not up to their first zero byte.
    parts = [np.asarray(column.astype(object, copy=False)) for column in columns]
    cells = np.concatenate([*parts, np.array([None])])
    numbers, distinct = pd.factorize(cells)
    if any(not isinstance(value, str) and value in (0, 1) for value in distinct):
        # To a hash table True is 1.
        flags = np.array([isinstance(cell, bool | np.bool_) for cell in cells])
        cells[flags] = cells[flags].astype(str)
        numbers, distinct = pd.factorize(cells)
    return numbers[:-1], distinct.tolist()


def as_text(value: Any) -> str:
    """A value as a reading or a name. 1 and 1.0 are the same."""
    if type(value) is str:
        return value
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
