"""What names the rows of a table of cells, and putting several tables together by those names."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mdltable.errors import InputError, listing
from mdltable.readers.climate.measurements import is_identifier
from mdltable.table.clusters.coordinates import coordinate_names, coordinates
from mdltable.table.index import counts_rows

# The columns that tell apart the rows of one station.
_DATES = ("date", "datetime", "timestamp", "time", "year", "month", "day", "hour")


def indexed(tables: Mapping[str, pd.DataFrame], keys: list[Any] | None) -> dict[str, pd.DataFrame]:
    """The tables under the index that was asked for, or that their columns suggest.

    Tables that are alike are stacked first, since it takes all the rows to tell what names them.
    """
    frames = list(tables.values())
    if len(frames) < 2 or not _alike(frames):
        return {place: _indexed(frame, keys, place) for place, frame in tables.items()}
    place = " and ".join(tables)
    stacked = pd.concat(frames, ignore_index=all(counts_rows(frame.index) for frame in frames))
    whole = _indexed(stacked, keys, place)
    if counts_rows(whole.index) and any(names := _indexed(frames[0], keys, place).index.names):
        # Rows that have names in one file are not numbered because another repeats them.
        whole = stacked.set_index(list(names))
    return {place: whole}


def _alike(frames: Sequence[pd.DataFrame]) -> bool:
    return len({(frozenset(frame.columns), tuple(frame.index.names)) for frame in frames}) == 1


def _indexed(frame: pd.DataFrame, keys: list[Any] | None, place: str) -> pd.DataFrame:
    stored = not counts_rows(frame.index)
    if keys is None:
        if stored or not (keys := _usual_keys(frame)):
            return frame if stored else _by_place(frame)
    elif stored:
        frame = frame.reset_index(drop=not any(frame.index.names))
    if unknown := [name for name in keys if name not in frame.columns]:
        raise InputError(f"index: {place} has no {listing(unknown)}. It has {listing(frame)}.")
    frame = frame.set_index(keys) if keys else frame
    return frame.rename_axis(index=None) if keys == [""] else frame


def _usual_keys(frame: pd.DataFrame) -> list[Hashable]:
    ids: list[Hashable] = [
        name for name in frame.columns if is_identifier(name) and frame[name].notna().all()
    ]
    if unique := next(([name] for name in ids if frame[name].is_unique), None):
        return unique
    if ids:
        dated = [ids[0], *(name for name in frame.columns if str(name).lower() in _DATES)]
        return dated if frame[dated].notna().all(axis=None) else dated[:1]
    first = frame.iloc[:, 0]
    if pd.api.types.is_string_dtype(first) and first.is_unique and first.notna().all():
        return [first.name]
    return []


def _by_place(frame: pd.DataFrame) -> pd.DataFrame:
    """The table by latitude and longitude, if every row has its own."""
    if (
        not (places := coordinate_names(frame.columns))
        or not np.isfinite(np.array(coordinates(frame))).all()
    ):
        return frame
    placed = frame.set_index(places)
    return placed if placed.index.is_unique else frame


def combined(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Tables with the same columns one under another, or with different ones side by side."""
    frames, place = list(tables.values()), " and ".join(tables)
    first = frames[0]
    numbered = [counts_rows(frame.index) for frame in frames]
    if _alike(frames):
        frames = [pd.concat(frames, ignore_index=all(numbered))] if len(frames) > 1 else frames
    elif any(numbered) or any(frame.index.names != first.index.names for frame in frames):
        raise InputError(f"{place} differ in columns and share no id. Name one with index=.")
    for frame in frames:
        if not frame.index.is_unique:
            repeated = frame.index[frame.index.duplicated()].unique().tolist()
            raise InputError(
                f"{place}: two rows share the name {listing(repeated)}"
                ". Drop one, or pass index= the columns that tell rows apart, or []."
            )
    joined = frames[0]
    for frame in frames[1:]:
        joined = _joined(joined, frame, place)
    return joined


def _joined(left: pd.DataFrame, right: pd.DataFrame, place: str) -> pd.DataFrame:
    """Side by side. A column that both have, such as a station's name, must agree."""
    if left.index.intersection(right.index).empty:
        raise InputError(f"{place} differ in columns and share no row. Check their ids and names.")
    left, right = left.align(right, axis=0)
    for name in left.columns.intersection(right.columns):
        if ((left[name] != right[name]) & left[name].notna() & right[name].notna()).any():
            raise InputError(f"{place} disagree in column {name!r}. Rename it in one of them.")
        left[name] = left[name].combine_first(right.pop(name))
    return pd.concat([left, right], axis=1)
