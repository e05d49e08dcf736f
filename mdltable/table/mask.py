"""The `mask` column: for each row, a list of the columns whose value is missing."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from mdltable.arrays import Bools, Ints, Objects
from mdltable.collector import paused_collector
from mdltable.errors import InputError
from mdltable.table.columns import MASK, data_columns
from mdltable.table.numbering import as_text

_COLLECTIONS = (list, tuple, np.ndarray, set)
# An item in the text of a list or array: quoted, or bare as a number or boolean is.
_ITEM = re.compile(r"""(?:np\.\w+\()?(?:'([^']*)'|"([^"]*)"|([-\w.]+))""")
_FLAGS = {"True": True, "False": False, "np.True_": True, "np.False_": False}


def read_mask(frame: pd.DataFrame, columns: pd.Index) -> Bools:
    """Where the mask marks `columns` as missing, as rows × columns. Nulls are not looked at.

    Names of columns that the frame no longer has are passed over. A list of booleans has one
    entry for each column but the mask, or one for each of `columns`.
    """
    # The spare last column takes the names that are not among `columns`.
    padded = np.zeros((len(frame), len(columns) + 1), dtype=bool)
    masked = padded[:, :-1]
    if MASK not in frame.columns:
        return masked
    every = data_columns(frame)
    picked = every.get_indexer(columns)
    places = _Places(columns, every)
    for row, entry in _entries(frame):
        if not isinstance(entry[0], bool | np.bool_):
            padded[row][places.find(entry, frame, row)] = True
        elif len(entry) == len(columns):
            masked[row] = _flags(entry, frame, row)
        elif len(entry) == len(every):
            masked[row] = _flags(entry, frame, row)[picked]
        else:
            raise InputError(
                f"The mask of row {frame.index[row]!r} has {len(entry)} booleans for "
                f"{len(columns)} data columns. Give one for each, or list the missing names."
            )
    return masked


def _flags(entry: Any, frame: pd.DataFrame, row: int) -> Bools:
    if isinstance(entry, list) and type(entry[0]) is bool:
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


class _Places:
    """Where names stand among the columns, or −1, found without a step of Python for each."""

    def __init__(self, columns: pd.Index, every: pd.Index) -> None:
        # Keyed by the mask's own objects, which a lookup then knows by identity.
        self.known: dict[Any, int] = {}
        self.by_text = {as_text(name): place for place, name in enumerate(columns.tolist())}
        self.numbered = any(as_text(name).isdecimal() for name in every.tolist())

    def find(self, names: Any, frame: pd.DataFrame, row: int) -> Ints:
        try:
            found = itemgetter(*names)(self.known)
        except (KeyError, TypeError):
            label = frame.index[row]
            for name in names:
                if type(name) is str and name in self.by_text:
                    self.known[name] = self.by_text[name]
                elif not isinstance(name, str | int) or name not in self.known:
                    self._learn(name, label)
            found = itemgetter(*names)(self.known)
        # struct reads Python's integers several times as fast as numpy does.
        packed = struct.Struct(f"{len(names)}q").pack(*(found if len(names) > 1 else [found]))
        return np.frombuffer(packed, np.int64)

    def _learn(self, name: Any, row: object) -> None:
        """A name may have changed type on its way through a file, or its column may be gone."""
        text = as_text(name)
        position = text not in self.by_text and not self.numbered and pd.api.types.is_number(name)
        if position or not pd.api.types.is_hashable(name):
            raise InputError(
                f"The mask of row {row!r} holds {text}, which names no column. List the names "
                "of the missing columns, or give True or False for each column."
            )
        self.known.setdefault(name, self.by_text.get(text, -1))


def _entries(frame: pd.DataFrame) -> Iterator[tuple[int, Any]]:
    """The masks that are not empty, with their row numbers."""
    for row, entry in enumerate(frame[MASK].tolist()):
        if isinstance(entry, _COLLECTIONS):
            if len(entry):
                yield row, list(entry) if isinstance(entry, set) else entry
        elif not (pd.api.types.is_scalar(entry) and pd.isna(entry)):
            raise InputError(
                f"The mask of row {frame.index[row]!r} is {entry!r}, not a list of column "
                "names. If this column holds data, rename it."
            )


def list_in(entry: Any) -> Any:
    """A row's mask as a list again, if CSV or Dask has turned it into the text of one."""
    if not (isinstance(entry, str) and entry.startswith("[")):
        return entry
    return [
        _FLAGS.get(item[0], item[1] or item[2] or item[3] or "") for item in _ITEM.finditer(entry)
    ]


def with_mask(frame: pd.DataFrame, missing: Bools, columns: pd.Index) -> pd.DataFrame:
    """The frame with a mask that names, for each row, the `columns` that are `missing`."""
    lists = _lists(missing, columns.to_numpy(dtype=object))
    mask = pd.Series(lists, index=frame.index, name=MASK, dtype=object)
    data = frame.drop(columns=MASK) if MASK in frame.columns else frame
    masked = pd.concat([data, mask], axis=1)
    masked.columns.name = frame.columns.name
    return masked


def _lists(missing: Bools, names: Objects) -> Objects:
    """For each row, the names that it marks."""
    flat = np.flatnonzero(missing)
    edges = np.searchsorted(flat, np.arange(len(missing) + 1) * len(names))
    rows = np.flatnonzero(np.diff(edges))
    marked = names.take(flat - np.repeat(rows * len(names), np.diff(edges)[rows])).tolist()
    runs = map(slice, edges[rows].tolist(), edges[rows + 1].tolist())
    with paused_collector():
        lists = np.fromiter(np.empty((len(missing), 0)).tolist(), object, len(missing))
        lists[rows] = np.fromiter(map(marked.__getitem__, runs), object, len(rows))
    return lists
