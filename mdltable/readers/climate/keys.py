"""What names the rows of a table of cells, and putting several tables together by those names."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from mdltable.errors import InputError, listing
from mdltable.readers.climate.measurements import is_identifier
from mdltable.table.coordinates import coordinate_names


def indexed(frame: pd.DataFrame, keys: list[Any] | None, place: str) -> pd.DataFrame:
    """The table under the index that was asked for, or that its columns suggest."""
    stored = any(frame.index.names) or not isinstance(frame.index, pd.RangeIndex)
    if keys is None:
        keys = [] if stored else _usual_keys(frame)
    elif stored:
        frame = frame.reset_index(drop=not any(frame.index.names))
    if unknown := [name for name in keys if name not in frame.columns]:
        raise InputError(f"index: {place} has no {listing(unknown)}. It has {listing(frame)}.")
    frame = frame.set_index(keys) if keys else frame
    return frame.rename_axis(index=None) if keys == [""] else frame


def _usual_keys(frame: pd.DataFrame) -> list[Hashable]:
    ids = [name for name in frame.columns if is_identifier(name) and frame[name].notna().all()]
    if ids:
        return [next((name for name in ids if frame[name].is_unique), ids[0])]
    first = frame.iloc[:, 0]
    if pd.api.types.is_string_dtype(first) and first.is_unique and first.notna().all():
        return [first.name]
    places = coordinate_names(frame.columns)
    known = places and frame[places].isin([np.nan, np.inf, -np.inf]).sum().sum() == 0
    return places if known and not frame.duplicated(places).any() else []


def combined(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Tables with the same columns one under another, or with different ones side by side."""
    frames, place = list(tables.values()), " and ".join(tables)
    first = frames[0]
    numbered = [isinstance(frame.index, pd.RangeIndex) for frame in frames]
    if (
        all(set(frame.columns) == set(first.columns) for frame in frames)
        and len(set(numbered)) == 1
    ):
        frames = [pd.concat(frames, ignore_index=numbered[0])] if len(frames) > 1 else frames
    elif any(numbered) or any(frame.index.names != first.index.names for frame in frames):
        raise InputError(f"{place} differ in columns and share no id. Name one with index=.")
    for frame in frames:
        if not frame.index.is_unique:
            raise InputError(
                f"{place}: two rows share the name {listing(frame.index[frame.index.duplicated()])}"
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
