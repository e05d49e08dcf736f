"""Numbering the readings in columns of any type, each type in its quickest way."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from mdltable.arrays import Ints, Objects

# The cells handled at a time, so that they stay in the processor's cache.
BATCH_CELLS = 1 << 18
# The cells that tell whether equal strings are one object, and in what order they were made.
SAMPLE = 1 << 10
# The distinct objects that fit in the processor's nearer caches.
TILE = 1 << 14


class Numbered(NamedTuple):
    """Cells as `numbers`. Number n stands for `vocabulary[meanings[n]]`, or for null if that is −1.

    The vocabulary lists each text once. Number −1 is null, so `meanings` ends in −1.
    """

    numbers: Ints
    meanings: Ints
    vocabulary: Objects


def batch_width(n_rows: int) -> int:
    """The columns that make a batch."""
    return max(BATCH_CELLS // max(n_rows, 1), 1)


def batches(frame: pd.DataFrame, wanted: Ints) -> Iterator[tuple[Ints, list[Any]]]:
    """The columns at `wanted` in batches of one type: their places in `wanted`, and their arrays.

    An array is pandas' own for one column, or numpy's, as columns × rows. They come from the
    frame's blocks, since the public ways to a column take longer than reading its cells.
    """
    places = np.full(frame.shape[1], -1)
    places[wanted] = np.arange(len(wanted))
    width, place_of = batch_width(len(frame)), places.tolist()
    pending: dict[object, tuple[list[int], list[Any]]] = defaultdict(lambda: ([], []))
    for block in frame._mgr.blocks:
        columns, values = block.mgr_locs.as_array, block.values
        if values.ndim == 1:
            pieces = [([place], values)] if (place := place_of[columns[0]]) >= 0 else []
        else:
            pieces = list(_cut(places[columns], values, width))
        for owned, cells in pieces:
            owners, arrays = pending[key := _storage(cells)]
            owners += owned
            arrays.append(cells)
            if len(owners) >= width:
                yield np.array(owners), pending.pop(key)[1]
    yield from ((np.array(owners), arrays) for owners, arrays in pending.values())


def _cut(places: Ints, cells: Any, width: int) -> Iterator[tuple[list[int], Any]]:
    """A block's wanted columns, `width` at a time."""
    for start in range(0, len(places), width):
        owned, part = places[start : start + width], cells[start : start + width]
        if (wanted := owned >= 0).any():
            yield owned[wanted].tolist(), part if wanted.all() else part[wanted]


def _storage(array: Any) -> object:
    """A key that is equal for arrays that can be numbered together."""
    if type(array) is pd.Categorical:
        return pd.Categorical
    if isinstance(array, pd.arrays.ArrowExtensionArray):
        return array.__arrow_array__().type
    return array.dtype


def number_cells(arrays: Sequence[Any]) -> Numbered:
    """Number the cells of a batch's arrays, one after another.

    A cell that is a collection raises TypeError.
    """
    first = arrays[0]
    if isinstance(first, pd.Categorical):
        return _categories(arrays)
    if isinstance(first, pd.arrays.ArrowExtensionArray):
        if _storage(first) in (pa.string(), pa.large_string()):
            chunks = [chunk for array in arrays for chunk in array.__arrow_array__().chunks]
            return _strings(pa.chunked_array(chunks, _storage(first)).combine_chunks())
    elif isinstance(first, pd.arrays.IntegerArray | pd.arrays.FloatingArray):
        return _listed(*pd.factorize(first._concat_same_type(arrays)))  # type: ignore[union-attr]
    elif isinstance(first, np.ndarray) and first.dtype != object:
        return _listed(*pd.factorize(np.concatenate(arrays).ravel()))
    cells = [np.asarray(array.astype(object, copy=False)) for array in arrays]
    return _objects(np.atleast_2d(cells[0] if len(cells) == 1 else np.concatenate(cells)))


