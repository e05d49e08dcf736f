"""A frame of cells as an array: which columns count, what is missing, and in what units."""

from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from mdltable import limits
from mdltable.arrays import Bools, Floats, Ints
from mdltable.errors import InputError, listing
from mdltable.jit import kernel
from mdltable.table.clusters.coordinates import place_columns
from mdltable.table.columns import Patterns, check_unique, data_columns, match_columns
from mdltable.table.index import index_from_json, index_to_json
from mdltable.table.mask import read_mask

Fields = str | Iterable[Hashable | Patterns]

_PROBED_ROWS = 1000
_ENDLESS = 1e150


def measurement_columns(
    frame: pd.DataFrame, columns: Patterns | None, aside: Iterable[Hashable] = ()
) -> pd.Index:
    """The columns that `columns` picks, or else all that hold numbers but the coordinates.

    Those set `aside`, such as labels or weights, are never among them.
    """
    available = data_columns(frame)
    if columns is not None:
        picked = match_columns(available, columns)
    else:
        places = place_columns(frame)
        numeric = {name for name, kind in frame.dtypes.items() if kind.kind in "iuf"}
        picked = available[
            [
                name not in places and (name in numeric or _holds_numbers(frame[name]))
                for name in available
            ]
        ]
    picked = picked[~picked.to_flat_index().isin(list(aside))]
    if not len(picked):
        raise InputError(
            f"No numeric column to cluster among {listing(available) or 'none'}. "
            "Convert the measurements to numbers, or name them with columns=."
        )
    limits.check_limit("The table", len(picked), limits.COLUMNS, "columns")
    return picked


def _holds_numbers(column: "pd.Series[Any]") -> bool:
    """Whether a column of another type is numbers, perhaps with some text that must not go unseen.

    Text that is all numerals, such as ids, was kept as text on purpose.
    """
    if column.dtype.kind not in "OU" or isinstance(column.dtype, pd.CategoricalDtype):
        return False
    present = column.dropna()
    if pd.api.types.infer_dtype(present) not in ("string", "boolean", "empty"):
        return bool(_numbers(present).notna().mean() > 0.5)
    if not _numbers(present.iloc[:_PROBED_ROWS]).notna().mean() > 0.5:
        return False
    return bool(0.5 < _numbers(present).notna().mean() < 1)


def _numbers(column: "pd.Series[Any]") -> "pd.Series[Any]":
    return pd.to_numeric(column.astype(str), errors="coerce")


def measurements(frame: pd.DataFrame, columns: pd.Index) -> Floats:
    """A new array of `columns`, with NaN wherever a value is null or masked."""
    if len(absent := columns.difference(data_columns(frame), sort=False)):
        raise InputError(
            f"The table lacks the fit's columns {listing(absent)}. "
            "Add them, with nulls where the values are unknown."
        )
    limits.check_limit("The table", len(frame) * len(columns), limits.CELLS, "values")
    masked = read_mask(frame, columns)
    part = frame.take(frame.columns.get_indexer(columns), axis=1)
    if all(kind.kind in "iuf" for kind in part.dtypes):
        values = np.array(part.to_numpy(float, na_value=np.nan), order="C")
    else:
        values = np.empty(part.shape)
        for place, name in enumerate(columns):
            values[:, place] = _floats(frame[name].mask(masked[:, place]))
    np.copyto(values, np.nan, where=masked)
    if values.size and values.min() >= -_ENDLESS and values.max() <= _ENDLESS:
        return values
    if (endless := np.abs(values) > _ENDLESS).any():
        row, place = np.argwhere(endless)[0]
        raise InputError(
            f"Row {row_name(frame.index, row)}, column {columns[place]!r} is {values[row, place]}, "
            "infinite or nearly. Correct it, or make it null if it is unknown."
        )
    if len(empty := np.flatnonzero(np.isnan(values).all(axis=1))):
        raise InputError(
            f"No values in row {listing(frame.index[empty])}: all are missing. Drop such rows, as "
            "with dropna(how='all', subset=columns)."
        )
    return values


def _floats(column: "pd.Series[Any]") -> Floats:
    if column.dtype.kind in "iufbO":
        with suppress(TypeError, ValueError):
            return column.to_numpy(dtype=float, na_value=np.nan)
    numbers = _numbers(column)
    if len(text := np.flatnonzero(numbers.isna() & column.notna())):
        raise InputError(
            f"Row {row_name(column.index, text[0])}, column {column.name!r} holds "
            f"{column.iloc[text[0]]!r}, which is not a number. Correct it, make it null, or "
            "leave the column out with columns=."
        )
    return numbers.to_numpy(dtype=float, na_value=np.nan)


def row_name(index: pd.Index, row: int) -> str:
    """A row's name as a message shows it."""
    return repr(index[row : row + 1].tolist()[0])


def check_rows(frame: pd.DataFrame) -> None:
    """Refuse a table that has no rows to fit, or two of one name."""
    if not len(frame):
        raise InputError("The table has no rows. Give it at least one.")
    check_unique(frame.index, "rows")