def _strings(strings: pa.Array) -> Numbered:
    encoded = strings.dictionary_encode(null_encoding="encode")
    vocabulary = encoded.dictionary.to_numpy(zero_copy_only=False)
    meanings = np.arange(len(vocabulary) + 1)
    meanings[np.append(encoded.dictionary.is_null().to_numpy(zero_copy_only=False), True)] = -1
    return Numbered(encoded.indices.to_numpy(), meanings, vocabulary)


def _categories(columns: Sequence[pd.Categorical]) -> Numbered:
    """Number the categories as cells, and point each column's codes at its own."""
    lists = [column.dtype.categories.array for column in columns]
    if len(set(map(_storage, lists))) > 1:
        lists = [np.asarray(each.astype(object)) for each in lists]
    numbers, meanings, vocabulary = number_cells(lists)
    sizes = np.array([len(each) for each in lists])
    starts = np.cumsum(sizes) - sizes
    # A null stands before each column's categories, where its code of −1 points.
    shifts = (starts + np.arange(1, len(columns) + 1)).astype(np.int32)
    codes = np.concatenate([column.codes for column in columns]).reshape(len(columns), -1)
    meanings = np.insert(meanings[numbers], [*starts, len(numbers)], -1)
    return Numbered(codes + shifts[:, None], meanings, vocabulary)


def _objects(cells: Objects) -> Numbered:
    """Readers make one object of each word, and then only the distinct objects need be read."""
    # The bytes of an object array are its objects' ids.
    ids = np.frombuffer(cells.tobytes(), np.intp).reshape(cells.shape)
    if 2 * len(pd.unique(ids.ravel()[:SAMPLE])) > SAMPLE:
        # Visiting the objects in the order of their making spares a cache miss for each.
        if min(ids.shape) > 1 and _stride(ids[:, 0]) < _stride(ids[0]):
            found = _read(cells.T)
            return found._replace(numbers=found.numbers.reshape(cells.T.shape).T)
        return _read(cells)
    numbers, distinct = pd.factorize(ids.ravel(), size_hint=SAMPLE)
    examples = np.empty(len(distinct), np.intp)
    examples[numbers] = np.arange(len(numbers))
    found = _read(cells[np.unravel_index(examples, cells.shape)])
    return Numbered(numbers, np.append(found.meanings[found.numbers], -1), found.vocabulary)


def _stride(ids: Ints) -> float:
    return float(np.median(np.abs(np.diff(ids[:SAMPLE]))))


def _read(cells: Objects) -> Numbered:
    with suppress(pa.ArrowException, UnicodeError):
        # Copying a tile brings its objects into the cache, where Arrow then finds them.
        tiles = np.array_split(cells, 1 if cells.flags.contiguous else cells.size // TILE + 1)
        parts = [pa.array(tile.ravel(), pa.large_string(), from_pandas=True) for tile in tiles]
        return _strings(pa.concat_arrays(parts))
    cells = cells.ravel()
    # To a hash table True is 1. With a None among them, pandas compares strings past a zero byte.
    plain = [str(cell) if isinstance(cell, bool | np.bool_) else cell for cell in cells.tolist()]
    numbers, distinct = pd.factorize(np.fromiter([*plain, None], object))
    return _listed(numbers[:-1], distinct)


def _listed(numbers: Ints, values: Any) -> Numbered:
    """Cells that are places in `values`, or −1."""
    places: dict[str, int] = {}
    meanings = [places.setdefault(_reading(value), len(places)) for value in values]
    return Numbered(numbers, np.array([*meanings, -1]), np.fromiter(places, object, len(places)))


def _reading(value: Any) -> str:
    if not isinstance(value, str) and pd.api.types.is_list_like(value):
        raise TypeError(f"{value!r} is not one reading")
    return as_text(value)


def as_text(value: Any) -> str:
    """A value as a reading or a name. 1 and 1.0 are the same."""
    if type(value) is str:
        return value
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