def row_hashes(values: Floats) -> Ints:
    """A number for each row that depends on its values alone."""
    return _hashes(np.ascontiguousarray(values).view(np.uint64))


@kernel
def _hashes(words: Ints) -> Ints:
    """SplitMix64's mixing, word after word. Both zeros are one value, and so are all gaps."""
    hashes, sign = np.zeros(len(words), np.uint64), np.uint64(1 << 63)
    infinity = np.uint64(0x7FF << 52)
    for row in range(len(words)):
        mixed = np.uint64(0)
        for word in words[row]:
            size = word & ~sign
            mixed ^= min(size, infinity) if size == 0 or size > infinity else word
            mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
            mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
            mixed ^= mixed >> np.uint64(31)
        hashes[row] = mixed
    return hashes


def canonical_order(values: Floats, ties: Floats | None = None) -> Ints:
    """An order of the rows that is as good as random, but the same however they came.

    Equal rows stand together, in the order of `ties`.
    """
    hashes = row_hashes(values)
    return np.argsort(hashes) if ties is None else np.lexsort((ties, hashes))


@dataclass(frozen=True, eq=False)
class Scale:
    """The data columns, and the map from their units to normalised ones.

    `signed` marks the columns that hold a negative value. Nothing restored in the others is one.
    """

    columns: pd.Index
    origins: Floats
    ranges: Floats
    signed: Bools

    @classmethod
    def of(cls, values: Floats, columns: pd.Index, fields: Fields | None, normalize: bool) -> Self:
        """Give each field a range of 1, and put each column's origin at one of its values."""
        if normalize not in (True, False):
            raise InputError(f"normalize={normalize!r} must be True or False.")
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        if len(empty := columns[np.flatnonzero(np.isnan(low))]):
            raise InputError(
                f"No values in column {listing(empty)}: all are missing. "
                "Drop it, or leave it out with columns=."
            )
        signed = low < 0
        for field in _field_members(columns, fields):
            low[field], high[field] = low[field].min(), high[field].max()
        ranges = np.where(bool(normalize) & (high > low), high - low, 1.0)
        origins = [_lower_median(column) for column in values.T]
        return cls(columns, np.array(origins), ranges, signed)

    def normalized(self, values: Floats) -> Floats:
        """Values in the input's units as normalised ones, in place."""
        values -= self.origins
        values /= self.ranges
        return values

    def restored(self, values: Floats) -> Floats:
        """Undo `normalized`."""
        restored: Floats = values * self.ranges + self.origins
        return np.maximum(restored, np.where(self.signed, -np.inf, 0), out=restored)

    def signed_in(self, values: Floats) -> Bools:
        """Which columns of normalised rows hold a negative value."""
        return np.asarray(np.fmin.reduce(values, initial=np.inf) < -self.origins / self.ranges)

    def read(self, frame: pd.DataFrame) -> Floats:
        """Any frame's values of these columns, normalised."""
        if not isinstance(frame, pd.DataFrame):
            raise InputError(f"Expected a DataFrame of cells, not {type(frame).__name__}.")
        return self.normalized(measurements(frame, self.columns))

    def to_json(self) -> dict[str, Any]:
        """The scale as plain values."""
        names = index_to_json(self.columns)
        facts = {"columns": names, "origins": self.origins.tolist(), "ranges": self.ranges.tolist()}
        return facts if self.signed.all() else {**facts, "signed": self.signed.astype(int).tolist()}

    @classmethod
    def from_json(cls, facts: dict[str, Any]) -> Self:
        """Undo `to_json`."""
        origins, ranges = np.array(facts["origins"]), np.array(facts["ranges"])
        signed = np.array(facts.get("signed", np.ones(len(ranges))), bool)
        return cls(index_from_json(facts["columns"]), origins, ranges, signed)


def _lower_median(column: Floats) -> float:
    ordered = column.copy()
    ordered.partition(middle := (np.count_nonzero(~np.isnan(ordered)) - 1) // 2)
    return float(ordered[middle])


def field_patterns(fields: Fields | None) -> list[list[Any]]:
    """Each field as a list of names or patterns."""
    if fields is not None and not isinstance(fields, Iterable):
        raise InputError(f"fields={fields!r} must be a list of patterns, such as ['t*', 'p*'].")
    listed: Any = [] if fields is None else [fields] if isinstance(fields, str) else fields
    groups = (field if pd.api.types.is_list_like(field) else [field] for field in listed)
    return [pd.Index(list(group)).tolist() for group in groups]


def _field_members(columns: pd.Index, fields: Fields | None) -> list[Ints]:
    """The places of each field's columns."""
    members = []
    taken = np.zeros(len(columns), dtype=bool)
    for patterns in field_patterns(fields):
        places = columns.get_indexer(match_columns(columns, patterns, "fields"))
        if taken[places].any():
            raise InputError(
                f"fields: {listing(columns[places[taken[places]]])} would be in two fields. "
                "Give patterns that do not overlap."
            )
        taken[places] = True
        members.append(places)
    return [places for places in members if len(places)]
